// The merge meets each run's names in order, but the runs in turns. A sorter brings each run's new ids together again.
#include "base/name_merge.h"

#include <errno.h>
#include <stdlib.h>

#include "base/name_order.h"
#include "base/sorter.h"

typedef struct {
    SpoolReader reader;
    KeyedName name;
    Buffer key;
} NameStream;

static int compare_streams(void *context, uint32_t a, uint32_t b) {
    const NameStream *streams = context;
    if (text_equal(streams[a].name.name, streams[b].name.name)) // common names are in most runs
        return 0;
    return text_compare_neighbours(streams[a].name, streams[b].name);
}

static bool advance(NameStream *stream, bool is_key) {
    Text name;
    if (!spool_next_string(&stream->reader, &name))
        return false;
    stream->name = is_key ? (KeyedName){name, name} : text_keyed(name, &stream->key);
    return scratch_needs(stream->reader.spool.scratch, !stream->key.failed);
}

// Gives `new_ids` a pair of a run and an id for each name of each run.
static void merge_names(const NameRun *runs, size_t count, bool are_keys, const Cancel *cancel, NameRun *merged,
                        Sorter *new_ids) {
    Scratch *scratch = merged->names.scratch;
    NameStream *streams = calloc(count + 1, sizeof *streams);
    MergeHeap heap = {malloc((count + 1) * sizeof *heap.items), 0, compare_streams, streams};
    Buffer last = {0};
    bool ready = scratch_needs(scratch, streams && heap.items);
    for (uint32_t run = 0; ready && run < count; run++) {
        streams[run].reader = spool_reader(&runs[run].names, count);
        if (advance(&streams[run], are_keys))
            merge_heap_push(&heap, (MergeItem){0, run});
    }
    while (heap.count && !cancel_requested(cancel)) {
        uint32_t run = heap.items[0].stream;
        Text name = streams[run].name.name;
        if (!merged->name_count || !text_equal(name, buffer_text(&last))) {
            spool_append(&merged->names, name.data, name.size + 1);
            merged->name_count++;
            last.size = 0;
            buffer_append_text(&last, name);
        }
        sorter_add_pair(new_ids, run, merged->name_count - 1);
        merge_heap_advance(&heap, advance(&streams[run], are_keys), 0);
    }
    scratch_needs(scratch, !last.failed);
    for (size_t run = 0; ready && run < count; run++) {
        spool_reader_free(&streams[run].reader);
        buffer_free(&streams[run].key);
    }
    buffer_free(&last);
    free(streams);
    free(heap.items);
}

static void renumber(const NameRun *run, Sorter *new_ids, Spool *out) {
    uint32_t *map = calloc(run->name_count + (size_t)1, sizeof *map);
    SpoolReader reader = spool_reader(&run->ids, 1);
    if (scratch_needs(out->scratch, map)) {
        uint64_t pair[SORTER_MAX_WORDS];
        for (uint32_t id = 0; id < run->name_count && sorter_next(new_ids, pair); id++)
            map[id] = (uint32_t)pair[0];
        for (uint32_t id; spool_next(&reader, &id, sizeof id);) {
            if (id < run->name_count)
                spool_append_u32(out, map[id]);
            else
                scratch_fail(out->scratch, EBADMSG, "read from");
        }
    }
    spool_reader_free(&reader);
    free(map);
}

void name_merge(const NameRun *runs, size_t count, bool are_keys, const Cancel *cancel, NameRun *merged) {
    Sorter new_ids = sorter_start(merged->names.scratch, 1, 0);
    merge_names(runs, count, are_keys, cancel, merged, &new_ids);
    sorter_sort(&new_ids);
    for (size_t run = 0; run < count && !cancel_requested(cancel); run++)
        renumber(&runs[run], &new_ids, &merged->ids);
    sorter_free(&new_ids);
}
