#include "tui/scope.h"

#include <time.h>

#include "search/listed_owners.h"

#include "fs/typed_path.h"
#include "tui/list_view.h"

bool scope_copy(const Scope *scope, Scope *copy) {
    *copy = *scope;
    copy->folder = scope->folder ? strdup(scope->folder) : NULL;
    return copy->folder || !scope->folder;
}

bool scope_is_tree(const Scope *scope, const char *text) {
    return scope->folder && scope->view->shows_tree && !text[strspn(text, " ")];
}

WordMode scope_words(const Scope *scope) {
    return scope->toggles & TOGGLE_MATCH_PATH ? WORDS_IN_PATH : WORDS_IN_NAME;
}

SortOrder scope_largest_first(const Scope *scope) {
    Column size = scope->toggles & TOGGLE_USAGE ? COLUMN_ALLOCATED : COLUMN_SIZE;
    return (SortOrder){2, {{(uint8_t)(SORT_COLUMNS + size), true}, {SORT_PATH, false}}};
}

void scope_append_closed(Buffer *out, const char *text) {
    bool is_open = false;
    for (const char *at = text; *at; at++)
        is_open ^= *at == '"';
    buffer_printf(out, is_open ? "%s\"" : "%s", text);
}

// With no keys for a view that has an order of its own.
static SortOrder order_of(const Scope *scope, bool is_tree) {
    if (!scope->view->sortable)
        return (SortOrder){0};
    if (scope->order.count)
        return scope->order;
    return is_tree ? scope_largest_first(scope) : (SortOrder){2, {{SORT_BEST}, {SORT_PATH}}};
}

QueryOptions scope_query_options(const Scope *scope, WordMode words) {
    return (QueryOptions){
        .now = time(NULL),
        .within = scope->folder,
        .words = words,
        .hide_clutter = scope->toggles & TOGGLE_HIDE_CLUTTER,
        .config = scope->config,
        .for_hosts = scope->for_hosts,
    };
}

Status scope_compile(const Scope *scope, const char *text, WordMode words, Plan **plan, QueryReport *report,
                     Error *error) {
    bool is_tree = scope_is_tree(scope, text);
    SortOrder order = order_of(scope, is_tree);
    // Reading the record for each query shares it among browsers, and among threads with no lock.
    Visits visits = {0};
    if (scope->uses_visits && order_has(&order, SORT_BEST))
        visits_load(&visits);
    QueryOptions options = scope_query_options(scope, words);
    options.order = order.count ? &order : NULL;
    options.children_only = is_tree;
    options.visits = &visits;
    Buffer closed = {0};
    scope_append_closed(&closed, text);
    Status status = buffer_status(&closed, error);
    if (status == STATUS_OK)
        status = query_compile(buffer_text(&closed), &options, plan, report, error);
    buffer_free(&closed);
    visits_free(&visits);
    return status;
}
