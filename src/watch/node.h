// An entry of a mirror; see mirror.h.
#pragma once

#include "base/buffer.h"
#include "index-format/layout.h"
#include "watch/monitor.h"

typedef enum {
    FOLDER_UNSEEN,    // not yet looked at on the disk, or no longer followed
    FOLDER_WATCHED,   // it has a key
    FOLDER_UNWATCHED, // it has none, and is read again from time to time
    FOLDER_CLOSED,    // it is not to be opened, or cannot be
} FolderState;

// The queues of a scan queue, most pressing first.
typedef enum {
    QUEUE_NONE,
    QUEUE_MARKED,     // events have named the folder or entries of it
    QUEUE_URGENT,     // all of it is to be read, because of an event
    QUEUE_BACKGROUND, // all of it is to be read, in case
    QUEUE_DEFERRED,   // it was not where the mirror has it, so its parent comes first
    QUEUE_COUNT,
} Queue;

typedef struct MirrorNode {
    Text name; // NUL-terminated, and its own
    struct Mirror *mirror;
    struct MirrorNode *parent;
    struct MirrorNode *first_child;
    struct MirrorNode *next;
    struct MirrorNode *previous;
    void *children; // the same nodes in a tsearch() tree, by name

    uint32_t slot;   // the base's entry of this name beneath the parent's origin, or NO_ID
    uint32_t origin; // the base's entry whose children it has where no node says otherwise, or NO_ID
    // Without ENTRY_HIDDEN, and with ENTRY_EMPTY only on a folder. A folder's unknown totals are 0.
    EntryFacts facts;
    const char *note_kind;
    char *note_reason;  // if it has changed, and the snapshot is to have a note on it
    uint64_t stamp;     // the mirror's epoch when the entry itself last changed, or 0
    uint64_t placed;    // the same for when it came into being, or lost all its children at once
    bool gone;          // there is no such entry
    bool changed;       // it, or something beneath it, differs from the base
    bool wants_listing; // an archive whose members are still to be read

    // For a folder.
    FolderState state;
    uint64_t device;   // 0 until it is seen
    char *former_path; // where it was when the last fold began, if it has left that place since
    uint64_t rules;    // the clutter_fingerprint() with which it was last read, or 0
    Subscriber subscriber;
    void *marks; // the names that events gave, in a tsearch() tree
    bool marked; // by an event, with or without a name
    bool moved;  // since it was last listed, in a root that excludes by path
    Queue scan;  // how pressing it is to read all of it
    Queue queue; // which it is in
    struct MirrorNode *queue_next;
    struct MirrorNode *queue_previous;
} MirrorNode;

static inline uint32_t facts_flags(const EntryFacts *facts) {
    return (uint32_t)facts->value[COLUMN_FLAGS];
}

// Whether it is a folder on the disk, and not in an archive.
static inline bool facts_are_folder(const EntryFacts *facts) {
    return (facts_flags(facts) & (ENTRY_TYPE_MASK | ENTRY_MEMBER)) == TYPE_DIR;
}

static inline bool node_is_folder(const MirrorNode *node) {
    return !node->gone && facts_are_folder(&node->facts);
}

// The node after `node` in a walk of all beneath `top`, parents first, or NULL. It passes over the children unless
// `descend` is set.
static inline MirrorNode *node_after(const MirrorNode *node, const MirrorNode *top, bool descend) {
    if (descend && node->first_child)
        return node->first_child;
    for (; node && node != top; node = node->parent)
        if (node->next)
            return node->next;
    return NULL;
}

// Orders nodes, marks or any other structs that start with a NUL-terminated name.
static inline int node_compare_names(const void *a, const void *b) {
    return strcmp(((const Text *)a)->data, ((const Text *)b)->data);
}
