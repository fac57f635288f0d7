// ASCII is in NFKC as it is, and nothing combines with what stands before an ASCII character. So only the runs of other
// characters go through utf8proc, each with the character before it.
#include "base/normal_text.h"

#include <utf8proc.h>

#include "base/text.h"

enum {
    RUN_SIZE = 256,                     // a longer run is cut where no character combines with the one before,
    LONGEST_RUN = 512,                  // or else here, which takes more marks on one letter than any language has
    MOST_POINTS = 6 * LONGEST_RUN + 64, // three bytes can stand for 18 characters
    REPLACEMENT = 0xfffd,
};

static bool is_plain(uint8_t byte) {
    return byte && byte != '\r' && byte < 0x80;
}

static size_t plain_end(Text text, size_t at) {
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word; at + sizeof word <= text.size; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        if ((word | (word - ones) | ((word ^ ones * '\r') - ones)) & ones << 7)
            break;
    }
    while (at < text.size && is_plain((uint8_t)text.data[at]))
        at++;
    return at;
}

static bool may_combine(uint32_t character) {
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)character);
    bool is_jamo = (character >= 0x1160 && character <= 0x11ff) || (character >= 0x3131 && character <= 0x318e);
    return is_jamo || (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) ||
           category == UTF8PROC_CATEGORY_LM;
}

static uint32_t substitute(uint32_t character) {
    if (character >= UTF8_INVALID)
        return REPLACEMENT;
    return character == 0x85 || character == 0x2028 || character == 0x2029 ? ' ' : character;
}

// Appends the run that starts at `start`, and gives its end.
static size_t append_run(Buffer *out, Text text, size_t start) {
    uint8_t bytes[LONGEST_RUN + 4];
    utf8proc_ssize_t size = 0;
    size_t end = start;
    while (end < text.size && size < LONGEST_RUN && (end == start || (uint8_t)text.data[end] >= 0x80)) {
        size_t next = end;
        uint32_t character = substitute(utf8_next(text.data, text.size, &next));
        if (size >= RUN_SIZE && !may_combine(character))
            break;
        size += utf8proc_encode_char((utf8proc_int32_t)character, bytes + size);
        end = next;
    }
    const utf8proc_option_t nfkc = UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT;
    utf8proc_int32_t points[MOST_POINTS + 1];
    size = utf8proc_decompose(bytes, size, points, MOST_POINTS, nfkc);
    if (size >= 0 && size <= MOST_POINTS && (size = utf8proc_reencode(points, size, nfkc)) >= 0)
        buffer_append(out, points, (size_t)size);
    else
        out->failed = true;
    return end;
}

void normal_text_append(Buffer *out, Text text, size_t limit) {
    for (size_t at = 0; at < text.size && out->size <= limit && !out->failed;) {
        size_t end = plain_end(text, at);
        bool before_run = end < text.size && (uint8_t)text.data[end] >= 0x80;
        end -= before_run && end > at;
        buffer_append(out, text.data + at, end - at);
        at = end;
        if (before_run) {
            at = append_run(out, text, at);
        } else if (at < text.size) {
            bool is_pair = text.data[at] == '\r' && at + 1 < text.size && text.data[at + 1] == '\n';
            buffer_append_byte(out, '\n');
            at += 1 + is_pair;
        }
    }
}
