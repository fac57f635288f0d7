// A merge of the two sorted dictionaries, in pieces on all cores. They are nearly the same, so it compares whole runs
// of names as bytes, and needs name order only where a run breaks.
#include "compare/diff_names.h"

#include <stdlib.h>

#include "index-format/entry.h"

enum { PIECE_NAMES = 1 << 16, LONGEST_RUN = 64 };

typedef struct {
    const Snapshot *older;
    const Snapshot *newer;
    uint32_t *places;
} NameMapping;

static void map_piece(void *context, size_t piece, unsigned worker) {
    (void)worker;
    const NameMapping *mapping = context;
    uint32_t old_name = (uint32_t)(piece * PIECE_NAMES);
    uint32_t old_end = (uint32_t)min_u64((piece + 1) * PIECE_NAMES, mapping->older->header.names);
    uint32_t new_end = mapping->newer->header.names;
    bool found = false;
    uint32_t new_name = name_search(mapping->newer, name_keyed(mapping->older, old_name), &found);
    while (old_name < old_end && new_name < new_end) {
        uint32_t most = (uint32_t)min_u64(min_u64(old_end - old_name, new_end - new_name), LONGEST_RUN);
        uint32_t same = name_equal_run(mapping->older, old_name, mapping->newer, new_name, most);
        for (uint32_t i = 0; i < same; i++)
            mapping->places[old_name++] = diff_name_place(new_name++);
        if (same > 0)
            continue;
        if (text_compare_names(name_keyed(mapping->older, old_name), name_keyed(mapping->newer, new_name)) > 0)
            new_name++;
        else
            mapping->places[old_name++] = diff_name_place(new_name) - 1;
    }
    while (old_name < old_end)
        mapping->places[old_name++] = diff_name_place(new_end) - 1;
}

Status diff_names_map(const Snapshot *older, const Snapshot *newer, Pool *pool, uint32_t **places, Error *error) {
    NameMapping mapping = {older, newer, malloc(((size_t)older->header.names + 1) * sizeof *mapping.places)};
    *places = mapping.places;
    if (!mapping.places)
        return error_no_memory(error);
    pool_run(pool, groups_of(older->header.names, PIECE_NAMES), map_piece, &mapping);
    return STATUS_OK;
}
