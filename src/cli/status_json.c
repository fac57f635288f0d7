#include "cli/json.h"
#include "cli/status.h"
#include "text/summary.h"
#include "walk/walker.h"

static const char *unless_empty(const char *string) {
    return *string ? string : NULL;
}

static void append_path(Buffer *out, const char *key, const char *path) {
    if (path)
        json_path(out, key, text_of(path));
    else
        json_string(out, key, NULL);
}

static void append_notes(Buffer *out, const char *key, const Snapshot *snapshot, bool unreadable) {
    json_open(out, key, '[');
    SnapshotNote note;
    for (uint64_t position = 0; snapshot && snapshot_next_note(snapshot, &position, &note);) {
        if ((strcmp(note.kind, NOTE_UNREADABLE) == 0) != unreadable)
            continue;
        json_open(out, NULL, '{');
        append_path(out, "path", note.path);
        json_string(out, "reason", note.reason);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void append_stored_text(Buffer *out, const TextSummary *text) {
    if (!text) {
        json_string(out, "text", NULL);
        return;
    }
    json_open(out, "text", '{');
    if (!text->failure) {
        json_number(out, "files", (int64_t)text->files);
        json_number(out, "pending", (int64_t)text->unread);
        json_number(out, "bytes", (int64_t)text->size);
        json_number(out, "size", (int64_t)text->disk_size);
        json_open(out, "unreadable_paths", '[');
        const char *path = NULL;
        const char *reason = NULL;
        for (size_t at = 0; text_summary_next_problem(text, &at, &path, &reason);) {
            json_open(out, NULL, '{');
            append_path(out, "path", path);
            json_string(out, "reason", reason);
            json_close(out, '}');
        }
        json_close(out, ']');
    }
    json_string(out, "error", text->failure);
    json_close(out, '}');
}

static void append_options(Buffer *out, const RootOptions *options) {
    json_open(out, "options", '{');
    json_open(out, "exclude", '[');
    for (size_t i = 0; i < options->exclude_count; i++)
        json_string(out, NULL, options->excludes[i]);
    json_close(out, ']');
    json_bool(out, "exclude_caches", options->exclude_caches);
    json_bool(out, "archives", options->archives);
    json_bool(out, "text", options->text);
    json_bool(out, "shared", options->shared);
    json_string(out, "archive_charset", options->archive_charset);
    json_bool(out, "one_file_system", options->one_file_system);
    json_number(out, "keep", options->keep);
    json_number(out, "jobs", options->jobs ? options->jobs : VALUE_UNKNOWN);
    json_number(out, "max_rate", options->max_rate ? options->max_rate : VALUE_UNKNOWN);
    json_close(out, '}');
}

static void append_outcome(Buffer *out, const Outcome *outcome) {
    json_number(out, "refreshing_since", outcome->running_since ? outcome->running_since : VALUE_UNKNOWN);
    if (outcome->kind == OUTCOME_NONE) {
        json_string(out, "last_refresh", NULL);
        return;
    }
    json_open(out, "last_refresh", '{');
    json_string(out, "outcome", outcome_word(outcome));
    json_number(out, "started", outcome->started);
    json_number(out, "ms", outcome->milliseconds);
    json_string(out, "message", unless_empty(outcome->message));
    json_close(out, '}');
}

static void append_links(Buffer *out, const OutsideLinks *found) {
    json_open(out, "outside_links", '[');
    for (size_t i = 0; i < found->count; i++) {
        json_open(out, NULL, '{');
        append_path(out, "path", found->links[i].path);
        append_path(out, "target", found->links[i].target);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_bool(out, "all_links_checked", found->extent == LINKS_ALL);
}

static void append_run(Buffer *out, const LockHolder *run) {
    if (!run->held) {
        json_string(out, "run", NULL);
        return;
    }
    json_open(out, "run", '{');
    json_number(out, "pid", run->pid ? run->pid : VALUE_UNKNOWN);
    json_number(out, "started", run->since);
    json_bool(out, "stopped", run->stopped);
    json_close(out, '}');
}

static void append_saved_crawls(Buffer *out, const StoreStatus *status) {
    json_open(out, "saved_crawls", '[');
    for (size_t i = 0; i < status->saved_count; i++) {
        json_open(out, NULL, '{');
        append_path(out, "path", status->saved[i].path);
        json_number(out, "entries", (int64_t)status->saved[i].entries);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void append_root(Buffer *out, const RootStatus *root) {
    const KnownRoot *known = root->known;
    const RootRecord *record = &known->record;
    json_open(out, NULL, '{');
    json_string(out, "id", known->id);
    append_path(out, "path", record->path ? record->path : record->name);
    append_path(out, "name", record->name);
    json_number(out, "entries", root->entries);
    json_number(out, "age", root->age);
    json_number(out, "crawled", root->crawled);
    json_number(out, "size", root->size);
    json_bool(out, "offline", known->presence != DRIVE_PRESENT);
    json_bool(out, "imported", record->name != NULL);
    json_number(out, "unreadable", (int64_t)root->unreadable);
    append_notes(out, "unreadable_paths", root->notes, true);
    append_notes(out, "skipped", root->notes, false);
    json_string(out, "drive", unless_empty(drive_name(&record->drive)));
    json_number(out, "history", (int64_t)root->history_count);
    json_number(out, "history_size", (int64_t)root->history_size);
    if (record->path)
        append_options(out, &record->options);
    else
        json_string(out, "options", NULL);
    json_string(out, "error", known->problem);
    append_stored_text(out, root->text);
    json_bool(out, "noatime", record->no_access_times);
    json_string(out, "moved", root->move);
    append_outcome(out, &root->outcome);
    append_links(out, &root->links);
    json_close(out, '}');
}

static void append_watcher(Buffer *out, const WatcherState *watcher) {
    if (!watcher->running) {
        json_string(out, "watch", NULL);
        return;
    }
    json_open(out, "watch", '{');
    json_number(out, "pid", watcher->pid);
    json_string(out, "method", unless_empty(watcher->method));
    json_number(out, "watched", (int64_t)watcher->watched);
    json_number(out, "unwatched", (int64_t)watcher->unwatched);
    json_number(out, "overflows", (int64_t)watcher->overflows);
    json_string(out, "problem", unless_empty(watcher->problem));
    json_close(out, '}');
}

static void append_server(Buffer *out, const StoreStatus *status) {
    const ServerStatus *server = &status->server;
    if (status->server_result == STATUS_NOT_FOUND) {
        json_string(out, "server", NULL);
        return;
    }
    json_open(out, "server", '{');
    if (status->server_result == STATUS_OK) {
        json_number(out, "pid", server->process);
        json_number(out, "started", server->started);
        json_string(out, "engine", server->has_gpu ? "gpu" : "cpu");
        json_number(out, "searches", (int64_t)server->jobs);
        json_number(out, "snapshots", server->snapshots);
        json_number(out, "resident", server->resident);
        json_number(out, "gpu_bytes", (int64_t)server->gpu_bytes);
        json_bool(out, "loading", server->loading);
    }
    json_string(out, "error", status->server_result == STATUS_OK ? NULL : status->server_error.message);
    json_close(out, '}');
}

static void append_gpu(Buffer *out, const StoreStatus *status) {
    bool has_card = *status->gpu.name;
    json_open(out, "gpu", '{');
    json_bool(out, "available", status->gpu_result == STATUS_OK);
    json_string(out, "name", unless_empty(status->gpu.name));
    json_number(out, "memory", has_card ? (int64_t)status->gpu.memory_total : VALUE_UNKNOWN);
    json_number(out, "memory_needed", has_card ? (int64_t)status->gpu.memory_needed : VALUE_UNKNOWN);
    json_string(out, "reason", status->gpu_result == STATUS_OK ? NULL : status->gpu_error.message);
    json_close(out, '}');
}

void status_append_json(Buffer *out, const StoreStatus *status) {
    json_open(out, NULL, '{');
    append_path(out, "store", status->store);
    json_open(out, "roots", '[');
    for (size_t i = 0; i < status->root_count; i++)
        append_root(out, &status->roots[i]);
    json_close(out, ']');
    append_watcher(out, &status->watcher);
    append_server(out, status);
    append_gpu(out, status);
    append_run(out, &status->run);
    append_saved_crawls(out, status);
    json_close(out, '}');
    buffer_append_byte(out, '\n');
}
