// The actions of the view Usage.
#include "tui/perform.h"

#define ONLY_FILES "!type:dir "

void perform_next_grouping(Browser *browser, int unused) {
    (void)unused;
    Scope *scope = &browser->results.scope;
    if (scope->view == &view_usage)
        scope->grouping = grouping_next(&scope->grouping);
    scope->view = &view_usage;
    results_rescope(&browser->results, (Anchor){0});
}

void perform_sort_groups(Browser *browser, int field) {
    Grouping *grouping = &browser->results.scope.grouping;
    SortKey present = grouping_sort(grouping);
    if (field == SORT_REVERSED)
        field = present.field;
    else if (field == SORT_TO_NEXT && present.field == SORT_NAME)
        field = SORT_SIZE;
    else if (field == SORT_TO_NEXT)
        field = present.field == SORT_SIZE ? SORT_ENTRIES : SORT_NAME;
    if (field != SORT_NAME && field != SORT_SIZE && field != SORT_ENTRIES && field != SORT_AS_USUAL) {
        browser_say(browser, ROLE_MUTED, "Groups sort by name, size or number of files; %s goes to the next",
                    keymap_hint(&browser->keymap, "sort-next").text);
        return;
    }
    grouping->is_sorted = field != SORT_AS_USUAL;
    grouping->sort = (SortKey){(uint8_t)field, field == present.field ? !present.descending : field != SORT_NAME};
    results_rescope(&browser->results, (Anchor){0});
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// Groups count no folder, so a list of their files must have none.
static void append_narrowed(Buffer *text, const char *query, const GroupLine *group, bool lists_files) {
    scope_append_closed(text, query);
    if (text->size && text->data[text->size - 1] != ' ')
        buffer_append_byte(text, ' ');
    buffer_append_string(text, group->terms);
    bool has_no_folder =
        strstr(query, ONLY_FILES) || starts_with(group->terms, "type:") || starts_with(group->terms, "ext:");
    if (lists_files && !has_no_folder)
        buffer_append_string(text, ONLY_FILES);
}

void perform_narrow(Browser *browser, bool lists_files) {
    Scope scope = browser->results.scope;
    const GroupLine *group = page_group(browser->results.page, browser->results.cursor);
    const char *query = buffer_string(&browser->editor.text);
    Buffer text = {0};
    if (!lists_files && group->folder[0]) {
        scope.folder = (char *)group->folder;
        buffer_append_string(&text, query);
    } else {
        append_narrowed(&text, query, group, lists_files);
    }
    if (lists_files) {
        scope.view = &view_files;
        scope.order = scope_largest_first(&scope);
    } else {
        // A folder's own files are all in one folder, and any other group may be in several.
        scope.grouping = scope.grouping.key_count || group->folder[0] ? (Grouping){0} : grouping_next(&scope.grouping);
    }
    if (!group->terms[0])
        browser_say(browser, ROLE_WARNING, "No query selects the group %s", group->label);
    else if (text.size > QUERY_MAX_SIZE)
        browser_say(browser, ROLE_WARNING, "A query holds at most %d bytes", QUERY_MAX_SIZE);
    else
        perform_go_to(browser, &scope, text.failed ? NULL : buffer_string(&text), (Anchor){0});
    buffer_free(&text);
}
