// What follows from the whole tree: inherited flags, hard links and folders' totals. It takes one pass over the run,
// and one before that if there are hard links. A folder's totals are known only once the pass has left it, and are then
// written into the place that was kept for them.
#include <assert.h>
#include <stdlib.h>

#include "base/sorter.h"
#include "builder/builder_parts.h"

enum {
    MARK_ENTRIES = 32,
    INHERITED_FLAGS = ENTRY_HIDDEN | ENTRY_MEMBER | ENTRY_WINDOWS | ENTRY_CLUTTER,
    UNLISTED_FLAGS = ENTRY_UNREADABLE | ENTRY_SKIPPED,
};

typedef struct {
    int64_t size;
    int64_t allocated;
    int64_t entries;
} FolderTotals;

typedef struct {
    uint64_t entries; // offsets in the run, and in the totals
    uint64_t totals;
} RunMark;

// An entry that the pass is inside.
typedef struct {
    uint32_t inherited;
    uint32_t flags;
    uint64_t place; // of its totals
    FolderTotals totals;
} OpenEntry;

typedef struct {
    const Derivation *derivation;
    const Cancel *cancel;
    SpoolReader reader;
    OpenEntry *open; // by depth + 1
    bool needs_sizes;
    // The current entry:
    uint32_t flags;
    uint16_t depth;
    bool has_children;
    int64_t values[PACKED_VALUES]; // the sizes if `needs_sizes`, and with NODE_LINKED all
} RunPass;

static bool is_folder(uint32_t flags) {
    return (flags & ENTRY_TYPE_MASK) == TYPE_DIR;
}

// Moves to the next entry, and gives it the flags that follow from its place.
static inline bool pass_next(RunPass *pass) {
    RunEntry entry;
    const char *packed;
    if (cancel_requested(pass->cancel) || !run_next_entry(&pass->reader, &entry, &packed))
        return false;
    if (entry.flags & NODE_LINKED)
        packed_read(packed, PACKED_VALUES, pass->values);
    else if (pass->needs_sizes)
        packed_read(packed, COLUMN_ALLOCATED + 1, pass->values);
    RunEntry next = {0};
    const char *ahead = spool_peek(&pass->reader, sizeof next);
    if (ahead)
        memcpy(&next, ahead, sizeof next);
    pass->depth = entry.depth;
    pass->has_children = next.depth > entry.depth;
    uint32_t flags = entry.flags;
    if (pass->has_children && flags & NODE_COMBINED)
        flags = builder_flags_with_children(flags, next.flags & ENTRY_MEMBER);
    flags |= pass->open[entry.depth].inherited;
    bool is_root = pass->derivation->rooted && entry.depth == 0;
    if (is_root)
        flags &= ~(uint32_t)ENTRY_CLUTTER;
    if (pass->has_children) {
        uint32_t inherited = flags & INHERITED_FLAGS & ~(uint32_t)(is_root ? ENTRY_HIDDEN : 0);
        if (!is_folder(flags) || flags & ENTRY_MEMBER)
            inherited |= ENTRY_MEMBER | (flags & ENTRY_IGNORED);
        pass->open[entry.depth + 1].inherited = inherited;
    } else if (is_folder(flags) && !(flags & (UNLISTED_FLAGS | BUILDER_OCCUPIED))) {
        flags |= ENTRY_EMPTY;
    }
    pass->flags = flags;
    return true;
}

static uint64_t mix(uint64_t hash, int64_t value) {
    return (hash ^ hash >> 32 ^ (uint64_t)value) * 0x9e3779b97f4a7c15;
}

// Gives each hard link as a hash with its entry, then the two words that tell its file from others.
static void list_links(RunPass *pass, Sorter *links) {
    const int64_t *values = pass->values;
    for (uint32_t entry = 0; pass_next(pass); entry++) {
        if ((pass->flags & (NODE_LINKED | ENTRY_MEMBER)) != NODE_LINKED)
            continue;
        uint64_t place = (uint64_t)values[PACKED_DEVICE];
        if (!place)
            place = mix(mix(mix(mix(1, values[COLUMN_SIZE]), values[COLUMN_MODIFIED]), values[COLUMN_CHANGED]),
                        values[COLUMN_CREATED]);
        uint64_t hash = mix(mix(0, (int64_t)place), values[COLUMN_INODE]) >> 32;
        sorter_add(links, (uint64_t[]){hash << 32 | entry, (uint64_t)values[COLUMN_INODE], place});
    }
}

