#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

#include "base/quote.h"
#include "base/text.h"

struct Decoder {
    iconv_t converter;
};

// Without a mark, UTF-16 shows by the zero half of its ASCII characters. A list of NUL-terminated paths has zeros too,
// but at even and odd places alike, or too few of them, unless nearly every name is a single byte.
// Release 1.0 reads such lists and settings, and uchardet takes them for ASCII.
static const char *detect_unmarked(Text head) {
    size_t pairs = min_u64(head.size, 4096) / 2;
    if (pairs < 4 || !memchr(head.data, 0, 2 * pairs))
        return NULL;
    size_t zeros[2] = {0};
    bool has_separator = false;
    for (size_t i = 0; i < 2 * pairs; i++) {
        zeros[i % 2] += head.data[i] == '\0';
        has_separator |= head.data[i] && strchr("\n\r/\\", head.data[i]);
    }
    if (!has_separator)
        return NULL;
    if (zeros[1] > pairs / 2 && zeros[0] <= zeros[1] / 8)
        return "UTF-16LE";
    return zeros[0] > pairs / 2 && zeros[1] <= zeros[0] / 8 ? "UTF-16BE" : NULL;
}

const char *encoding_detect(Text head, size_t *mark_size) {
    static const struct {
        Text mark;
        const char *name;
    } marks[] = {
        {{"\xef\xbb\xbf", 3}, "UTF-8"}, {{"\xff\xfe\0\0", 4}, "UTF-32LE"}, {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
        {{"\xff\xfe", 2}, "UTF-16LE"},  {{"\xfe\xff", 2}, "UTF-16BE"},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        *mark_size = marks[i].mark.size;
        if (head.size >= *mark_size && text_equal((Text){head.data, *mark_size}, marks[i].mark))
            return marks[i].name;
    }
    *mark_size = 0;
    return detect_unmarked(head);
}

// Not iconv's, which refuses the five bytes that Windows itself maps to control characters.
void encoding_append_windows_1252(Buffer *out, Text bytes) {
    static const uint16_t from_0x80[32] = {0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021,
                                           0x2c6,  0x2030, 0x160,  0x2039, 0x152,  0x8d,   0x17d,  0x8f,
                                           0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
                                           0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        text_append_character(out, byte >= 0x80 && byte < 0xa0 ? from_0x80[byte - 0x80] : byte);
    }
}

static size_t blank_size(Text text, bool at_end) {
    static const Text blanks[] = {{" ", 1}, {"\t", 1}, {"\r", 1}, {"\xc2\xa0", 2}, {"\xef\xbb\xbf", 3}};
    if (text.size == 0 || (signed char)text.data[at_end ? text.size - 1 : 0] > ' ')
        return 0;
    for (size_t i = 0; i < COUNT_OF(blanks); i++) {
        size_t size = blanks[i].size;
        if (text.size >= size && text_equal((Text){text.data + (at_end ? text.size - size : 0), size}, blanks[i]))
            return size;
    }
    return 0;
}

Text encoding_trimmed(Text text) {
    for (size_t size; (size = blank_size(text, false));)
        text = (Text){text.data + size, text.size - size};
    for (size_t size; (size = blank_size(text, true));)
        text.size -= size;
    return text;
}

Status decoder_open(const char *encoding, Decoder **decoder, Error *error) {
    *decoder = NULL;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return error_set(error, STATUS_BAD_INPUT, "the encoding %s is unknown; `iconv -l` lists the known ones",
                         quoted(encoding).text);
    *decoder = malloc(sizeof **decoder);
    if (!*decoder) {
        iconv_close(converter);
        return error_no_memory(error);
    }
    (*decoder)->converter = converter;
    return STATUS_OK;
}

void decoder_close(Decoder *decoder) {
    if (decoder)
        iconv_close(decoder->converter);
    free(decoder);
}

bool decoder_append(Decoder *decoder, Text *bytes, Buffer *out) {
    while (bytes->size && buffer_reserve(out, bytes->size + 16)) {
        char *from = (char *)bytes->data;
        char *to = out->data + out->size;
        size_t room = out->capacity - out->size - 1;
        size_t result = iconv(decoder->converter, &from, &bytes->size, &to, &room);
        bytes->data = from;
        out->size = (size_t)(to - out->data);
        if (result == (size_t)-1 && errno != E2BIG)
            return errno == EINVAL;
    }
    return true;
}

Status encoding_decode(const char *encoding, Text *bytes, Buffer *out, Error *error) {
    Decoder *decoder = NULL;
    TRY(decoder_open(encoding, &decoder, error));
    decoder_append(decoder, bytes, out);
    decoder_close(decoder);
    return buffer_status(out, error);
}
