#include "tui/freshness.h"

#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "tui/state.h"

enum {
    STALE_SECONDS = 24 * 60 * 60,
    CATCHING_UP_MS = 2000, // what a watcher publishes this long after a change includes it
};

void freshness_ask(Browser *browser, RefreshReason reason) {
    if (!freshness_is_shown(browser) || reason == REFRESH_SETUP)
        browser->freshness.due = reason;
    tasks_wake(browser->tasks);
}

bool freshness_is_shown(const Browser *browser) {
    const Task *task = browser->work[WORK_REFRESHING];
    return browser->freshness.due || (task && refreshing_reason(task) != REFRESH_CHANGED);
}

// The deepest root on a present drive that has the path beneath it, or NULL.
static const StoreRoot *find_root(const StoreView *snapshots, const char *path) {
    const StoreRoot *found = NULL;
    for (const StoreRoot *root = snapshots->roots; root < snapshots->roots + snapshots->count; root++)
        if (!root->offline && strcmp(path, root->snapshot->root) != 0 && file_is_within(path, root->snapshot->root))
            found = root;
    return found;
}

static void drop_last_name(char *path) {
    char *slash = strrchr(path, '/');
    slash[slash == path] = '\0';
}

// Without memory the change is left to the next refresh.
void freshness_note_change(Browser *browser, const char *path) {
    Freshness *freshness = &browser->freshness;
    freshness->changed_at = clock_ms();
    const StoreRoot *root = find_root(browser->results.snapshots, path);
    if (!root || snapshots_are_live(browser->snapshots) || !browser->options->auto_refresh)
        return;
    size_t index = 0;
    while (index < freshness->count && strcmp(freshness->folders[index].root, root->id) != 0)
        index++;
    if (index == freshness->count) {
        if (!ARRAY_RESERVE(freshness->folders, freshness->capacity, index + 1) ||
            !(freshness->folders[index].folder = strdup(path)))
            return;
        memcpy(freshness->folders[freshness->count++].root, root->id, ROOT_ID_SIZE);
    }
    char *folder = freshness->folders[index].folder;
    while (!file_is_within(path, folder) || strcmp(path, folder) == 0)
        drop_last_name(folder);
}

static void forget_folders(Freshness *freshness) {
    while (freshness->count)
        free(freshness->folders[--freshness->count].folder);
}

static void append_stale_roots(Buffer *names, const StoreView *snapshots) {
    for (const StoreRoot *root = snapshots->roots; root < snapshots->roots + snapshots->count; root++)
        if (!root->offline && snapshots_crawled(root) < time(NULL) - STALE_SECONDS)
            buffer_append(names, root->id, strlen(root->id) + 1);
}

// Gives the reason for a refresh now, and the roots or folders that it is of.
static RefreshReason take_due(Browser *browser, Buffer *names) {
    Freshness *freshness = &browser->freshness;
    RefreshReason due = freshness->due;
    freshness->due = REFRESH_NONE;
    if (due == REFRESH_ASKED)
        forget_folders(freshness);
    if (due)
        return due;
    for (size_t i = 0; i < freshness->count; i++)
        buffer_append(names, freshness->folders[i].folder, strlen(freshness->folders[i].folder) + 1);
    forget_folders(freshness);
    if (names->size)
        return REFRESH_CHANGED;
    if (freshness->has_checked_age || !browser->results.page)
        return REFRESH_NONE;
    freshness->has_checked_age = true;
    if (browser->options->auto_refresh && !snapshots_are_live(browser->snapshots))
        append_stale_roots(names, browser->results.snapshots);
    return names->size ? REFRESH_STALE : REFRESH_NONE;
}

static void follow_snapshots(Browser *browser, const SnapshotsNews *news) {
    Freshness *freshness = &browser->freshness;
    bool is_ours = freshness->awaited && news->current;
    bool is_later = news->changed && clock_ms() > freshness->changed_at + CATCHING_UP_MS;
    if ((is_ours || is_later) && !freshness->count && !browser->work[WORK_REFRESHING])
        results_expire_moves(&browser->results);
    if (is_ours && freshness->awaited != REFRESH_CHANGED)
        results_repeat(&browser->results, REPEAT_AT_ANY_COST);
    if (is_ours)
        freshness->awaited = REFRESH_NONE;
}

Status freshness_update(Browser *browser, const SnapshotsNews *news, Error *error) {
    follow_snapshots(browser, news);
    if (browser->work[WORK_REFRESHING])
        return STATUS_OK;
    Buffer names = {0};
    RefreshReason reason = take_due(browser, &names);
    Status status = buffer_status(&names, error);
    if (status == STATUS_OK && reason)
        status = refreshing_start(browser->tasks, browser->options, reason, buffer_text(&names),
                                  &browser->work[WORK_REFRESHING], error);
    buffer_free(&names);
    return status;
}

Status freshness_collect(Browser *browser, Task **task, Error *ending) {
    RefreshReason reason = refreshing_reason(*task);
    snapshots_recheck(browser->snapshots);
    if (ending->status == STATUS_OK && reason > browser->freshness.awaited)
        browser->freshness.awaited = reason;
    if (reason == REFRESH_CHANGED)
        return STATUS_OK;
    if (ending->status == STATUS_CANCELLED) {
        browser_say(browser, ROLE_WARNING, "The refresh was cancelled");
    } else if (ending->status != STATUS_OK && reason == REFRESH_STALE) {
        browser_say(browser, ROLE_WARNING, "The index is over a day old: %s", ending->message);
    } else if (ending->status != STATUS_OK) {
        return ending->status;
    } else {
        browser->message.size = 0;
        bool is_good = refreshing_append_outcome(&browser->message, *task);
        browser->freshness.has_set_up |= is_good && reason == REFRESH_SETUP;
        browser->message_role = is_good ? ROLE_ACCENT : ROLE_WARNING;
        KeyName setup = keymap_hint(&browser->keymap, "setup");
        if (is_good && (reason == REFRESH_FIRST || reason == REFRESH_STALE) && setup.text[0])
            buffer_printf(&browser->message, "; %s keeps the index current", setup.text);
    }
    return STATUS_OK;
}

void freshness_free(Freshness *freshness) {
    forget_folders(freshness);
    free(freshness->folders);
    *freshness = (Freshness){0};
}
