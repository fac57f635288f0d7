// Bytes to UTF-8. A byte order mark decides first, then valid UTF-8, then what the document declares, then uchardet.
#include <uchardet.h>

#include "base/encoding.h"
#include "base/text.h"
#include "text/extract/extraction.h"

// uchardet is slow, so it sees this much, from shortly before the first byte that is not ASCII.
enum { SAMPLE_SIZE = 64 << 10, SAMPLE_LEAD = 1024, UTF8_MAX_BYTES = 4 };

// The last character may be cut.
static bool is_utf8(Text bytes) {
    for (size_t dropped = 0; bytes.size > DOCUMENT_MAX_TEXT && dropped < UTF8_MAX_BYTES; dropped++)
        if (((uint8_t)bytes.data[--bytes.size] & 0xc0) != 0x80)
            break;
    return text_is_utf8(bytes);
}

static Decoder *open_decoder(const char *charset) {
    Decoder *decoder = NULL;
    Error ignored;
    return charset && *charset && decoder_open(charset, &decoder, &ignored) == STATUS_OK ? decoder : NULL;
}

static Decoder *open_detected(Text bytes) {
    size_t start = 0;
    while (start < bytes.size && (uint8_t)bytes.data[start] < 0x80)
        start++;
    start -= min_u64(start, SAMPLE_LEAD);
    uchardet_t detector = uchardet_new();
    uchardet_handle_data(detector, bytes.data + start, min_u64(bytes.size - start, SAMPLE_SIZE));
    uchardet_data_end(detector);
    Decoder *decoder = open_decoder(uchardet_get_charset(detector));
    uchardet_delete(detector);
    return decoder;
}

// A byte that the charset lacks costs only itself.
static void decode(Decoder *decoder, Text bytes, Buffer *out) {
    while (!decoder_append(decoder, &bytes, out) && bytes.size && !out->failed) {
        buffer_append_string(out, "\xef\xbf\xbd");
        bytes = (Text){bytes.data + 1, bytes.size - 1};
    }
}

void charset_append_utf8(Extraction *extraction, Buffer *out, Text bytes, const char *charset) {
    size_t mark_size;
    Decoder *decoder = open_decoder(encoding_detect(bytes, &mark_size));
    bytes = (Text){bytes.data + mark_size, bytes.size - mark_size};
    if (!decoder && charset && text_is_ascii(bytes))
        decoder = open_decoder(charset); // ISO-2022-JP and UTF-7 look like ASCII
    if (!decoder && is_utf8(bytes)) {
        buffer_append_text(out, bytes);
        return;
    }
    if (!decoder && !(decoder = open_decoder(charset)))
        decoder = open_detected(bytes);
    if (decoder) {
        decode(decoder, bytes, out);
    } else {
        extraction_fail(extraction, "its charset is unknown, so only what is ASCII or UTF-8 is searched");
        buffer_append_text(out, bytes);
    }
    decoder_close(decoder);
}
