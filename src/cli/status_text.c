#include <inttypes.h>

#include "base/format.h"
#include "base/quote.h"
#include "cli/status.h"
#include "text/summary.h"
#include "walk/walker.h"

enum { NOTES_SHOWN = 10 };

static const char *plural(uint64_t count, const char *one, const char *many) {
    return count == 1 ? one : many;
}

static void start_row(Buffer *out, const char *label) {
    buffer_printf(out, "  %-11s", label);
}

static void append_argument(Buffer *out, const char *option, const char *value) {
    buffer_printf(out, " %s ", option);
    if (quote_needed(text_of(value)))
        quote_append(out, text_of(value));
    else
        quote_append_word(out, text_of(value));
}

static void append_options(Buffer *out, const RootOptions *options) {
    size_t start = out->size;
    start_row(out, "options");
    size_t empty = out->size;
    for (size_t i = 0; i < options->exclude_count; i++)
        append_argument(out, "--exclude", options->excludes[i]);
    if (options->exclude_caches)
        buffer_append_string(out, " --exclude-caches");
    if (options->archives)
        buffer_append_string(out, " --archives");
    if (options->text)
        buffer_append_string(out, " --text");
    if (options->shared)
        buffer_append_string(out, " --shared");
    if (options->archive_charset)
        append_argument(out, "--archive-charset", options->archive_charset);
    if (options->one_file_system)
        buffer_append_string(out, " -x");
    if (options->keep != KEEP_DEFAULT)
        buffer_printf(out, " --keep %" PRIu32, options->keep);
    if (options->jobs)
        buffer_printf(out, " --jobs %" PRIu32, options->jobs);
    if (options->max_rate)
        buffer_printf(out, " --max-rate %" PRIu32, options->max_rate);
    if (out->size == empty)
        out->size = start;
    else
        buffer_append_byte(out, '\n');
}

static void append_note(Buffer *out, const char *path, const char *reason) {
    buffer_append_string(out, "    ");
    quote_append(out, text_of(path));
    buffer_append_string(out, ": ");
    quote_append(out, text_of(reason));
    buffer_append_byte(out, '\n');
}

static void append_stored_text(Buffer *out, const TextSummary *text, bool all) {
    if (!text || text->failure)
        return;
    start_row(out, "text");
    buffer_printf(out, " %s from %s %s, stored in %s", format_size((int64_t)text->size).text,
                  format_count(text->files).text, plural(text->files, "file", "files"),
                  format_size((int64_t)text->disk_size).text);
    if (text->unread)
        buffer_printf(out, "; %s not yet stored", format_count(text->unread).text);
    if (text->problem_count)
        buffer_printf(out, "; %s not read in full", format_count(text->problem_count).text);
    buffer_append_byte(out, '\n');
    uint64_t shown = 0;
    const char *path = NULL;
    const char *reason = NULL;
    for (size_t at = 0; (all || shown < NOTES_SHOWN) && text_summary_next_problem(text, &at, &path, &reason); shown++)
        append_note(out, path, reason);
    if (shown < text->problem_count)
        buffer_printf(out, "    and %s more, which --all lists\n", format_count(text->problem_count - shown).text);
}

static void append_notes(Buffer *out, const Snapshot *snapshot, bool unreadable, uint64_t count, bool all) {
    if (count == 0)
        return;
    start_row(out, unreadable ? "unreadable" : "skipped");
    buffer_printf(out, " %s\n", format_count(count).text);
    uint64_t shown = 0;
    SnapshotNote note;
    for (uint64_t position = 0; (all || shown < NOTES_SHOWN) && snapshot_next_note(snapshot, &position, &note);) {
        if ((strcmp(note.kind, NOTE_UNREADABLE) == 0) != unreadable)
            continue;
        append_note(out, note.path, note.reason);
        shown++;
    }
    if (shown < count)
        buffer_printf(out, "    and %s more, which --all lists\n", format_count(count - shown).text);
}

static void append_links(Buffer *out, const RootStatus *root, bool all) {
    const OutsideLinks *found = &root->links;
    if (found->count == 0 && (found->extent == LINKS_ALL || !root->notes || root->known->presence != DRIVE_PRESENT))
        return;
    start_row(out, "links");
    if (found->extent == LINKS_UNREAD)
        buffer_append_string(out, " not checked on this kind of mount");
    else
        buffer_printf(out, " %s not followed to a folder that no root holds", format_count(found->count).text);
    if (found->extent == LINKS_SHALLOW)
        buffer_printf(out, ", down to depth %d", OUTSIDE_LINKS_SHALLOW_DEPTH);
    buffer_append_string(out, found->extent == LINKS_ALL ? "\n" : "; --all checks every link\n");
    size_t shown = all ? found->count : min_u64(found->count, NOTES_SHOWN);
    for (size_t i = 0; i < shown; i++) {
        buffer_append_string(out, "    ");
        quote_append(out, text_of(found->links[i].path));
        buffer_append_string(out, " -> ");
        quote_append(out, text_of(found->links[i].target));
        buffer_append_byte(out, '\n');
    }
    if (shown < found->count)
        buffer_printf(out, "    and %s more, which --all lists\n", format_count(found->count - shown).text);
}

static void append_outcome(Buffer *out, const Outcome *outcome) {
    if (outcome->kind != OUTCOME_NONE) {
        start_row(out, "refresh");
        buffer_printf(out, " %s", outcome_word(outcome));
        if (outcome->milliseconds != VALUE_UNKNOWN)
            buffer_printf(out, " after %.2f s", (double)outcome->milliseconds / 1e3);
        buffer_printf(out, " (%s)%s%s\n", format_time(outcome->started).text, *outcome->message ? ": " : "",
                      outcome->message);
    }
    if (outcome->running_since) {
        start_row(out, "refresh");
        buffer_printf(out, " running since %s\n", format_time(outcome->running_since).text);
    }
}

