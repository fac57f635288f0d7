#include "base/text.h"

#include <utf8proc.h>

bool text_is_ascii(Text text) {
    uint64_t seen = 0;
    size_t at = 0;
    for (uint64_t words[4]; at + sizeof words <= text.size; at += sizeof words) {
        memcpy(words, text.data + at, sizeof words);
        if ((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080)
            return false;
    }
    for (uint64_t word; at + sizeof word <= text.size; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        seen |= word;
    }
    if (at) { // the last word overlaps the one before, which spares a loop of unforeseeable length
        uint64_t word;
        memcpy(&word, text.data + text.size - sizeof word, sizeof word);
        return !((seen | word) & 0x8080808080808080);
    }
    for (; at < text.size; at++)
        seen |= (uint8_t)text.data[at];
    return !(seen & 0x8080808080808080);
}

size_t text_valid_size(Text text) {
    size_t at = 0;
    for (size_t next = 0; next < text.size && utf8_next(text.data, text.size, &next) < UTF8_INVALID;)
        at = next;
    return at;
}

bool text_is_utf8(Text text) {
    return text_is_ascii(text) || text_valid_size(text) == text.size;
}

void text_append_character(Buffer *out, uint32_t character) {
    uint8_t bytes[4];
    if (character >= UTF8_INVALID)
        buffer_append_byte(out, (char)(character - UTF8_INVALID));
    else
        buffer_append(out, bytes, utf8proc_encode_char((int32_t)character, bytes));
}

KeyedName text_keyed(Text name, Buffer *scratch) {
    if (text_is_ascii(name))
        return (KeyedName){name, name};
    scratch->size = 0;
    text_append_key(scratch, name);
    return (KeyedName){name, buffer_text(scratch)};
}

// The run of digits at `*at` without its leading zeros. Moves past the run.
static Text take_number(Text text, size_t *at) {
    while (*at < text.size && text.data[*at] == '0')
        ++*at;
    size_t start = *at;
    while (*at < text.size && ascii_is_digit((uint8_t)text.data[*at]))
        ++*at;
    return (Text){text.data + start, *at - start};
}

static int compare_bytes(Text a, Text b) {
    size_t common = min_u64(a.size, b.size);
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : compare_u64(a.size, b.size);
}

int text_compare_keys(Text a, Text b) {
    size_t i = 0;
    size_t j = 0;
    while (i < a.size && j < b.size) {
        uint8_t left = (uint8_t)a.data[i];
        uint8_t right = (uint8_t)b.data[j];
        int order;
        if (ascii_is_digit(left) && ascii_is_digit(right)) {
            Text first = take_number(a, &i);
            Text second = take_number(b, &j);
            order = first.size == second.size ? compare_bytes(first, second) : compare_u64(first.size, second.size);
        } else {
            order = ascii_fold(left) - ascii_fold(right);
            i++, j++;
        }
        if (order)
            return order;
    }
    return compare_u64(a.size - i, b.size - j);
}

int text_compare_names(KeyedName a, KeyedName b) {
    int order = text_compare_keys(a.key, b.key);
    return order ? order : compare_bytes(a.name, b.name);
}

Text text_extension(Text key) {
    const char *dot = key.size > 1 ? memrchr(key.data + 1, '.', key.size - 1) : NULL;
    return dot ? (Text){dot + 1, (size_t)(key.data + key.size - dot - 1)} : (Text){"", 0};
}
