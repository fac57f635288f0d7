#include "engine/cpu/readahead.h"

#include <stdlib.h>

#include "engine/cpu/column_filter.h"

enum {
    GAP_PAGES = 4, // reading this many pages that nobody wants costs less than another request
    SAMPLES = 2,   // the first and the last of what is wanted
};

// The wanted pages of one section. Without memory it stays empty.
typedef struct {
    const Snapshot *snapshot;
    Section section;
    IdSet pages;
} Batch;

static Batch batch_start(const Snapshot *snapshot, Section section) {
    Error ignored;
    Batch batch = {snapshot, section, {0}};
    uint64_t pages = snapshot_section_size(snapshot, section) / SNAPSHOT_PAGE + 1;
    idset_make(&batch.pages, (uint32_t)min_u64(pages, MAX_ENTRIES), &ignored);
    return batch;
}

static void batch_add(Batch *batch, SectionExtent extent) {
    uint64_t end = min_u64(groups_of(extent.offset + extent.size, SNAPSHOT_PAGE), batch->pages.limit);
    if (extent.size && extent.offset / SNAPSHOT_PAGE < end)
        idset_add_range(&batch->pages, (IdRange){(uint32_t)(extent.offset / SNAPSHOT_PAGE), (uint32_t)end});
}

// Where a good part of a stretch is wanted, all of it is asked for, which is then one request.
static void fill_dense_stretches(IdSet *pages) {
    enum { STRETCH_WORDS = 8, STRETCH_PAGES = STRETCH_WORDS * 64, DENSE_PAGES = 48 };
    for (uint32_t first = 0; first < pages->limit; first += STRETCH_PAGES)
        if (bits_count_words(pages->words + first / 64, STRETCH_WORDS) >= DENSE_PAGES)
            idset_add_range(pages, (IdRange){first, (uint32_t)min_u64(first + STRETCH_PAGES, pages->limit)});
}

static void batch_send(Batch *batch) {
    fill_dense_stretches(&batch->pages);
    uint32_t limit = batch->pages.limit;
    for (uint32_t first = idset_next(&batch->pages, 0, limit), next = 0; first < limit; first = next) {
        uint32_t end = first + 1;
        while ((next = idset_next(&batch->pages, end, limit)) < limit && next - end <= GAP_PAGES)
            end = next + 1;
        snapshot_prefetch(batch->snapshot, batch->section, (uint64_t)first * SNAPSHOT_PAGE,
                          (uint64_t)(end - first) * SNAPSHOT_PAGE);
    }
    idset_free(&batch->pages);
}

void readahead_ranges(const Snapshot *snapshot, Section section, const uint64_t *offsets, size_t count, uint64_t size) {
    if (!count || snapshot_is_cached(snapshot, section, offsets[count / 2]))
        return;
    for (size_t i = 0; i < count; i++)
        snapshot_prefetch(snapshot, section, offsets[i], size);
}

static bool is_codes(Section section) {
    return section >= SECTION_COLUMNS && (section - SECTION_COLUMNS) % 2;
}

// The section that says where a word's part of another lies, or the section itself.
static Section guide_of(Section section) {
    if (section == SECTION_NAME_BYTES || section == SECTION_NAME_STARTS || section == SECTION_BY_NAME)
        return SECTION_NAME_BLOCKS;
    return is_codes(section) ? section - 1 : section;
}

// What a section has for the 64 ids of a word.
static SectionExtent word_extent(const Snapshot *snapshot, Section section, uint32_t word) {
    uint64_t first = (uint64_t)word * 64;
    if (section == SECTION_NAME_BLOCKS)
        return (SectionExtent){word * sizeof(NameBlock), 2 * sizeof(NameBlock)};
    if (section == SECTION_NAME_BYTES) {
        const NameBlock *pair = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_BLOCKS, NameBlock, word, 2);
        return pair ? (SectionExtent){pair[0].offset, pair[1].offset - pair[0].offset} : (SectionExtent){0};
    }
    if (section == SECTION_NAME_STARTS || section == SECTION_BY_NAME) {
        const NameBlock *pair = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_BLOCKS, NameBlock, word, 2);
        uint64_t bits = section == SECTION_BY_NAME ? 32 : 1; // for each place
        uint64_t start = pair ? pair[0].first_place * bits / 8 : 0;
        return (SectionExtent){start, pair ? pair[1].first_place * bits / 8 + 1 - start : 0};
    }
    if (is_codes(section)) {
        ColumnBlock block = *column_block(snapshot, (section - SECTION_COLUMNS) / 2, word / BLOCK_WORDS);
        return (SectionExtent){(uint64_t)block.position * COLUMN_ALIGNMENT, column_block_size(&block)};
    }
    if (section >= SECTION_COLUMNS)
        return (SectionExtent){word / BLOCK_WORDS * sizeof(ColumnBlock), sizeof(ColumnBlock)};
    return (SectionExtent){first * sizeof(uint32_t), 65 * sizeof(uint32_t)};
}

// The words that lie within the ids that a section is about.
static uint64_t valid_words(const Snapshot *snapshot, Section section, const uint64_t *words, uint32_t tile) {
    bool of_names = section <= SECTION_BY_NAME || section >= column_blocks_section(COLUMN_EXTENSION);
    return (words ? words[tile] : UINT64_MAX) &
           tile_reach(tile, (IdRange){0, of_names ? snapshot->header.names : snapshot->header.entries});
}