static void append_heading(Output *output, const KnownRoot *root) {
    Buffer *out = &output->text;
    quote_append(out, text_of(inventory_title(root)));
    if (root->record.name)
        buffer_append_string(out, "  (imported)");
    else if (root->record.path && root->presence != DRIVE_PRESENT)
        buffer_printf(out, "  (offline: %s)", drive_presence_text(root->presence));
    if (root->condition == STATUS_TOO_NEW)
        buffer_append_string(out, "  (of a newer format)");
    else if (root->problem)
        buffer_append_string(out, root->condition == STATUS_DAMAGED ? "  (damaged)" : "  (unreadable)");
    buffer_append_byte(out, '\n');
    start_row(out, "id");
    buffer_printf(out, " %s\n", root->id);
}

static void append_root(Output *output, const RootStatus *root, bool all) {
    Buffer *out = &output->text;
    append_heading(output, root->known);
    if (root->notes) {
        start_row(out, "entries");
        buffer_printf(out, " %s%s\n", format_count((uint64_t)root->entries).text,
                      root->known->overlay ? ", with live changes" : "");
        start_row(out, "age");
        buffer_printf(out, " %s (%s)\n", format_age(root->age).text, format_time(root->crawled).text);
        start_row(out, "size");
        buffer_printf(out, " %s", format_size(root->size).text);
        if (root->history_count > 0)
            buffer_printf(out, ", and %s in %s earlier %s", format_size((int64_t)root->history_size).text,
                          format_count(root->history_count).text, plural(root->history_count, "snapshot", "snapshots"));
        buffer_append_byte(out, '\n');
    }
    append_outcome(out, &root->outcome);
    if (root->known->record.no_access_times) {
        start_row(out, "accessed");
        buffer_append_string(out, " not kept: it is mounted with noatime, so reading a file leaves no trace\n");
    }
    if (root->move) {
        start_row(out, "moved?");
        buffer_printf(out, " %s\n", root->move);
    }
    if (root->known->record.path)
        append_options(out, &root->known->record.options);
    append_stored_text(out, root->text, all);
    append_notes(out, root->notes, true, root->unreadable, all);
    append_notes(out, root->notes, false, root->skipped, all);
    append_links(out, root, all);
    buffer_append_byte(out, '\n');
}

static void append_watcher(Buffer *out, const WatcherState *watcher) {
    if (!watcher->running) {
        buffer_append_string(out, "watcher  not running\n");
        return;
    }
    buffer_printf(out, "watcher  process %" PRId32 ", %s", watcher->pid,
                  *watcher->method ? watcher->method : "starting");
    if (watcher->watched > 0)
        buffer_printf(out, ", %s %s", format_count(watcher->watched).text,
                      plural(watcher->watched, "watch", "watches"));
    buffer_append_byte(out, '\n');
    if (watcher->unwatched > 0)
        buffer_printf(out, "         rescanning %s %s beyond the budget of watches\n",
                      format_count(watcher->unwatched).text, plural(watcher->unwatched, "folder", "folders"));
    if (watcher->overflows > 0)
        buffer_printf(out, "         rescanned after %s queue %s, last at %s\n", format_count(watcher->overflows).text,
                      plural(watcher->overflows, "overflow", "overflows"), format_time(watcher->last_overflow).text);
    if (*watcher->problem)
        buffer_printf(out, "         %s\n", watcher->problem);
}

static void append_server(Buffer *out, const StoreStatus *status) {
    const ServerStatus *server = &status->server;
    if (status->server_result != STATUS_OK) {
        buffer_printf(out, "server   %s\n",
                      status->server_result == STATUS_NOT_FOUND ? "not running" : status->server_error.message);
        return;
    }
    buffer_printf(out, "server   process %" PRId64 ", since %s, %s %s answered\n", server->process,
                  format_time(server->started).text, format_count(server->jobs).text,
                  plural(server->jobs, "search", "searches"));
    if (server->has_gpu)
        buffer_printf(out, "         %" PRIu32 " of %" PRIu32 " snapshots on the GPU (%s)%s\n", server->resident,
                      server->snapshots, format_size((int64_t)server->gpu_bytes).text,
                      server->loading ? ", still loading" : "");
    else
        buffer_printf(out, "         on the CPU%s%s\n", *server->gpu ? ": " : "", server->gpu);
}

void status_append_text(Output *output, const StoreStatus *status, bool all) {
    Buffer *out = &output->text;
    for (size_t i = 0; i < status->root_count; i++)
        append_root(output, &status->roots[i], all);
    if (status->root_count == 0)
        buffer_append_string(out, "No roots yet. Make one with `warpfind index DIR`.\n\n");
    buffer_append_string(out, "store    ");
    quote_append(out, text_of(status->store));
    buffer_append_byte(out, '\n');
    if (status->run.held)
        buffer_printf(out, "run      %s, holding the lock since %s\n", status->run.name,
                      format_time(status->run.since).text);
    for (size_t i = 0; i < status->saved_count && !status->run.held; i++)
        buffer_printf(out, "crawl    of %s stopped after %s entries; `warpfind refresh --resume` goes on with it\n",
                      quoted(status->saved[i].path).text, format_count(status->saved[i].entries).text);
    append_watcher(out, &status->watcher);
    append_server(out, status);
    if (status->gpu_result == STATUS_OK)
        buffer_printf(out, "GPU      %s, %s, of which the snapshots need %s\n", status->gpu.name,
                      format_size((int64_t)status->gpu.memory_total).text,
                      format_size((int64_t)status->gpu.memory_needed).text);
    else
        buffer_printf(out, "GPU      not in use: %s\n", status->gpu_error.message);
}