// All links to one file have one hash, and the sort keeps them in path order. Few files share a hash.
static void list_repeats(Sorter *links, Sorter *repeats) {
    Buffer seen = {0};
    uint64_t link[SORTER_MAX_WORDS];
    const size_t identity_size = 2 * sizeof *link;
    for (uint64_t hash = 0; sorter_next(links, link); hash = link[0] >> 32) {
        if (link[0] >> 32 != hash)
            seen.size = 0;
        size_t at = 0;
        while (at < seen.size && memcmp(seen.data + at, link + 1, identity_size) != 0)
            at += identity_size;
        if (at < seen.size)
            sorter_add_pair(repeats, (uint32_t)link[0], 0);
        else
            buffer_append(&seen, link + 1, identity_size);
    }
    scratch_needs(links->runs.scratch, !seen.failed);
    buffer_free(&seen);
}

static void find_repeats(RunPass pass, Sorter *repeats) {
    Sorter links = sorter_start(repeats->runs.scratch, SORTER_MAX_WORDS, 0);
    pass.reader = spool_reader(&pass.derivation->run->entries, 1);
    list_links(&pass, &links);
    spool_reader_free(&pass.reader);
    sorter_sort(&links);
    list_repeats(&links, repeats);
    sorter_free(&links);
    sorter_sort(repeats);
}

static uint32_t next_repeat(Sorter *repeats) {
    uint64_t pair[SORTER_MAX_WORDS];
    return sorter_next(repeats, pair) ? (uint32_t)(pair[0] >> 32) : NO_ID;
}

// A sum that passes over unknown values, and stops at the largest one.
static void add_to_total(int64_t *total, int64_t value) {
    if (value < 0)
        return;
    if (*total == VALUE_UNKNOWN)
        *total = value;
    else if (__builtin_add_overflow(*total, value, total))
        *total = INT64_MAX;
}

// What the current entry adds to the totals, without what is beneath it.
static FolderTotals own_totals(const RunPass *pass) {
    FolderTotals own = {VALUE_UNKNOWN, VALUE_UNKNOWN, VALUE_UNKNOWN};
    if (pass->flags & (ENTRY_MEMBER | ENTRY_REPEAT))
        return own;
    if (!is_folder(pass->flags))
        return (FolderTotals){pass->values[COLUMN_SIZE], pass->values[COLUMN_ALLOCATED], VALUE_UNKNOWN};
    bool is_listed = !(pass->flags & UNLISTED_FLAGS);
    if (is_listed && pass->values[COLUMN_SIZE] != VALUE_UNKNOWN)
        own.size = 0;
    if (is_listed && pass->values[COLUMN_ALLOCATED] != VALUE_UNKNOWN)
        own.allocated = 0;
    if (is_listed || pass->has_children)
        own.entries = 0;
    return own;
}

static inline void close_entry(OpenEntry *entry, Spool *totals) {
    FolderTotals *above = &entry[-1].totals;
    add_to_total(&above->size, entry->totals.size);
    add_to_total(&above->allocated, entry->totals.allocated);
    add_to_total(&above->entries, entry->totals.entries);
    if (!(entry->flags & ENTRY_MEMBER))
        add_to_total(&above->entries, 1);
    if (is_folder(entry->flags))
        spool_patch(totals, entry->place, &entry->totals, sizeof entry->totals);
}