static bool words_are_cached(const Snapshot *snapshot, Section section, const uint64_t *words, uint32_t tiles) {
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        for (uint32_t step = 0; step < tiles; step++) {
            uint32_t tile = sample ? tiles - 1 - step : step;
            uint64_t valid = !words || words[tile] ? valid_words(snapshot, section, words, tile) : 0;
            if (!valid)
                continue;
            SectionExtent extent = word_extent(snapshot, section, tile * TILE_WORDS + (uint32_t)__builtin_ctzll(valid));
            if (extent.size && !snapshot_is_cached(snapshot, section, extent.offset))
                return false;
            break;
        }
    }
    return true;
}

void readahead_words(const Snapshot *snapshot, Section section, const uint64_t *words, uint32_t tiles) {
    if (words_are_cached(snapshot, section, words, tiles))
        return;
    Section sections[] = {guide_of(section), section};
    for (size_t i = sections[0] == section; i < COUNT_OF(sections); i++) {
        Batch batch = batch_start(snapshot, sections[i]);
        for (uint32_t tile = 0; tile < tiles; tile++)
            EACH_BIT (word, valid_words(snapshot, section, words, tile))
                batch_add(&batch, word_extent(snapshot, sections[i], tile * TILE_WORDS + (uint32_t)word));
        batch_send(&batch);
    }
}

// Asks for the `size` bytes that a section has for each member of a set.
static void send_members(const Snapshot *snapshot, Section section, const IdSet *set, uint64_t size) {
    Batch batch = batch_start(snapshot, section);
    for (uint32_t id = 0; (id = idset_next(set, id, set->limit)) < set->limit; id++)
        batch_add(&batch, (SectionExtent){id * size, size});
    batch_send(&batch);
}

// Follows the folders up, one level for each round, and gathers their names.
static void gather_folders(const Snapshot *snapshot, IdSet *level, IdSet *names) {
    enum { MAX_ROUNDS = 16 }; // what lies above that is shared by many
    Error ignored;
    for (int round = 0; round < MAX_ROUNDS && idset_count_words(level); round++) {
        IdSet above;
        if (idset_make(&above, level->limit, &ignored) != STATUS_OK)
            return;
        send_members(snapshot, SECTION_FOLDERS, level, sizeof(Folder));
        for (uint32_t id = 0; (id = idset_next(level, id, level->limit)) < level->limit; id++) {
            Folder folder = folder_get(snapshot, id);
            if (folder.name < names->limit)
                idset_add(names, folder.name);
            if (folder.parent < above.limit && !idset_has(level, folder.parent))
                idset_add(&above, folder.parent);
        }
        idset_free(level);
        *level = above;
    }
}

static void gather_names(const Snapshot *snapshot, const uint32_t *entries, uint32_t count, IdSet *folders,
                         IdSet *names) {
    for (Section section = SECTION_ENTRY_NAMES; section <= SECTION_ENTRY_PARENTS; section++) {
        Batch batch = batch_start(snapshot, section);
        for (uint32_t i = 0; i < count; i++)
            batch_add(&batch, (SectionExtent){entries[i] * sizeof *entries, sizeof *entries});
        batch_send(&batch);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t name = entry_name(snapshot, entries[i]);
        uint32_t parent = entry_parent(snapshot, entries[i]);
        if (name < names->limit)
            idset_add(names, name);
        if (parent < folders->limit)
            idset_add(folders, parent);
    }
    gather_folders(snapshot, folders, names);
}

static bool entry_is_cached(const Snapshot *snapshot, uint32_t entry) {
    return snapshot_is_cached(snapshot, SECTION_ENTRY_PARENTS, entry * sizeof entry) &&
           snapshot_is_cached(snapshot, SECTION_ENTRY_NAMES, entry * sizeof entry);
}

void readahead_paths(const Snapshot *snapshot, const uint32_t *entries, uint32_t count) {
    if (count < SAMPLES ||
        (entry_is_cached(snapshot, entries[count / 2]) && entry_is_cached(snapshot, entries[count - 1])))
        return;
    Error ignored;
    IdSet folders = {0};
    IdSet names = {0};
    if (idset_make(&folders, snapshot->header.folders, &ignored) == STATUS_OK &&
        idset_make(&names, snapshot->header.names, &ignored) == STATUS_OK) {
        gather_names(snapshot, entries, count, &folders, &names);
        send_members(snapshot, SECTION_NAME_OFFSETS, &names, sizeof(uint32_t));
        readahead_words(snapshot, SECTION_NAME_BYTES, names.present, names.tiles);
    }
    idset_free(&folders);
    idset_free(&names);
}

void readahead_subtrees(const Snapshot *snapshot, const IdSet *entries, uint32_t count, bool with_paths) {
    if (words_are_cached(snapshot, SECTION_ENTRY_PARENTS, entries->present, entries->tiles))
        return;
    uint32_t *ids = calloc((size_t)count + 1, sizeof *ids);
    uint32_t listed = 0;
    for (uint32_t id = 0; ids && listed < count && (id = idset_next(entries, id, entries->limit)) < entries->limit;
         id++)
        ids[listed++] = id;
    if (with_paths) {
        readahead_paths(snapshot, ids, listed);
    } else {
        send_members(snapshot, SECTION_ENTRY_PARENTS, entries, sizeof *ids);
        Batch batch = batch_start(snapshot, SECTION_FOLDERS);
        for (uint32_t i = 0; i < listed; i++)
            batch_add(&batch,
                      (SectionExtent){entry_parent(snapshot, ids[i] + (ids[i] + 1 < entries->limit)) * sizeof(Folder),
                                      sizeof(Folder)});
        batch_send(&batch);
    }
    free(ids);
}
