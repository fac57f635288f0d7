#include "cli/no_match.h"

#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/quote.h"
#include "query/readings.h"
#include "store/watcher.h"

enum {
    PATIENCE_MS = 2000, // for all the readings that have to read files
    STALE_SECONDS = 86400,
};

typedef enum { TRIAL_FAILS, TRIAL_MATCHES, TRIAL_UNFINISHED } Trial;

static Trial run_trial(Search *search, double deadline) {
    Error ignored;
    for (;;) {
        SearchProgress progress = search_progress(search);
        if (progress.matches || progress.complete)
            return progress.matches ? TRIAL_MATCHES : TRIAL_FAILS;
        if (clock_ms() > deadline)
            return TRIAL_UNFINISHED;
        if (search_advance(search, &ignored) != STATUS_OK)
            return TRIAL_FAILS;
    }
}

static Trial try_reading(const Searching *searching, const SearchOptions *search_options, QueryOptions options,
                         const QueryReading *reading, double deadline) {
    Error ignored;
    Plan *plan = NULL;
    Search *search = NULL;
    Trial trial = TRIAL_FAILS;
    options.words = reading->words;
    if (query_compile(buffer_text(&reading->text), &options, &plan, NULL, &ignored) == STATUS_OK &&
        search_start(searching->searcher, searching->view, plan, search_options, &search, &ignored) == STATUS_OK)
        trial = run_trial(search, deadline);
    search_close(search);
    free(plan);
    return trial;
}

static void print_reading(const QueryReading *reading, Trial trial) {
    Buffer command = {0};
    buffer_append_string(&command, reading->words == WORDS_IN_PATH ? "wf -p " : "wf ");
    if (reading->text.data[0] == '-')
        buffer_append_string(&command, "-- ");
    quote_append_word(&command, buffer_text(&reading->text));
    command_warn("nothing matched; %s. %s: %s", reading->reason, trial == TRIAL_MATCHES ? "Try" : "Perhaps try",
                 buffer_string(&command));
    buffer_free(&command);
}

static void suggest_reading(const Invocation *call, const Searching *searching, const SearchOptions *options) {
    TypedQuery query = {call->operands, call->operand_count, searching_query_options(call), call->output.terminal};
    QueryReading reading = {0};
    double deadline = clock_ms() + PATIENCE_MS;
    Trial trial = TRIAL_FAILS;
    while (trial == TRIAL_FAILS && readings_next(&query, &reading))
        trial = try_reading(searching, options, query.options, &reading, deadline);
    if (trial != TRIAL_FAILS)
        print_reading(&reading, trial);
    buffer_free(&reading.text);
}

static void tell_of_unknown_field(const Invocation *call) {
    Error ignored;
    Buffer text = {0};
    QueryOptions options = searching_query_options(call);
    QueryReport report = {0};
    Plan *plan = NULL;
    searching_append_terms(&text, call);
    if (memchr(buffer_text(&text).data, ':', text.size) &&
        query_compile(buffer_text(&text), &options, &plan, &report, &ignored) == STATUS_OK && report.unknown_size)
        command_warn("%.*s: is not a field, so that word is plain text; `wf --help` lists the fields",
                     (int)report.unknown_size, text.data + report.unknown_at);
    free(plan);
    buffer_free(&report.hints);
    buffer_free(&text);
}

static void tell_of_stale_roots(const Invocation *call, const StoreView *view) {
    const Snapshot *oldest = NULL;
    size_t stale = 0;
    int64_t now = time(NULL);
    for (const StoreRoot *root = view->roots; root < view->roots + view->count; root++) {
        int64_t crawled = root->snapshot->header.crawled;
        if (root->offline || now - crawled <= STALE_SECONDS)
            continue;
        stale++;
        if (!oldest || crawled < oldest->header.crawled)
            oldest = root->snapshot;
    }
    WatcherState watcher = {0};
    Error ignored;
    if (!oldest || (watcher_state_read(call->store, &watcher, &ignored) == STATUS_OK && watcher.running))
        return;
    uint64_t days = (uint64_t)(now - oldest->header.crawled) / STALE_SECONDS;
    command_warn("the index of %s is %s %s old%s; run `warpfind refresh`, or `warpfind setup` to keep it current",
                 quoted(oldest->root).text, format_count(days).text, days == 1 ? "day" : "days",
                 stale > 1 ? ", and others are stale too" : "");
}

void no_match_explain(const Invocation *call, const Searching *searching, const SearchOptions *options) {
    tell_of_unknown_field(call);
    if (!option_given(call, "fixed"))
        suggest_reading(call, searching, options);
    if (call->output.terminal)
        tell_of_stale_roots(call, searching->view);
}