static void add_up(Derivation *derivation, RunPass pass, Sorter *repeats) {
    pass.reader = spool_reader(&derivation->run->entries, 1);
    pass.needs_sizes = true;
    uint32_t repeat = next_repeat(repeats);
    size_t levels = 0;
    uint64_t offset = 0;
    for (uint32_t entry = 0; pass_next(&pass); entry++, offset = spool_position(&pass.reader)) {
        assert(pass.depth <= levels);
        for (; levels > pass.depth; levels--)
            close_entry(&pass.open[levels], &derivation->totals);
        if (entry == repeat) {
            pass.flags |= ENTRY_REPEAT;
            repeat = next_repeat(repeats);
        }
        OpenEntry *open = &pass.open[++levels];
        open->flags = pass.flags;
        open->place = spool_size(&derivation->totals);
        open->totals = own_totals(&pass);
        if (entry % MARK_ENTRIES == 0)
            spool_append(&derivation->marks, &(RunMark){offset, open->place}, sizeof(RunMark));
        if (is_folder(pass.flags))
            spool_append(&derivation->totals, &open->totals, sizeof open->totals);
        spool_append_u32(&derivation->flags, pass.flags & ~(uint32_t)PRIVATE_FLAGS);
        spool_append(&derivation->depths, &pass.depth, sizeof pass.depth);
    }
    for (; levels; levels--)
        close_entry(&pass.open[levels], &derivation->totals);
    spool_append(&derivation->marks, &(RunMark){offset, spool_size(&derivation->totals)}, sizeof(RunMark));
    spool_reader_free(&pass.reader);
}

Status derivation_run(Derivation *derivation, const Cancel *cancel, Error *error) {
    const SortedRun *run = derivation->run;
    Scratch *scratch = run->entries.scratch;
    derivation->flags = derivation->depths = derivation->totals = derivation->marks = (Spool){scratch};
    spool_expect(&derivation->flags, run->entry_count * sizeof(uint32_t));
    spool_expect(&derivation->depths, run->entry_count * sizeof(uint16_t));
    RunPass pass = {derivation, cancel, .open = calloc(min_u64(run->entry_count, MAX_DEPTH) + 2, sizeof *pass.open)};
    if (!pass.open)
        return error_no_memory(error);
    Sorter repeats = sorter_start(scratch, 1, 0);
    if (derivation->adds_sizes && run->has_links)
        find_repeats(pass, &repeats);
    add_up(derivation, pass, &repeats);
    sorter_free(&repeats);
    free(pass.open);
    return cancel_requested(cancel) ? error_cancelled(error) : scratch_status(scratch, error);
}

void derivation_free(Derivation *derivation) {
    spool_free(&derivation->flags);
    spool_free(&derivation->depths);
    spool_free(&derivation->totals);
    spool_free(&derivation->marks);
}

static SpoolReader read_between(const Spool *spool, uint64_t start, uint64_t end) {
    Spool part = spool_part(spool, start, end - start);
    return spool_reader(&part, 1);
}

void derivation_read_facts(void *context, uint32_t first, uint32_t count, EntryFacts *facts) {
    const Derivation *derivation = context;
    uint32_t skipped = first % MARK_ENTRIES;
    RunMark start;
    RunMark end;
    uint32_t flags[COLUMN_BLOCK + MARK_ENTRIES];
    assert(count <= COLUMN_BLOCK);
    spool_read(&derivation->marks, first / MARK_ENTRIES * sizeof start, &start, sizeof start);
    spool_read(&derivation->marks, groups_of(first + count, MARK_ENTRIES) * sizeof end, &end, sizeof end);
    spool_read(&derivation->flags, (first - skipped) * sizeof *flags, flags, (skipped + count) * sizeof *flags);
    SpoolReader entries = read_between(&derivation->run->entries, start.entries, end.entries);
    SpoolReader folders = read_between(&derivation->totals, start.totals, end.totals);
    RunEntry entry;
    const char *packed;
    for (uint32_t i = 0; i < skipped + count && run_next_entry(&entries, &entry, &packed); i++) {
        FolderTotals totals = {.entries = VALUE_UNKNOWN};
        bool has_totals = is_folder(flags[i]) && spool_next(&folders, &totals, sizeof totals);
        if (i < skipped)
            continue;
        int64_t *values = facts[i - skipped].value;
        packed_read(packed, FACT_COUNT, values);
        values[COLUMN_FLAGS] = flags[i];
        if (has_totals && derivation->adds_sizes) {
            values[COLUMN_SIZE] = totals.size;
            values[COLUMN_ALLOCATED] = totals.allocated;
        }
        if (derivation->counts_entries)
            values[COLUMN_ENTRIES] = totals.entries;
    }
    if (!scratch_is_good(derivation->flags.scratch))
        memset(facts, 0, count * sizeof *facts);
    spool_reader_free(&entries);
    spool_reader_free(&folders);
}
