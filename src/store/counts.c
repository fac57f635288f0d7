#include "store/counts.h"

#include "base/format.h"
#include "base/quote.h"
#include "walk/walker.h"

enum { BEARABLE_LOSS_PERCENT = 10 };

RootCounts counts_of(const Snapshot *snapshot, const Snapshot *overlay) {
    RootCounts counts = {snapshot->header.entries + (overlay ? (uint64_t)overlay->header.entries : 0)};
    size_t range_count = 0;
    const IdRange *hidden = overlay ? snapshot_hidden(overlay, &range_count) : NULL;
    for (size_t i = 0; i < range_count; i++)
        counts.entries -= hidden[i].end - hidden[i].first;
    SnapshotNote note;
    for (uint64_t position = 0; snapshot_next_note(overlay ? overlay : snapshot, &position, &note);)
        ++*(strcmp(note.kind, NOTE_UNREADABLE) == 0 ? &counts.unreadable : &counts.skipped);
    return counts;
}

bool counts_fell(uint64_t before, uint64_t after) {
    return 100 * after < (100 - BEARABLE_LOSS_PERCENT) * before;
}

bool counts_lost_access(const char *root, RootCounts before, RootCounts after, Error *warning) {
    if (after.unreadable <= before.unreadable || !counts_fell(before.entries, after.entries))
        return false;
    error_set(warning, STATUS_FAILED,
              "the index of %s shrank from %s to %s entries, and %s of its folders cannot be read; `warpfind status` "
              "lists them",
              quoted(root).text, format_count(before.entries).text, format_count(after.entries).text,
              format_count(after.unreadable).text);
    return true;
}
