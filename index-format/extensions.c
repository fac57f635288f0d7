#include "index-format/extensions.h"

#include <stdlib.h>

enum { EXTENSION_COST = 80 }; // beside its bytes, and with the arrays that sort it

typedef struct {
    uint64_t names; // offsets in `all`
    uint64_t ids;
    uint32_t name_count;
} ExtensionRunEnd;

static bool same_folded(Text folded, Text other) {
    if (folded.size != other.size)
        return false;
    for (size_t i = 0; i < folded.size; i++)
        if ((uint8_t)folded.data[i] != ascii_fold((uint8_t)other.data[i]))
            return false;
    return true;
}

static uint32_t *find_slot(const ExtensionSet *set, Text extension) {
    uint64_t hash = 0;
    for (size_t i = 0; i < extension.size; i++)
        hash = (hash ^ ascii_fold((uint8_t)extension.data[i])) * 0x9e3779b97f4a7c15;
    for (size_t at = hash >> 32;; at++) {
        uint32_t *slot = &set->slots[at & (set->slot_count - 1)];
        if (!*slot || same_folded(set->keys[*slot - 1], extension))
            return slot;
    }
}

static bool grow(ExtensionSet *set) {
    size_t slot_count = set->slot_count ? set->slot_count * 2 : 64;
    Text *keys = realloc(set->keys, slot_count / 2 * sizeof *keys);
    if (!keys)
        return false;
    set->keys = keys;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    for (uint32_t id = 0; id < set->count; id++)
        *find_slot(set, keys[id]) = id + 1;
    return true;
}

// The local id of an extension.
static uint32_t intern(ExtensionSet *set, Text extension) {
    Scratch *scratch = set->local_ids.scratch;
    if (set->count >= set->slot_count / 2 && !scratch_needs(scratch, grow(set)))
        return 0;
    uint32_t *slot = find_slot(set, extension);
    if (!*slot) {
        char *copy = arena_copy(&set->arena, extension);
        if (!scratch_needs(scratch, copy))
            return 0;
        for (size_t i = 0; i < extension.size; i++)
            copy[i] = (char)ascii_fold((uint8_t)copy[i]);
        set->keys[set->count] = (Text){copy, extension.size};
        set->bytes += extension.size + EXTENSION_COST;
        *slot = ++set->count;
    }
    return *slot - 1;
}

ExtensionSet extensions_start(Scratch *scratch) {
    ExtensionSet set = {.local_ids = {scratch}, .all = {{scratch}, {scratch}}};
    intern(&set, text_of("")); // rank 0, even if no name lacks an extension
    return set;
}

static int compare_local_ids(const void *a, const void *b, void *context) {
    const Text *keys = context;
    Text left = keys[*(const uint32_t *)a];
    Text right = keys[*(const uint32_t *)b];
    return text_compare_names((KeyedName){left, left}, (KeyedName){right, right});
}

static void append_run(ExtensionSet *set, uint32_t *order, uint32_t *ranks) {
    for (uint32_t id = 0; id < set->count; id++)
        order[id] = id;
    qsort_r(order, set->count, sizeof *order, compare_local_ids, set->keys);
    for (uint32_t rank = 0; rank < set->count; rank++) {
        ranks[order[rank]] = rank;
        spool_append(&set->all.names, set->keys[order[rank]].data, set->keys[order[rank]].size + 1);
    }
    SpoolReader reader = spool_reader(&set->local_ids, 1);
    for (uint32_t id; spool_next(&reader, &id, sizeof id);)
        spool_append_u32(&set->all.ids, ranks[id]);
    spool_reader_free(&reader);
    ExtensionRunEnd end = {spool_size(&set->all.names), spool_size(&set->all.ids), set->count};
    buffer_append(&set->run_ends, &end, sizeof end);
}

static void end_run(ExtensionSet *set) {
    uint32_t *arrays = malloc((2 * (size_t)set->count + 1) * sizeof *arrays);
    if (scratch_needs(set->local_ids.scratch, arrays))
        append_run(set, arrays, arrays + set->count);
    free(arrays);
    arena_free(&set->arena);
    free(set->keys);
    free(set->slots);
    spool_free(&set->local_ids);
    *set = (ExtensionSet){.local_ids = set->local_ids, .all = set->all, .run_ends = set->run_ends};
}

void extensions_add(ExtensionSet *set, Text key) {
    if (set->bytes > scratch_quarter(set->local_ids.scratch))
        end_run(set);
    spool_append_u32(&set->local_ids, intern(set, text_extension(key)));
}

// Leaves one run in `all`.
static void merge_runs(ExtensionSet *set, const Cancel *cancel) {
    Scratch *scratch = set->local_ids.scratch;
    const ExtensionRunEnd *ends = (const ExtensionRunEnd *)set->run_ends.data;
    size_t count = set->run_ends.size / sizeof *ends;
    if (!scratch_needs(scratch, !set->run_ends.failed) || count == 1)
        return;
    NameRun *runs = malloc(count * sizeof *runs);
    NameRun merged = {{scratch}, {scratch}};
    ExtensionRunEnd start = {0};
    for (size_t i = 0; runs && i < count; start = ends[i++])
        runs[i] = (NameRun){spool_part(&set->all.names, start.names, ends[i].names - start.names),
                            spool_part(&set->all.ids, start.ids, ends[i].ids - start.ids), ends[i].name_count};
    if (scratch_needs(scratch, runs))
        name_merge(runs, count, true, cancel, &merged);
    free(runs);
    spool_free(&set->all.names);
    spool_free(&set->all.ids);
    set->all = merged;
}

static void write_keys(Pager *pager, Spool *keys) {
    Spool offsets = {keys->scratch};
    SpoolReader reader = spool_reader(keys, 1);
    uint64_t offset = 0;
    spool_append(&offsets, &offset, sizeof offset);
    for (Text key; spool_next_string(&reader, &key); pager->header.extensions++) {
        offset += key.size + 1;
        spool_append(&offsets, &offset, sizeof offset);
    }
    spool_reader_free(&reader);
    pager_spooled_section(pager, SECTION_EXTENSION_BYTES, keys);
    pager_spooled_section(pager, SECTION_EXTENSION_OFFSETS, &offsets);
}

static void write_ranks(Pager *pager, Spool *ranks) {
    PackedColumn column = {{ranks->scratch}, {ranks->scratch}};
    Buffer codes = {0};
    uint64_t names = spool_size(ranks) / sizeof(uint32_t);
    for (uint64_t first = 0; first < names && pager_is_good(pager); first += COLUMN_BLOCK) {
        uint32_t count = (uint32_t)min_u64(COLUMN_BLOCK, names - first);
        uint32_t narrow[COLUMN_BLOCK];
        int64_t values[COLUMN_BLOCK];
        spool_read(ranks, first * sizeof *narrow, narrow, count * sizeof *narrow);
        for (uint32_t i = 0; i < count; i++)
            values[i] = narrow[i];
        // It is read at random, by each entry's name, where a table would cost a second look-up.
        ColumnBlock block = pack_block(values, count, false, &codes);
        packed_column_add(&column, &block, 1, &codes);
    }
    buffer_free(&codes);
    spool_free(ranks);
    packed_column_write(pager, COLUMN_EXTENSION, &column);
}

void extensions_write(Pager *pager, ExtensionSet *set) {
    end_run(set);
    merge_runs(set, pager->output->cancel);
    write_keys(pager, &set->all.names);
    write_ranks(pager, &set->all.ids);
    buffer_free(&set->run_ends);
}
