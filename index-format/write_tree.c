// Writes what follows from the entries' depths and names: parents, the folder table, and the entries by name.
#include <stddef.h>
#include <stdlib.h>

#include "base/sorter.h"
#include "index-format/pager.h"

// Gives `folders` each entry that has children, and `parents` each entry's. A folder's end is written in when the pass
// leaves it. `open` has room for a folder at each depth.
static void list_folders(Pager *pager, const SnapshotDraft *draft, uint32_t *open, Spool *parents, Spool *folders) {
    SpoolReader depths = spool_reader(&draft->depths, 2);
    SpoolReader names = spool_reader(&draft->entry_names, 2);
    Folder last = {0}; // the entry before, in case it has children
    uint16_t depth;
    uint32_t name;
    for (uint32_t entry = 0; spool_next(&depths, &depth, sizeof depth) && spool_next(&names, &name, sizeof name);
         entry++) {
        if (depth > last.depth) {
            spool_append(folders, &last, sizeof last);
            open[last.depth] = pager->header.folders++;
        }
        for (uint32_t level = depth; level < last.depth; level++)
            spool_patch(folders, open[level] * sizeof last + offsetof(Folder, end), &entry, sizeof entry);
        last = (Folder){entry, draft->entry_count, depth ? open[depth - 1] : NO_ID, name, depth};
        spool_append_u32(parents, last.parent);
        if (depth > pager->header.max_depth)
            pager->header.max_depth = depth;
    }
    spool_reader_free(&depths);
    spool_reader_free(&names);
}

static void write_folders(Pager *pager, const SnapshotDraft *draft) {
    uint32_t *open = calloc(min_u64(draft->entry_count, MAX_DEPTH) + 1, sizeof *open);
    Spool parents = {draft->scratch};
    Spool folders = {draft->scratch};
    if (pager_needs(pager, open))
        list_folders(pager, draft, open, &parents, &folders);
    pager_spooled_section(pager, SECTION_ENTRY_PARENTS, &parents);
    pager_spooled_section(pager, SECTION_FOLDERS, &folders);
    free(open);
}

void write_by_name(Pager *pager, const SnapshotDraft *draft, Spool *first_places) {
    Sorter sorter = sorter_start(draft->scratch, 1, draft->entry_count);
    SpoolReader names = spool_reader(&draft->entry_names, 1);
    for (uint32_t entry = 0, name; spool_next(&names, &name, sizeof name); entry++)
        sorter_add_pair(&sorter, name, entry);
    spool_reader_free(&names);
    sorter_sort(&sorter);
    Spool starts = {draft->scratch};
    uint64_t word = 0; // of `starts`
    uint32_t entries[COLUMN_BLOCK];
    uint32_t place = 0;
    uint32_t next_name = 0;
    pager_begin(pager, SECTION_BY_NAME);
    for (uint64_t pair[SORTER_MAX_WORDS]; pager->status == STATUS_OK && sorter_next(&sorter, pair);) {
        for (; next_name <= pair[0] >> 32; next_name++) {
            word |= UINT64_C(1) << place % 64;
            if (next_name % NAME_BLOCK == 0)
                spool_append_u32(first_places, place);
        }
        entries[place++ % COLUMN_BLOCK] = (uint32_t)pair[0];
        if (place % 64 == 0) {
            spool_append(&starts, &word, sizeof word);
            word = 0;
        }
        if (place % COLUMN_BLOCK == 0)
            pager_append(pager, entries, sizeof entries);
    }
    pager_append(pager, entries, place % COLUMN_BLOCK * sizeof *entries);
    sorter_free(&sorter);
    word |= UINT64_C(1) << place % 64;
    spool_append(&starts, &word, sizeof word);
    spool_append_u32(first_places, place);
    pager_spooled_section(pager, SECTION_NAME_STARTS, &starts);
}

void write_tree(Pager *pager, const SnapshotDraft *draft) {
    if (!pager_is_good(pager))
        return;
    Spool names = spool_part(&draft->entry_names, 0, spool_size(&draft->entry_names));
    pager_spooled_section(pager, SECTION_ENTRY_NAMES, &names);
    write_folders(pager, draft);
}
