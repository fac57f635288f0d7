#include "index-format/text/fold.h"

#include <stdlib.h>

#include "base/utf8.h"

static int compare_character(const void *wanted, const void *entry) {
    return compare_u64(*(const uint32_t *)wanted, ((const FoldedCharacter *)entry)->character);
}

const FoldedCharacter *fold_find(uint32_t character) {
    return bsearch(&character, fold_table, fold_table_count, sizeof *fold_table, compare_character);
}

static bool ends_in_space(const Buffer *out) {
    return out->size && out->data[out->size - 1] == ' ';
}

void fold_append_spaces(Buffer *out, Text text) {
    for (size_t at = 0; at < text.size; at++) {
        if (!fold_is_space((uint8_t)text.data[at]))
            buffer_append_byte(out, text.data[at]);
        else if (!ends_in_space(out))
            buffer_append_byte(out, ' ');
    }
}

// Appends the ASCII at the start of `text`, and gives its size. All stored text passes here, so the loop has no branch
// that depends on the kind of byte.
static size_t append_ascii(Buffer *out, Text text) {
    if (!buffer_reserve(out, text.size))
        return text.size;
    uint8_t *end = (uint8_t *)out->data + out->size;
    unsigned after_space = ends_in_space(out);
    size_t at = 0;
    for (uint8_t byte; at < text.size && (byte = (uint8_t)text.data[at]) < 0x80; at++) {
        unsigned control = (unsigned)(byte - '\t') <= '\r' - '\t';
        unsigned capital = (unsigned)(byte - 'A') <= 'Z' - 'A';
        unsigned folded = (byte & (control - 1)) | (control | capital) << 5;
        unsigned space = folded == ' ';
        *end = (uint8_t)folded;
        end += 1 - (space & after_space);
        after_space = space;
    }
    out->size = (size_t)(end - (uint8_t *)out->data);
    return at;
}

void fold_append(Buffer *out, Text text) {
    for (size_t at = 0; (at += append_ascii(out, (Text){text.data + at, text.size - at})) < text.size;) {
        size_t start = at;
        const FoldedCharacter *folded = fold_find(utf8_next(text.data, text.size, &at));
        fold_append_spaces(out, folded ? (Text){folded->key, folded->size} : (Text){text.data + start, at - start});
    }
}
