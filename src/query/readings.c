#include "query/readings.h"

#include <stdlib.h>

#include "query/term.h"

// Appends the reading's text, or gives false if the query has no such reading.
typedef bool Reader(const TypedQuery *query, Text typed, QueryReading *reading);

// Whether quotes would make more of a text than the names that hold all its words.
static bool needs_quotes(Text text) {
    static const char *const operators[] = {"AND", "OR", "NOT"};
    bool has_signs = false;
    for (size_t i = 0; i < text.size; i++)
        has_signs |= strchr("/\\|!():*?", text.data[i]) != NULL;
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        has_signs |= memmem(text.data, text.size, operators[i], strlen(operators[i])) != NULL;
    return has_signs && !memchr(text.data, '"', text.size);
}

// An import prints its Windows paths with backslashes, and a query matches them with slashes.
static void append_literally(Buffer *out, Text text, bool is_path) {
    size_t start = out->size;
    query_append_quoted(out, text);
    for (size_t i = start; is_path && i < out->size; i++)
        if (out->data[i] == '\\')
            out->data[i] = '/';
}

// The shell has taken the quotes off content:"disk full".
static bool read_arguments_whole(const TypedQuery *query, Text typed, QueryReading *reading) {
    (void)typed;
    for (size_t i = 0; i < query->count; i++) {
        const char *argument = query->arguments[i];
        size_t signs = strspn(argument, "!");
        size_t fields = field_prefix_size(text_of(argument + signs), NULL);
        Text rest = text_of(argument + signs + fields);
        buffer_append(&reading->text, " ", i > 0);
        if (strchr(rest.data, ' ') && needs_quotes(text_of(argument))) {
            buffer_append(&reading->text, argument, signs + fields);
            append_literally(&reading->text, rest, !fields);
        } else {
            query_join(&reading->text, &argument, 1, false);
        }
    }
    return true;
}

static bool read_all_literally(const TypedQuery *query, Text typed, QueryReading *reading) {
    (void)query;
    append_literally(&reading->text, typed, true);
    return needs_quotes(typed);
}

// Compiles the query with its plain words in the given mode, and takes the text that the hints make of it.
static bool take_correction(const TypedQuery *query, Text typed, WordMode words, QueryReading *reading) {
    QueryOptions options = query->options;
    options.words = words;
    QueryCorrection corrected = {reading->text};
    QueryReport report = {.corrected = &corrected};
    Plan *plan = NULL;
    Error ignored;
    bool compiled = query_compile(typed, &options, &plan, &report, &ignored) == STATUS_OK;
    free(plan);
    buffer_free(&report.hints);
    reading->text = corrected.text;
    reading->reason = reading->reason ? reading->reason : corrected.reason;
    return compiled && (words == query->options.words || report.has_plain_words);
}

static bool read_corrected(const TypedQuery *query, Text typed, QueryReading *reading) {
    return take_correction(query, typed, query->options.words, reading);
}

static bool read_in_paths(const TypedQuery *query, Text typed, QueryReading *reading) {
    bool has_words = take_correction(query, typed, WORDS_IN_PATH, reading);
    reading->text.size = 0;
    buffer_append_text(&reading->text, typed);
    reading->words = WORDS_IN_PATH;
    return has_words;
}

static bool read_as_abbreviations(const TypedQuery *query, Text typed, QueryReading *reading) {
    return take_correction(query, typed, WORDS_ABBREVIATED, reading);
}

static bool read_with_typos(const TypedQuery *query, Text typed, QueryReading *reading) {
    return take_correction(query, typed, WORDS_FUZZY, reading);
}

static const struct {
    Reader *read;
    bool widens;
    const char *reason; // NULL if the reader gives it
} readers[] = {
    {read_arguments_whole, false, "a space separates terms unless its quotes get past the shell"},
    {read_all_literally, false, "only in quotes are spaces and operators plain text"},
    {read_corrected, false, NULL},
    {read_in_paths, true, "the words are in a path"},
    {read_as_abbreviations, true, "a name has these letters in this order"},
    {read_with_typos, true, "a name is spelled almost so"},
};

bool readings_next(const TypedQuery *query, QueryReading *reading) {
    Buffer typed = {0};
    query_join(&typed, query->arguments, query->count, false);
    bool found = false;
    for (; !found && reading->position < COUNT_OF(readers); reading->position++) {
        if (readers[reading->position].widens && !query->widen)
            continue;
        reading->text.size = 0;
        reading->words = query->options.words;
        reading->reason = readers[reading->position].reason;
        found =
            readers[reading->position].read(query, buffer_text(&typed), reading) &&
            (reading->words != query->options.words || !text_equal(buffer_text(&reading->text), buffer_text(&typed)));
    }
    found &= !typed.failed && !reading->text.failed;
    buffer_free(&typed);
    return found;
}
