#include "content/spelling.h"

#include <utf8proc.h>

#include "base/encoding.h"
#include "base/text.h"

enum {
    FIRST_MARK = 0x300,
    MOST_MARKS = 7,  // on one letter; any further ones count as another
    MOST_PARTS = 32, // four for each character of a letter
    FIRST_VOWEL_JAMO = 0x1160,
    LAST_JAMO = 0x11ff,
};

// A character with the marks that follow it, as code points.
typedef struct {
    utf8proc_int32_t parts[MOST_PARTS];
    size_t count;
} Letter;

static bool joins_previous(uint32_t character) {
    if (character < FIRST_MARK || character >= UTF8_INVALID)
        return false;
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)character);
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ||
           (character >= FIRST_VOWEL_JAMO && character <= LAST_JAMO);
}

static size_t ascii_size(const char *data, size_t size) {
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, data + at, sizeof word);
        if (word & 0x8080808080808080U)
            break;
    }
    while (at < size && (uint8_t)data[at] < 0x80)
        at++;
    return at;
}

bool spelling_is_usual(Text bytes) {
    for (size_t at = 0; (at += ascii_size(bytes.data + at, bytes.size - at)) < bytes.size;) {
        uint32_t character = utf8_next(bytes.data, bytes.size, &at);
        if (character >= UTF8_INVALID || joins_previous(character))
            return false;
    }
    return true;
}

// The end of the marks that start at `at`.
static size_t skip_marks(Text bytes, size_t at) {
    for (size_t marks = 0, next = at; marks < MOST_MARKS && at < bytes.size; marks++, at = next)
        if (!joins_previous(utf8_next(bytes.data, bytes.size, &next)))
            break;
    return at;
}

static Letter decompose(Text letter) {
    Letter parts;
    utf8proc_ssize_t count = utf8proc_decompose((const utf8proc_uint8_t *)letter.data, (utf8proc_ssize_t)letter.size,
                                                parts.parts, MOST_PARTS, UTF8PROC_DECOMPOSE | UTF8PROC_STABLE);
    parts.count = count > 0 && count <= MOST_PARTS ? (size_t)count : 0;
    return parts;
}

// Composes the first `count` parts, and keeps the others as they are.
static Letter compose(Letter letter, size_t count) {
    size_t kept =
        (size_t)utf8proc_normalize_utf32(letter.parts, (utf8proc_ssize_t)count, UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    memmove(letter.parts + kept, letter.parts + count, (letter.count - count) * sizeof *letter.parts);
    letter.count -= count - kept;
    return letter;
}

// Appends the letter at `at`, and gives its end.
static size_t append_letter(Buffer *out, Text bytes, size_t at) {
    size_t next = at;
    if (utf8_next(bytes.data, bytes.size, &next) >= UTF8_INVALID) {
        encoding_append_windows_1252(out, (Text){bytes.data + at, 1});
        return next;
    }
    // A line's end keeps its place, whatever follows it.
    size_t end = (uint8_t)bytes.data[at] < ' ' ? next : skip_marks(bytes, next);
    if (end == next) {
        buffer_append(out, bytes.data + at, end - at);
        return end;
    }
    Letter letter = decompose((Text){bytes.data + at, end - at});
    letter = compose(letter, letter.count);
    for (size_t i = 0; i < letter.count; i++)
        text_append_character(out, (uint32_t)letter.parts[i]);
    return end;
}

size_t spelling_append_usual(Buffer *out, Text bytes, size_t limit) {
    size_t start = out->size;
    size_t at = 0;
    while (at < bytes.size && !out->failed) {
        // The last of a run of ASCII may have marks.
        size_t run = ascii_size(bytes.data + at, min_u64(bytes.size - at, limit - (out->size - start)));
        run -= run > 0;
        buffer_append(out, bytes.data + at, run);
        at += run;
        size_t before = out->size;
        size_t end = append_letter(out, bytes, at);
        if (out->size - start > limit) {
            out->size = before;
            break;
        }
        at = end;
    }
    return at;
}

size_t spelling_last_letter(Text bytes) {
    size_t at = bytes.size;
    for (size_t marks = 0; at && marks <= MOST_MARKS; marks++) {
        size_t end = at--;
        while (at && end - at < 4 && ((uint8_t)bytes.data[at] & 0xc0) == 0x80)
            at--;
        size_t next = at;
        if (!joins_previous(utf8_next(bytes.data, end, &next)))
            break;
    }
    return at;
}

static void append_escaped(Buffer *pattern, Text text) {
    for (size_t at = 0; at < text.size;)
        buffer_printf(pattern, "\\x{%x}", utf8_next(text.data, text.size, &at));
}

bool spelling_append_forms(Buffer *pattern, Text string) {
    bool has_forms = false;
    for (size_t at = 0, end = 0; at < string.size; at = end) {
        utf8_next(string.data, string.size, &end);
        end = skip_marks(string, end);
        Text typed = {string.data + at, end - at};
        Letter letter = decompose(typed);
        if (letter.count < 2) {
            append_escaped(pattern, typed);
            continue;
        }
        has_forms = true;
        buffer_append_string(pattern, "(?:");
        append_escaped(pattern, typed);
        for (size_t composed = 1; composed <= letter.count; composed++) {
            Letter form = compose(letter, composed);
            buffer_append_byte(pattern, '|');
            for (size_t i = 0; i < form.count; i++)
                buffer_printf(pattern, "\\x{%x}", (unsigned)form.parts[i]);
        }
        buffer_append_byte(pattern, ')');
    }
    return has_forms;
}
