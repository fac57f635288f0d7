#include "tests/reference/naive.h"

#include <ctype.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "tests/support/testing.h"

static void map(Buffer *text, utf8proc_option_t options) {
    uint8_t *mapped = NULL;
    utf8proc_ssize_t size = utf8proc_map((const uint8_t *)buffer_string(text), (utf8proc_ssize_t)text->size, &mapped,
                                         options | UTF8PROC_STABLE);
    REQUIRE(size >= 0);
    text->size = 0;
    buffer_append(text, mapped, (size_t)size);
    free(mapped);
}

// What a character of the tests' words is typed as, or NULL for itself. tests/base has the other scripts and letters.
static const char *typed_as(int32_t point) {
    if ((point >= 0x300 && point <= 0x36f) || (point >= 0x5b0 && point <= 0x5bc) || (point >= 0x64b && point <= 0x655))
        return "";
    static const struct {
        int32_t point;
        const char *typed;
    } rows[] = {{'/', "／"},  {0x131, "i"}, {0x142, "l"},  {0xf8, "o"},
                {0xe6, "ae"}, {0x111, "d"}, {0x2019, "'"}, {0x2013, "-"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].point == point)
            return rows[i].typed;
    return NULL;
}

// Appends the key of valid UTF-8 without a slash, and empties `run`.
static void flush(Buffer *key, Buffer *run) {
    map(run, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
    map(run, UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    map(run, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
    Buffer bare = {0};
    for (size_t at = 0; at < run->size;) {
        int32_t point = 0;
        size_t size = (size_t)utf8proc_iterate((const uint8_t *)run->data + at, -1, &point);
        const char *typed = typed_as(point);
        buffer_append_text(&bare, typed ? text_of(typed) : (Text){run->data + at, size});
        at += size;
    }
    map(&bare, UTF8PROC_COMPOSE);
    buffer_append_text(key, buffer_text(&bare));
    buffer_free(&bare);
    run->size = 0;
}

const char *naive_key(Arena *arena, const char *text) {
    Buffer key = {0};
    Buffer run = {0};
    while (*text) {
        int32_t point;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), &point);
        if (size > 0 && point != '/') {
            buffer_append(&run, text, (size_t)size);
            text += size;
        } else {
            flush(&key, &run);
            buffer_append_byte(&key, *text++);
        }
    }
    flush(&key, &run);
    const char *copy = arena_copy(arena, buffer_text(&key));
    buffer_free(&key);
    buffer_free(&run);
    return copy;
}

uint32_t naive_length(const char *key) {
    uint32_t count = 0;
    for (int32_t point; *key; count++) {
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)key, (utf8proc_ssize_t)strnlen(key, 4), &point);
        key += size > 0 ? size : 1;
    }
    return count;
}

// Both compare up to a slash or the end.
static int compare_keys(const char *a, const char *b) {
    for (;;) {
        int left = *a == '/' ? 0 : (unsigned char)*a;
        int right = *b == '/' ? 0 : (unsigned char)*b;
        if (isdigit(left) && isdigit(right)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            size_t digits = strspn(a, "0123456789");
            int order = (int)digits - (int)strspn(b, "0123456789");
            if (order || (order = strncmp(a, b, digits)))
                return order;
            a += digits, b += digits;
        } else if (left != right || !left) {
            return left - right;
        } else {
            a++, b++;
        }
    }
}

static int compare_bytes(const char *a, const char *b) {
    while (*a == *b && *a && *a != '/')
        a++, b++;
    return (*a == '/' ? 0 : (unsigned char)*a) - (*b == '/' ? 0 : (unsigned char)*b);
}

static int compare_names(const char *a, const char *a_key, const char *b, const char *b_key) {
    int order = compare_keys(a_key, b_key);
    return order ? order : compare_bytes(a, b);
}

static int by_name(const ModelEntry *a, const ModelEntry *b) {
    return compare_names(a->name, a->name_key, b->name, b->name_key);
}

static int by_extension(const ModelEntry *a, const ModelEntry *b) {
    return compare_names(a->extension, a->extension, b->extension, b->extension);
}

static int by_path(const ModelEntry *a, const ModelEntry *b) {
    const char *texts[] = {a->path, a->path_key, b->path, b->path_key};
    for (size_t i = 0; i < 4; i++)
        texts[i] += !(i < 2 ? a : b)->windows;
    while (*texts[0] && *texts[2]) {
        int order = compare_names(texts[0], texts[1], texts[2], texts[3]);
        if (order)
            return order;
        for (size_t i = 0; i < 4; i++) {
            texts[i] += strcspn(texts[i], "/");
            texts[i] += *texts[i] == '/';
        }
    }
    return (*texts[0] != 0) - (*texts[2] != 0);
}

typedef struct {
    int (*compare)(const ModelEntry *, const ModelEntry *);
    size_t rank; // the offset of the field to fill
} Ranking;

static int compare_entries(const void *a, const void *b, void *context) {
    int order = ((const Ranking *)context)->compare(a, b);
    return order ? order : ((const ModelEntry *)a)->root - ((const ModelEntry *)b)->root;
}

void naive_rank(ModelEntry *entries, size_t count, Arena *arena) {
    for (ModelEntry *entry = entries; entry < entries + count; entry++) {
        if (entry->path_key)
            continue;
        entry->path_key = naive_key(arena, entry->path);
        const char *slash = strrchr(entry->path_key, '/');
        entry->name_key = slash ? slash + 1 : entry->path_key;
        const char *dot = strrchr(entry->name_key, '.');
        entry->extension = dot && dot != entry->name_key && entry->facts.value[COLUMN_FLAGS] != TYPE_DIR ? dot + 1 : "";
    }
    Ranking rankings[] = {
        {by_name, offsetof(ModelEntry, name_rank)},
        {by_extension, offsetof(ModelEntry, extension_rank)},
        {by_path, offsetof(ModelEntry, path_rank)},
    };
    for (Ranking *ranking = rankings; count && ranking < rankings + COUNT_OF(rankings); ranking++) {
        qsort_r(entries, count, sizeof *entries, compare_entries, ranking);
        uint32_t rank = 0;
        for (size_t i = 0; i < count; i++) {
            rank += i && ranking->compare(&entries[i - 1], &entries[i]) != 0;
            memcpy((char *)&entries[i] + ranking->rank, &rank, sizeof rank);
        }
    }
}
