// Writes what follows from the entries' depths and names: parents, the folder table, and the entries by name.
#include <stdlib.h>

#include "index-format/pager.h"

static void write_folders(Pager *pager, const SnapshotDraft *draft, uint32_t *parents) {
    Folder *folders = NULL;
    size_t capacity = 0;
    uint32_t count = 0;
    uint32_t open = NO_ID;
    for (uint32_t entry = 0; entry < draft->entry_count; entry++) {
        uint32_t depth = draft->depths[entry];
        for (; open != NO_ID && folders[open].depth >= depth; open = folders[open].parent)
            folders[open].end = entry;
        parents[entry] = open;
        if (depth > pager->header.max_depth)
            pager->header.max_depth = depth;
        if (entry + 1 == draft->entry_count || draft->depths[entry + 1] <= depth)
            continue;
        if (!pager_needs(pager, ARRAY_RESERVE(folders, capacity, (size_t)count + 1)))
            break;
        folders[count] = (Folder){entry, draft->entry_count, open, draft->entry_names[entry], depth};
        open = count++;
    }
    pager->header.folders = count;
    pager_section(pager, SECTION_ENTRY_PARENTS, parents, draft->entry_count * sizeof *parents);
    pager_section(pager, SECTION_FOLDERS, folders, count * sizeof *folders);
    free(folders);
}

// A counting sort. Each task reads all entries and takes those of its own range of names, so the tasks share no counter
// and every name's entries stay in order.
typedef struct {
    const SnapshotDraft *draft;
    uint32_t *first; // shifted by two while counting and by one while placing, which leaves it right
    uint32_t *by_name;
    uint32_t names_per_task;
    bool placing;
} NameGrouping;

static void group_task(void *context, size_t task, unsigned worker) {
    (void)worker;
    const NameGrouping *grouping = context;
    const uint32_t *names = grouping->draft->entry_names;
    uint32_t low = (uint32_t)task * grouping->names_per_task;
    uint32_t span = grouping->names_per_task;
    uint32_t *first = grouping->first;
    for (uint32_t entry = 0, count = grouping->draft->entry_count; entry < count; entry++) {
        if (names[entry] - low >= span)
            continue;
        if (grouping->placing)
            grouping->by_name[first[names[entry] + 1]++] = entry;
        else
            first[names[entry] + 2]++;
    }
}

static void write_by_name(Pager *pager, const SnapshotDraft *draft, uint32_t *by_name) {
    // Below this many names a task, the counters fit a core's cache and the extra passes cost more than they save.
    enum { TASK_NAMES = 1 << 17 };
    Pool *pool = pager->output->pool;
    size_t tasks = min_u64(pool_width(pool), draft->name_count / TASK_NAMES + 1);
    NameGrouping grouping = {draft, calloc((size_t)draft->name_count + 2, sizeof(uint32_t)), by_name,
                             (uint32_t)groups_of(draft->name_count, tasks)};
    if (pager_needs(pager, grouping.first)) {
        pool_run(pool, tasks, group_task, &grouping);
        for (uint32_t name = 0; name < draft->name_count; name++)
            grouping.first[name + 2] += grouping.first[name + 1];
        grouping.placing = true;
        pool_run(pool, tasks, group_task, &grouping);
        pager_section(pager, SECTION_NAME_FIRST, grouping.first, (draft->name_count + (size_t)1) * sizeof(uint32_t));
        pager_section(pager, SECTION_BY_NAME, by_name, draft->entry_count * sizeof *by_name);
    }
    free(grouping.first);
}

void write_tree(Pager *pager, const SnapshotDraft *draft) {
    uint32_t *ids = malloc((draft->entry_count + (size_t)1) * sizeof *ids);
    if (pager_needs(pager, ids)) {
        write_by_name(pager, draft, ids);
        pager_section(pager, SECTION_ENTRY_NAMES, draft->entry_names, draft->entry_count * sizeof(uint32_t));
        write_folders(pager, draft, ids);
    }
    free(ids);
}
