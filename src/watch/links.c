#include "watch/links.h"

#include <stdlib.h>

#include "index-format/path.h"

enum { SPARE_VISITS = 1024 };

typedef struct {
    Mirror *mirror;
    int64_t *inodes; // ascending
    size_t inode_count;
    MirrorNode **links;
    size_t link_count;
    size_t link_capacity;
    Buffer scratch[2];
} LinkSearch;

static int compare_inodes(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

// The least inode in doubt that is not below `inode`, or INT64_MAX.
static int64_t doubt_from(const LinkSearch *search, int64_t inode) {
    size_t low = 0;
    for (size_t high = search->inode_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (search->inodes[middle] < inode)
            low = middle + 1;
        else
            high = middle;
    }
    return low < search->inode_count ? search->inodes[low] : INT64_MAX;
}

static bool is_doubted(const LinkSearch *search, int64_t inode) {
    return inode != VALUE_UNKNOWN && doubt_from(search, inode) == inode;
}

static void make_node(Mirror *mirror, uint32_t entry) {
    const Snapshot *base = mirror->base;
    uint32_t parent = entry_parent(base, entry);
    MirrorNode *folder = parent < base->header.folders ? mirror->by_folder[parent] : NULL;
    Text name = name_text(base, entry_name(base, entry));
    if (folder && entry_type(base, entry) != TYPE_DIR)
        mirror_node(mirror, folder, name, (Child){mirror_find_node(folder, name), entry});
}

// Gives a node to each entry of the base whose inode is in doubt. Most blocks of the column are passed over whole.
static void make_nodes(const LinkSearch *search) {
    const Snapshot *base = search->mirror->base;
    for (uint32_t first = 0; first < base->header.entries; first += COLUMN_BLOCK) {
        uint32_t count = (uint32_t)min_u64(COLUMN_BLOCK, base->header.entries - first);
        ValueRange range = column_range(base, COLUMN_INODE, (IdRange){first, first + count});
        int64_t least = doubt_from(search, range.minimum);
        if (least > range.maximum)
            continue;
        int64_t inodes[COLUMN_BLOCK];
        column_read(base, COLUMN_INODE, first, count, inodes);
        for (uint32_t i = 0; i < count; i++)
            if (inodes[i] >= least && is_doubted(search, inodes[i]))
                make_node(search->mirror, first + i);
    }
}

static bool find_links(LinkSearch *search) {
    MirrorNode *root = search->mirror->root;
    search->link_count = 0;
    for (MirrorNode *node = root; node; node = node_after(node, root, node_is_folder(node))) {
        if (node->gone || node_is_folder(node) || !is_doubted(search, node->facts.value[COLUMN_INODE]))
            continue;
        if (!ARRAY_RESERVE(search->links, search->link_capacity, search->link_count + 1))
            return false;
        search->links[search->link_count++] = node;
    }
    return true;
}

static int compare_files(const void *left, const void *right) {
    const MirrorNode *a = *(MirrorNode *const *)left;
    const MirrorNode *b = *(MirrorNode *const *)right;
    int order = compare_inodes(&a->facts.value[COLUMN_INODE], &b->facts.value[COLUMN_INODE]);
    return order ? order : compare_u64(a->parent->device, b->parent->device);
}

// Settles the links to one file.
static void mark_repeats(LinkSearch *search, MirrorNode *const *links, size_t count) {
    Mirror *mirror = search->mirror;
    Buffer paths[2] = {{0}}; // the first so far, and the one at hand
    const MirrorNode *first = NULL;
    for (size_t i = 0; i < count; i++) {
        if (links[i]->facts.value[COLUMN_LINKS] <= 1 || !mirror_path(mirror, links[i], &paths[1]))
            continue;
        if (!first || path_compare(buffer_text(&paths[1]), buffer_text(&paths[0]), search->scratch) < 0) {
            Buffer earlier = paths[0];
            paths[0] = paths[1];
            paths[1] = earlier;
            first = links[i];
        }
    }
    for (size_t i = 0; i < count; i++) {
        EntryFacts facts = links[i]->facts;
        facts.value[COLUMN_FLAGS] &= ~(int64_t)ENTRY_REPEAT;
        if (links[i] != first && facts.value[COLUMN_LINKS] > 1)
            facts.value[COLUMN_FLAGS] |= ENTRY_REPEAT;
        mirror_set(mirror, links[i], &facts);
    }
    buffer_free(&paths[0]);
    buffer_free(&paths[1]);
}

static Status settle(LinkSearch *search, Reconciler *reconciler, Error *error) {
    Mirror *mirror = search->mirror;
    make_nodes(search);
    if (!find_links(search))
        return error_no_memory(error);
    for (size_t i = 0; i < search->link_count; i++)
        scan_queue_mark(&mirror->scan_queue, search->links[i]->parent, search->links[i]->name.data, CHANGE_FACTS);
    // A folder that keeps moving could go on for ever. What is left over raises its doubts again when it is read.
    size_t patience = 2 * search->link_count + SPARE_VISITS;
    for (MirrorNode *folder; patience-- && (folder = scan_queue_take(&mirror->scan_queue, QUEUE_MARKED));)
        TRY(reconcile_folder(reconciler, folder, error));

    if (!find_links(search))
        return error_no_memory(error);
    if (search->link_count)
        qsort(search->links, search->link_count, sizeof *search->links, compare_files);
    for (size_t first = 0, end = 0; first < search->link_count; first = end) {
        while (end < search->link_count && compare_files(&search->links[first], &search->links[end]) == 0)
            end++;
        mark_repeats(search, search->links + first, end - first);
    }
    return search->scratch[0].failed || search->scratch[1].failed ? error_no_memory(error) : STATUS_OK;
}

Status links_settle(Reconciler *reconciler, Error *error) {
    Mirror *mirror = reconciler->mirror;
    if (!mirror->inode_count)
        return STATUS_OK;
    LinkSearch search = {mirror, mirror->inodes, mirror->inode_count};
    mirror->inodes = NULL;
    mirror->inode_count = mirror->inode_capacity = 0;
    qsort(search.inodes, search.inode_count, sizeof *search.inodes, compare_inodes);
    Status status = settle(&search, reconciler, error);
    free(search.inodes);
    free(search.links);
    buffer_free(&search.scratch[0]);
    buffer_free(&search.scratch[1]);
    return status;
}
