#include "content/window.h"

#include <stdlib.h>

#include "base/text.h"
#include "content/spelling.h"

enum { REPLACEMENT_CHARACTER = 0xfffd };

// buffer_reserve(), at an aligned address.
static bool reserve_aligned(Buffer *buffer, size_t extra) {
    if (extra < buffer->capacity - buffer->size)
        return !buffer->failed;
    size_t capacity = round_up(buffer->size + extra + 1, WINDOW_STEP);
    char *data = aligned_alloc(SOURCE_ALIGNMENT, capacity);
    if (!data)
        return false;
    memcpy(data, buffer_text(buffer).data, buffer->size);
    free(buffer->data);
    *buffer = (Buffer){data, buffer->size, capacity};
    return true;
}

// Appends `size` bytes, or all that is left.
static Status read_more(Window *window, Buffer *out, size_t size, Error *error) {
    TRY(cancel_status(window->cancel, error));
    if (!reserve_aligned(out, size))
        return error_no_memory(error);
    while (size && !window->at_end) {
        size_t count = 0;
        TRY(window->source->read(window->source, out->data + out->size, size, &count, error));
        out->size += count;
        size -= count;
        window->at_end = count == 0 || window->source->exhausted;
    }
    return STATUS_OK;
}

static void drop_front(Buffer *buffer, size_t size) {
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
}

static uint32_t utf16_unit(const Window *window, size_t at) {
    const uint8_t *bytes = (const uint8_t *)window->undecoded.data + at;
    return window->encoding == ENCODING_UTF16_BIG ? (uint32_t)bytes[0] << 8 | bytes[1]
                                                  : (uint32_t)bytes[1] << 8 | bytes[0];
}

// Moves all whole characters from `undecoded` to the text.
static Status decode_utf16(Window *window, Error *error) {
    size_t size = window->undecoded.size, at = 0;
    while (size - at >= (window->at_end ? 2U : 4U)) {
        uint32_t character = utf16_unit(window, at);
        at += 2;
        if (character < 0x80) {
            buffer_append_byte(&window->text, (char)character);
            continue;
        }
        if (character >> 10 == 0xd800 >> 10 && size - at >= 2 && utf16_unit(window, at) >> 10 == 0xdc00 >> 10) {
            character = 0x10000 + ((character & 0x3ff) << 10 | (utf16_unit(window, at) & 0x3ff));
            at += 2;
        }
        text_append_character(&window->text, character >> 11 == 0xd800 >> 11 ? REPLACEMENT_CHARACTER : character);
    }
    drop_front(&window->undecoded, at);
    return buffer_status(&window->text, error);
}

static bool has_mark(const Window *window, const char *mark) {
    const Buffer *text = &window->text;
    return !window->source->continues && text->size >= strlen(mark) && memcmp(text->data, mark, strlen(mark)) == 0;
}

Status window_open(Window *window, ContentSource *source, Error *error) {
    Buffer *text = &window->text;
    window->source = source;
    window->start = text->size = window->undecoded.size = 0;
    window->at_end = false;
    window->lines = NULL;
    window->spelling_is_known = false;
    TRY(read_more(window, text, WINDOW_STEP, error));
    window->encoding = has_mark(window, "\xff\xfe")   ? ENCODING_UTF16_LITTLE
                       : has_mark(window, "\xfe\xff") ? ENCODING_UTF16_BIG
                                                      : ENCODING_BYTES;
    if (window->encoding == ENCODING_BYTES) {
        if (has_mark(window, "\xef\xbb\xbf"))
            drop_front(text, 3);
        return STATUS_OK;
    }
    if (!buffer_reserve(&window->undecoded, text->size))
        return error_no_memory(error);
    buffer_append(&window->undecoded, text->data + 2, text->size - 2);
    text->size = 0;
    return decode_utf16(window, error);
}

Status window_slide(Window *window, uint64_t keep, Error *error) {
    size_t kept = round_up(window_end(window) - min_u64(keep, window_end(window)), SOURCE_ALIGNMENT);
    size_t dropped = window->text.size - min_u64(kept, window->text.size);
    drop_front(&window->text, dropped);
    window->start += dropped;
    window->lines = NULL;
    window->spelling_is_known = false;
    // What is kept is searched again, so reading as much as that keeps the total work linear.
    size_t size = round_up(max_u64(window->text.size, 1), WINDOW_STEP);
    if (window->encoding == ENCODING_BYTES)
        return read_more(window, &window->text, size, error);
    TRY(read_more(window, &window->undecoded, size, error));
    return decode_utf16(window, error);
}

typedef char Bytes16 __attribute__((vector_size(16), aligned(1), may_alias));

const char *window_lines(Window *window) {
    if (window->lines)
        return window->lines;
    const char *text = window->text.data;
    size_t size = window->text.size;
    if (!memchr(text, 0, size))
        return window->lines = text;
    if (!buffer_reserve(&window->converted, size))
        return NULL;
    char *lines = window->converted.data;
    size_t at = 0;
    for (; at + sizeof(Bytes16) <= size; at += sizeof(Bytes16)) {
        Bytes16 bytes = *(const Bytes16 *)(text + at);
        *(Bytes16 *)(lines + at) = bytes | ((Bytes16)(bytes == 0) & '\n');
    }
    for (; at < size; at++)
        lines[at] = (char)(text[at] ? text[at] : '\n');
    return window->lines = lines;
}

bool window_lines_are_usual(Window *window) {
    if (!window->spelling_is_known) {
        Text text = buffer_text(&window->text);
        // The edges may cut characters. What is cut at the start has been searched already.
        for (size_t i = 0; window->start && i < 3 && text.size && ((uint8_t)text.data[0] & 0xc0) == 0x80; i++)
            text = (Text){text.data + 1, text.size - 1};
        while (!window->at_end && text.size && text.data[text.size - 1] && text.data[text.size - 1] != '\n')
            text.size--;
        window->is_usual = spelling_is_usual(text);
        window->spelling_is_known = true;
    }
    return window->is_usual;
}

void window_free(Window *window) {
    buffer_free(&window->text);
    buffer_free(&window->undecoded);
    buffer_free(&window->converted);
}
