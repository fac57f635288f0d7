#include "tui/scope.h"

#include <time.h>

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

Status scope_compile(const Scope *scope, const char *text, WordMode words, Plan **plan, QueryReport *report,
                     Error *error) {
    SortOrder order = scope->order;
    bool is_tree = scope_is_tree(scope, text);
    if (!order.count && is_tree)
        order = scope_largest_first(scope);
    QueryOptions options = {
        .now = time(NULL),
        .order = order.count ? &order : NULL,
        .within = scope->folder,
        .children_only = is_tree,
        .words = words,
        .hide_clutter = scope->toggles & TOGGLE_HIDE_CLUTTER,
        .config = scope->config,
    };
    return query_compile(text_of(text), &options, plan, report, error);
}
