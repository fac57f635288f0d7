#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/huge_array.h"

// A caller that asks for much at once is about to fill it, so it gets huge pages.
static void *grow(void *array, size_t size, size_t larger) {
    if (larger < HUGE_PAGE || larger < 8 * size)
        return realloc(array, larger);
    void *moved = huge_array(larger, 1);
    if (moved && array) {
        memcpy(moved, array, size);
        free(array);
    }
    return moved;
}

bool array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity)
        return true;
    if (needed > SIZE_MAX / 2 / item_size)
        return false;
    size_t larger = max_u64(max_u64(needed, *capacity * 2), groups_of(128, item_size));
    void *array;
    memcpy(&array, items, sizeof array);
    array = grow(array, *capacity * item_size, larger * item_size);
    if (!array)
        return false;
    memcpy(items, &array, sizeof array);
    *capacity = larger;
    return true;
}

bool buffer_grow(Buffer *buffer, size_t extra) {
    if (!buffer->failed)
        buffer->failed =
            extra > SIZE_MAX / 4 || !ARRAY_RESERVE(buffer->data, buffer->capacity, buffer->size + extra + 1);
    return !buffer->failed;
}

void buffer_append_zeros(Buffer *buffer, size_t size) {
    if (buffer_reserve(buffer, size)) {
        memset(buffer->data + buffer->size, 0, size);
        buffer->size += size;
    }
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) {
    for (size_t needed = 64; buffer_reserve(buffer, needed);) {
        va_list copy;
        va_copy(copy, arguments);
        size_t room = buffer->capacity - buffer->size;
        int size = vsnprintf(buffer->data + buffer->size, room, format, copy);
        va_end(copy);
        buffer->failed = size < 0;
        needed = (size_t)size;
        if (needed < room) {
            buffer->size += needed;
            return;
        }
    }
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_string(Buffer *buffer) {
    if (!buffer->data)
        return "";
    buffer->data[buffer->size] = 0;
    return buffer->data;
}

char *buffer_take(Buffer *buffer) {
    char *string = NULL;
    if (buffer_reserve(buffer, 0)) {
        string = buffer->data;
        string[buffer->size] = 0;
        buffer->data = NULL;
    }
    buffer_free(buffer);
    return string;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
