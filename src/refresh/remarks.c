#include "refresh/remarks.h"

#include <stdio.h>

#include "base/file.h"
#include "base/quote.h"
#include "refresh/sharing.h"
#include "store/advice.h"
#include "store/counts.h"
#include "store/outcome.h"

// Whether an offline root would be found at `path`, were it not for a new link or a new source of its mount.
static bool has_moved_to(const Inventory *inventory, const KnownRoot *old, const char *path, Buffer *advice) {
    Buffer real = {0};
    Error ignored;
    advice->size = 0;
    bool moved =
        advice_append_move(advice, inventory, old) &&
        (strcmp(old->record.path, path) == 0 ||
         (old->presence == DRIVE_MISSING && file_append_resolved(&real, old->record.path, &ignored) == STATUS_OK &&
          strcmp(buffer_string(&real), path) == 0));
    buffer_free(&real);
    return moved;
}

// A new root may have been meant as a refresh of a part of another, or as a move.
static void append_notice(Buffer *out, const Inventory *inventory, const KnownRoot *root) {
    const char *path = root->record.path;
    const KnownRoot *above = NULL;
    Buffer advice = {0};
    for (size_t i = 0; i < inventory->count && !out->size; i++) {
        const KnownRoot *other = inventory->roots[i];
        if (other == root || !other->record.path || !other->snapshot)
            continue;
        if (has_moved_to(inventory, other, path, &advice))
            buffer_printf(out, "%s is a new root beside the offline %s, so files may show twice: %s", quoted(path).text,
                          quoted(other->record.path).text, buffer_string(&advice));
        else if (other->presence == DRIVE_PRESENT && file_is_within(path, other->record.path) &&
                 mounts_holding(&inventory->mounts, path) == mounts_holding(&inventory->mounts, other->record.path))
            above = other;
    }
    if (above && !out->size)
        buffer_printf(
            out,
            "%s is now a root of its own, nested in %s: depths count from it, and the sizes above it stay as they "
            "were. To update only a part of a root, use `warpfind refresh DIR`; `warpfind forget %s` undoes this",
            quoted(path).text, quoted(above->record.path).text, root->id);
    buffer_free(&advice);
}

Status remarks_add(RefreshRun *run, const KnownRoot *root, const Snapshot *snapshot, RootReport *line, Error *error) {
    Arena *strings = &run->report->strings;
    if (root->snapshot &&
        counts_lost_access(line->path, counts_of(root->snapshot, NULL), counts_of(snapshot, NULL), error) &&
        !(line->warning = arena_copy(strings, text_of(error->message))))
        return error_no_memory(error);
    Buffer notice = {0};
    if (!root->snapshot && !root->problem && !line->notice && !root->record.discovered)
        append_notice(&notice, &run->inventory, root);
    if (!notice.size)
        sharing_append_warning(&notice, snapshot);
    if (notice.size)
        line->notice = arena_copy(strings, buffer_text(&notice));
    bool failed = notice.failed || (notice.size && !line->notice);
    buffer_free(&notice);
    return failed ? error_no_memory(error) : STATUS_OK;
}

void remarks_store_outcome(const RefreshRun *run, const KnownRoot *root, int64_t started, double milliseconds) {
    static const OutcomeKind kinds[] = {[ROOT_WRITTEN] = OUTCOME_DONE,
                                        [ROOT_REBUILT] = OUTCOME_DONE,
                                        [ROOT_OFFLINE] = OUTCOME_OFFLINE,
                                        [ROOT_DROPPED] = OUTCOME_NONE,
                                        [ROOT_FAILED] = OUTCOME_FAILED};
    Outcome outcome = {OUTCOME_INTERRUPTED, started, (int64_t)milliseconds};
    for (size_t i = run->report->count; i-- > 0 && outcome.kind == OUTCOME_INTERRUPTED;) {
        const RootReport *line = &run->report->roots[i];
        if (strcmp(line->id, root->id) != 0)
            continue;
        const char *message = line->message ? line->message : line->warning;
        outcome.kind = kinds[line->outcome];
        snprintf(outcome.message, sizeof outcome.message, "%s", message ? message : "");
    }
    bool is_root = root->snapshot || root->problem || outcome.kind == OUTCOME_DONE;
    if (is_root && outcome.kind != OUTCOME_NONE)
        outcome_write(run->options->store, root->id, &outcome);
}
