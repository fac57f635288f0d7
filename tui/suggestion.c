#include "tui/suggestion.h"

#include <stdlib.h>

#include "query/readings.h"

static bool matches(const ViewInput *input, Text text, const QueryOptions *options) {
    Error ignored;
    Plan *plan = NULL;
    Search *search = NULL;
    bool found = query_compile(text, options, &plan, NULL, &ignored) == STATUS_OK &&
                 search_start(input->searcher, input->snapshots, plan, &(SearchOptions){.cancel = input->cancel},
                              &search, &ignored) == STATUS_OK &&
                 search_progress(search).matches > 0;
    search_close(search);
    free(plan);
    return found;
}

void suggestion_find(const ViewInput *input, const char *text, Buffer *suggestion) {
    TypedQuery query = {&text, 1, scope_query_options(input->scope, scope_words(input->scope))};
    QueryReading reading = {0};
    while (!suggestion->size && readings_next(&query, &reading))
        if (matches(input, buffer_text(&reading.text), &query.options))
            buffer_append_text(suggestion, buffer_text(&reading.text));
    buffer_free(&reading.text);
}
