#include "archive/unpack/member_name.h"

#include "archive/archive_protocol.h"
#include "base/text.h"

enum { UTF8_MAX_GROWTH = 4 };

// The name in UTF-8, or as it is if the charset does not fit it.
static Text convert(Text stored, NameStyle style, Buffer *scratch) {
    size_t capacity = stored.size * UTF8_MAX_GROWTH;
    if (!style.charset || text_is_utf8(stored) || !buffer_reserve(scratch, capacity))
        return stored;
    char *input = (char *)stored.data, *output = scratch->data;
    size_t input_left = stored.size, output_left = capacity;
    iconv(*style.charset, NULL, NULL, NULL, NULL);
    if (iconv(*style.charset, &input, &input_left, &output, &output_left) == (size_t)-1 ||
        iconv(*style.charset, NULL, NULL, &output, &output_left) == (size_t)-1)
        return stored;
    Text converted = {scratch->data, capacity - output_left};
    return memchr(converted.data, 0, converted.size) ? stored : converted;
}

bool member_name_make(Buffer *name, const char *stored, NameStyle style, Buffer *scratch) {
    Text text = convert(text_of(stored), style, scratch);
    // Until it is converted, the byte of a backslash may be the second half of a character.
    char separator = style.from_dos && !memchr(text.data, '/', text.size) && text_is_utf8(text) ? '\\' : '/';
    name->size = 0;
    for (size_t at = 0, size; at < text.size; at += size + 1) {
        const char *part = text.data + at, *end = memchr(part, separator, text.size - at);
        size = end ? (size_t)(end - part) : text.size - at;
        if (size <= 2 && memcmp(part, "..", size) == 0)
            continue;
        if (size > MAX_NAME_SIZE || name->size + size >= UNPACK_MAX_NAME)
            return false;
        if (name->size)
            buffer_append_byte(name, '/');
        buffer_append(name, part, size);
    }
    buffer_string(name);
    return !name->failed;
}
