#include "tests/support/content_oracle.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "base/encoding.h"
#include "base/text.h"
#include "content/line_scan.h"
#include "content/spelling.h"
#include "pattern/pcre.h"
#include "pattern/regex.h"

typedef struct {
    Plan plan;
    PlanLeaf leaf;
    uint16_t program[4];
    char text[256];
} OneTerm;

typedef struct {
    ContentSource source;
    Text left;
} TextSource;

static Status read_text(ContentSource *source, char *data, size_t capacity, size_t *size, Error *error) {
    (void)error;
    Text *left = &((TextSource *)source)->left;
    *size = min_u64(min_u64(capacity, left->size), 50000);
    memcpy(data, left->data, *size);
    *left = (Text){left->data + *size, left->size - *size};
    return STATUS_OK;
}

static bool note_line(void *numbers, const MatchingLine *line) {
    buffer_append(numbers, &line->number, sizeof line->number);
    return true;
}

// Appends the number of each line on which a match starts. With `by_line`, each piece of a line between NULs is a
// subject of its own. False at a limit of PCRE2.
static bool search_plainly(const pcre2_code *code, bool by_line, Text text, Buffer *numbers) {
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    uint64_t number = 1, noted = 0;
    size_t next_match = 0;
    int result = 0;
    for (size_t first = 0, end; first < text.size && result >= PCRE2_ERROR_NOMATCH; first = end + 1) {
        for (end = first; end < text.size && text.data[end] != '\n' && (text.data[end] || !by_line);)
            end++;
        if (by_line) {
            result = pcre2_match(code, (PCRE2_SPTR)text.data + first, end - first, 0, 0, match, NULL);
            next_match = result >= 0 ? first : SIZE_MAX;
        } else if (next_match < first || first == 0) {
            result = pcre2_match(code, (PCRE2_SPTR)text.data, text.size, first, 0, match, NULL);
            next_match = result >= 0 ? pcre2_get_ovector_pointer(match)[0] : SIZE_MAX;
        }
        if (next_match <= end && noted != number) {
            buffer_append(numbers, &number, sizeof number);
            noted = number;
        }
        number += end < text.size && text.data[end] == '\n';
    }
    pcre2_match_data_free(match);
    return result >= PCRE2_ERROR_NOMATCH;
}

// The text with its invalid bytes read as Windows-1252, in NFC. To free().
static Text respell(Text text) {
    Buffer valid = {0};
    for (size_t at = 0, before = 0; at < text.size; before = at) {
        if (utf8_next(text.data, text.size, &at) >= UTF8_INVALID)
            encoding_append_windows_1252(&valid, (Text){text.data + before, 1});
        else
            buffer_append(&valid, text.data + before, at - before);
    }
    utf8proc_uint8_t *composed = NULL;
    utf8proc_ssize_t size = utf8proc_map((const utf8proc_uint8_t *)buffer_string(&valid), (utf8proc_ssize_t)valid.size,
                                         &composed, UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    buffer_free(&valid);
    return (Text){(const char *)composed, size > 0 ? (size_t)size : 0};
}

static int compare_numbers(const void *a, const void *b) {
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Adds the lines on which a match starts in the other spelling.
static bool search_respelled(const pcre2_code *code, bool by_line, Text text, Buffer *numbers) {
    if (text_is_ascii(text))
        return true;
    Text other = respell(text);
    bool known = search_plainly(code, by_line, other, numbers);
    free((void *)other.data);
    uint64_t *all = (uint64_t *)numbers->data;
    size_t count = numbers->size / sizeof *all, kept = 0;
    if (count)
        qsort(all, count, sizeof *all, compare_numbers);
    for (size_t i = 0; i < count; i++)
        if (!kept || all[kept - 1] != all[i])
            all[kept++] = all[i];
    numbers->size = kept * sizeof *all;
    return known;
}

static bool expect(Text term, uint8_t flags, Text text, Buffer *numbers) {
    bool regex = flags & LEAF_IS_REGEX, caseless = !(flags & LEAF_HAS_CASE);
    bool unicode = text_is_utf8(term) && (regex || (caseless && !text_is_ascii(term)));
    uint32_t options = (caseless ? PCRE2_CASELESS : 0) | (unicode ? PCRE2_UTF | PCRE2_MATCH_INVALID_UTF : 0) |
                       (regex ? PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX | (unicode ? PCRE2_UCP : 0) : PCRE2_LITERAL);
    pcre2_code *code = NULL;
    Error error;
    bool by_line = regex && !regex_spans_lines(term);
    bool known = pcre_compile_text(term, options, true, &code, NULL, &error) == STATUS_OK &&
                 search_plainly(code, by_line, text, numbers);
    // The other forms of a string's letters are left to the tests that name them.
    if (!regex && !text_is_ascii(term))
        known &= spelling_is_usual(text) && spelling_is_usual(term);
    else if (regex && unicode)
        known = known && spelling_is_usual(term) && search_respelled(code, by_line, text, numbers);
    pcre2_code_free(code);
    return known;
}

const char *content_oracle_check(Text term, uint8_t flags, Text text) {
    OneTerm one = {
        .plan = {sizeof one, NO_ID, {offsetof(OneTerm, leaf), sizeof one.leaf}, {offsetof(OneTerm, program), 2}},
        .leaf = {.kind = LEAF_CONTENT, .flags = flags, .text = {offsetof(OneTerm, text), (uint32_t)term.size}}};
    Buffer expected = {0}, found = {0};
    Matcher matcher = {0};
    Error error;
    uint8_t truth = TRUTH_OPEN;
    const char *difference = NULL;
    memcpy(one.text, term.data, min_u64(term.size, sizeof one.text));
    if (term.size < sizeof one.text && expect(term, flags, text, &expected) &&
        matcher_open(&matcher, &one.plan, NULL, &error) == STATUS_OK &&
        matcher_scan(&matcher, &(TextSource){{read_text}, text}.source, term, &truth, &error) == STATUS_OK &&
        line_scan(&matcher, &(TextSource){{read_text}, text}.source, term, note_line, &found, &error) == STATUS_OK) {
        if (truth != (expected.size ? TRUTH_YES : TRUTH_NO))
            difference = expected.size ? "a match is missed" : "a match is made up";
        else if (!text_equal(buffer_text(&expected), buffer_text(&found)))
            difference = "the lines differ";
    }
    matcher_close(&matcher);
    buffer_free(&expected);
    buffer_free(&found);
    return difference;
}
