// Merges runs. Once their names are numbered alike, no path needs to be put together: each run holds the folders above
// its entries, so the next entry of every run is a child of some folder on the path that was written last. The first in
// path order is then the deepest, and among those the one with the lowest name. Entries that tie have the same path.
#include <stdlib.h>

#include "base/merge_heap.h"
#include "builder/builder_parts.h"

enum { GIVEN, IMPLIED };

// An archive inside an archive cannot be told from a folder by its members' flags.
uint32_t builder_flags_with_children(uint32_t flags, bool holds_members) {
    uint32_t type = flags & ENTRY_TYPE_MASK;
    if (type == TYPE_FILE && (flags & ENTRY_ARCHIVE || (holds_members && !(flags & ENTRY_MEMBER))))
        return flags | ENTRY_ARCHIVE;
    return (flags & ~(uint32_t)(ENTRY_TYPE_MASK | ENTRY_EMPTY | NODE_LINKED)) | TYPE_DIR;
}

static void fill_in(int64_t *values, const int64_t *implied) {
    values[COLUMN_FLAGS] |=
        implied[COLUMN_FLAGS] & ~(int64_t)(ENTRY_TYPE_MASK | ENTRY_WINDOWS | ENTRY_SLASHES | BUILDER_IMPLIED);
    for (int column = COLUMN_FLAGS + 1; column < FACT_COUNT; column++) {
        if (values[column] == VALUE_UNKNOWN)
            values[column] = implied[column];
    }
}

void combination_add(Combination *combination, uint32_t flags, const char *packed) {
    int64_t values[PACKED_VALUES] = {flags};
    packed_read(packed, PACKED_VALUES, values);
    int kind = flags & BUILDER_IMPLIED ? IMPLIED : GIVEN;
    if (kind == IMPLIED && combination->has[IMPLIED])
        fill_in(combination->values[IMPLIED], values);
    else
        memcpy(combination->values[kind], values, sizeof values);
    combination->has[kind] = true;
}

uint32_t combination_write(Combination *combination, uint16_t depth, Spool *entries) {
    int64_t *values = combination->values[combination->has[GIVEN] ? GIVEN : IMPLIED];
    if (combination->has[GIVEN] && combination->has[IMPLIED])
        fill_in(values, combination->values[IMPLIED]);
    RunEntry head = {(uint32_t)values[COLUMN_FLAGS] | NODE_COMBINED, depth};
    char packed[PACKED_MAX_SIZE];
    spool_append(entries, &head, sizeof head);
    spool_append(entries, packed, packed_write(packed, values, values[PACKED_DEVICE]));
    return head.flags;
}

typedef struct {
    SpoolReader entries;
    SpoolReader names;
    RunEntry head; // these two are the current entry
    const char *packed;
} EntryStream;

static bool advance(EntryStream *stream, uint64_t *key) {
    uint32_t name;
    if (!spool_next(&stream->names, &name, sizeof name) ||
        !run_next_entry(&stream->entries, &stream->head, &stream->packed))
        return false;
    *key = (uint64_t)(MAX_DEPTH - stream->head.depth) << 32 | name;
    return true;
}

static void advance_top(MergeHeap *heap, EntryStream *streams) {
    uint64_t key = 0;
    bool has_more = advance(&streams[heap->items[0].stream], &key);
    merge_heap_advance(heap, has_more, key);
}

static bool top_is_tied(const MergeHeap *heap) {
    const MergeItem *items = heap->items;
    return (heap->count > 1 && items[1].key == items[0].key) || (heap->count > 2 && items[2].key == items[0].key);
}

// Takes the streams that tie off the heap before any moves on, since an entry's child comes before its equals.
static void write_combined(MergeHeap *heap, EntryStream *streams, uint32_t *tied, Spool *entries) {
    Combination combination = {0};
    size_t count = 0;
    for (uint64_t key = heap->items[0].key; heap->count && heap->items[0].key == key;) {
        const EntryStream *stream = &streams[tied[count++] = heap->items[0].stream];
        combination_add(&combination, stream->head.flags, stream->packed);
        merge_heap_advance(heap, false, 0);
    }
    combination_write(&combination, streams[tied[0]].head.depth, entries);
    for (size_t i = 0; i < count; i++) {
        MergeItem next = {.stream = tied[i]};
        if (advance(&streams[tied[i]], &next.key))
            merge_heap_push(heap, next);
    }
}

// `names` holds the entries' new names, run after run. Stops past MAX_ENTRIES.
static void merge_entries(const SortedRun *runs, size_t count, const Spool *names, const Cancel *cancel,
                          SortedRun *merged) {
    EntryStream *streams = malloc(count * sizeof *streams);
    uint32_t *tied = malloc(count * sizeof *tied);
    MergeHeap heap = {malloc(count * sizeof *heap.items)};
    bool ready = scratch_needs(names->scratch, streams && tied && heap.items);
    uint64_t offset = 0;
    for (uint32_t run = 0; ready && run < count; run++) {
        Spool own = spool_part(names, offset, spool_size(&runs[run].dictionary.ids));
        offset += spool_size(&own);
        streams[run] = (EntryStream){spool_reader(&runs[run].entries, count), spool_reader(&own, 2 * count)};
        merged->has_links |= runs[run].has_links;
        MergeItem first = {.stream = run};
        if (advance(&streams[run], &first.key))
            merge_heap_push(&heap, first);
    }
    for (; heap.count && merged->entry_count <= MAX_ENTRIES && !cancel_requested(cancel); merged->entry_count++) {
        spool_append_u32(&merged->dictionary.ids, (uint32_t)heap.items[0].key);
        if (top_is_tied(&heap)) {
            write_combined(&heap, streams, tied, &merged->entries);
            continue;
        }
        const char *packed = streams[heap.items[0].stream].packed;
        spool_append(&merged->entries, packed - sizeof(RunEntry), sizeof(RunEntry) + packed_size(packed));
        advance_top(&heap, streams);
    }
    for (size_t run = 0; ready && run < count; run++) {
        spool_reader_free(&streams[run].entries);
        spool_reader_free(&streams[run].names);
    }
    free(streams);
    free(tied);
    free(heap.items);
}

Status runs_merge(Scratch *scratch, const SortedRun *runs, size_t count, const Cancel *cancel, SortedRun *merged,
                  Error *error) {
    *merged = (SortedRun){{{scratch}, {scratch}}, {scratch}};
    NameRun *dictionaries = malloc(count * sizeof *dictionaries);
    if (!dictionaries)
        return error_no_memory(error);
    for (size_t run = 0; run < count; run++)
        dictionaries[run] = runs[run].dictionary;
    name_merge(dictionaries, count, false, cancel, &merged->dictionary);
    free(dictionaries);
    Spool names = merged->dictionary.ids;
    merged->dictionary.ids = (Spool){scratch};
    if (!cancel_requested(cancel))
        merge_entries(runs, count, &names, cancel, merged);
    spool_free(&names);
    if (cancel_requested(cancel))
        return error_cancelled(error);
    return merged->entry_count > MAX_ENTRIES ? builder_too_many_entries(error) : scratch_status(scratch, error);
}
