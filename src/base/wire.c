#include "base/wire.h"

enum { MORE = 0x80, LONGEST_NUMBER = 10 };

void wire_put_number(Buffer *out, int64_t number) {
    if (!buffer_reserve(out, LONGEST_NUMBER))
        return;
    uint64_t bits = (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
    for (; bits >= MORE; bits >>= 7)
        out->data[out->size++] = (char)(bits | MORE);
    out->data[out->size++] = (char)bits;
}

void wire_put_text(Buffer *out, Text text) {
    wire_put_number(out, (int64_t)text.size);
    buffer_append_text(out, text);
    buffer_append_byte(out, '\0');
}

void wire_put_string(Buffer *out, const char *string) {
    wire_put_text(out, text_of(string ? string : ""));
}

int64_t wire_number(WireReader *reader) {
    uint64_t bits = 0;
    for (size_t i = 0; !reader->failed && i < min_u64(reader->rest.size, LONGEST_NUMBER); i++) {
        uint8_t byte = (uint8_t)reader->rest.data[i];
        bits |= (uint64_t)(byte & (MORE - 1)) << 7 * i;
        if (byte < MORE) {
            reader->rest = (Text){reader->rest.data + i + 1, reader->rest.size - i - 1};
            return (int64_t)(bits >> 1 ^ (bits & 1 ? UINT64_MAX : 0));
        }
    }
    reader->failed = true;
    return 0;
}

uint64_t wire_count(WireReader *reader, uint64_t most) {
    int64_t number = wire_number(reader);
    reader->failed |= number < 0 || (uint64_t)number > most;
    return reader->failed ? 0 : (uint64_t)number;
}

Text wire_text(WireReader *reader) {
    size_t size = wire_count(reader, INT64_MAX);
    reader->failed |= size >= reader->rest.size || reader->rest.data[size];
    if (reader->failed)
        return text_of("");
    Text text = {reader->rest.data, size};
    reader->rest = (Text){text.data + size + 1, reader->rest.size - size - 1};
    return text;
}

const char *wire_string(WireReader *reader) {
    Text text = wire_text(reader);
    reader->failed |= strlen(text.data) != text.size;
    return reader->failed ? "" : text.data;
}
