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
    static const char keys[0x80 + 1] = "\0\1\2\3\4\5\6\7\10     \16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37"
                                       " !\"#$%&'()*+,-./0123456789:;<=>?@abcdefghijklmnopqrstuvwxyz[\\]^_"
                                       "`abcdefghijklmnopqrstuvwxyz{|}~\177";
    if (!buffer_reserve(out, text.size))
        return text.size;
    char *end = out->data + out->size;
    size_t keeps_space = !ends_in_space(out);
    size_t at = 0;
    for (uint8_t byte; at < text.size && (byte = (uint8_t)text.data[at]) < 0x80; at++) {
        size_t is_other = (*end = keys[byte]) != ' ';
        end += is_other | keeps_space;
        keeps_space = is_other;
    }
    out->size = (size_t)(end - out->data);
    return at;
}

void fold_append(Buffer *out, Text text) {
    for (size_t at = 0; (at += append_ascii(out, (Text){text.data + at, text.size - at})) < text.size;) {
        size_t start = at;
        const FoldedCharacter *folded = fold_find(utf8_next(text.data, text.size, &at));
        fold_append_spaces(out, folded ? (Text){folded->key, folded->size} : (Text){text.data + start, at - start});
    }
}
