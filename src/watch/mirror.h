// A root as it is now: its snapshot, the base, and a tree of nodes laid over it.
//
// Every folder has a node, to which its events go. Other entries get one when they change; until then they are read
// from the base, beneath the `origin` of their folder. A folder that moves takes its origin along, so a move costs the
// same at any size. A removed folder waits in limbo for a while, since it may turn up again under another name.
//
// A failed allocation sets `failed` and leaves the mirror safe to use, but wrong. See mirror_status().
#pragma once

#include "index-format/entry.h"
#include "watch/scan_queue.h"

typedef struct Mirror {
    Snapshot *base;
    Monitor *monitor;
    MirrorNode *root;
    MirrorNode limbo;       // its children are in the list only
    MirrorNode **by_folder; // the node whose origin has this Folder of the base, or NULL
    ScanQueue scan_queue;
    int64_t *inodes; // of files whose other links may have changed; see links.h
    size_t inode_count;
    size_t inode_capacity;
    uint64_t epoch;      // what changes are stamped with; from 1
    uint64_t fold_epoch; // the first that the fold under way lacks; set it to 0 if that fold fails
    uint64_t unwatched;  // folders in FOLDER_UNWATCHED
    uint64_t unlisted;   // nodes with `wants_listing`
    bool unpublished;    // something has changed; for the user of the mirror to clear
    bool failed;
    Buffer key;
    Buffer records; // that nodes may refer to, and that the base need not have. They stay for later bases
    void *acl_keys; // of those, in a tsearch() tree
    Buffer above;   // a RECORD_ABOVE that replaces the base's, if `has_above`
    bool has_above;
} Mirror;

// What a folder holds under a name.
typedef struct {
    MirrorNode *node; // if there is one, it alone counts
    uint32_t entry;   // of the base, or NO_ID
} Child;

// Free the mirror in any case.
Status mirror_open(Mirror *mirror, const Snapshot *base, Monitor *monitor, Error *error);
void mirror_free(Mirror *mirror);

// Fails after a failed allocation, or once the base has been found damaged. Then nothing may be published.
Status mirror_status(const Mirror *mirror, Error *error);

// Changes to the snapshot of a newer crawl, and keeps the folders that it has, with their subscriptions. What differed
// from the old base goes on the scan queue.
Status mirror_take_crawl(Mirror *mirror, const Snapshot *base, Error *error);

// A snapshot of the mirror as it is now is about to be written, while changes go on.
void mirror_begin_fold(Mirror *mirror);

// Changes to that snapshot. The mirror says the same as before, and nothing is read from the disk.
Status mirror_take_fold(Mirror *mirror, const Snapshot *base, Error *error);

// `name` is NUL-terminated, here and below.
Child mirror_find(Mirror *mirror, const MirrorNode *folder, Text name);

// The node alone, or NULL.
MirrorNode *mirror_find_node(const MirrorNode *folder, Text name);

// Finds an absolute path that is the root or beneath it.
Child mirror_locate(Mirror *mirror, const char *path);

static inline bool child_exists(Child child) {
    return child.node ? !child.node->gone : child.entry != NO_ID;
}

// Of a child that exists, in the form of a node's.
EntryFacts mirror_facts(const Mirror *mirror, Child child);

// The child's node, which is made if need be, as `gone` for one that does not exist. NULL without memory.
MirrorNode *mirror_node(Mirror *mirror, MirrorNode *folder, Text name, Child child);

// Gives a node these facts, brings it into being if it was gone, and corrects the totals above it. A folder keeps its
// own totals. Remove a node first to change it from or to a folder. True if the facts differed.
bool mirror_set(Mirror *mirror, MirrorNode *node, const EntryFacts *facts);

// Counts a node as changed although its facts are the same.
void mirror_touch(Mirror *mirror, MirrorNode *node);

// For a node that has just changed. A NULL reason means no note. `kind` is a constant.
void mirror_note(Mirror *mirror, MirrorNode *node, const char *kind, const char *reason);

void mirror_want_listing(Mirror *mirror, MirrorNode *node, bool wanted);

// Also ends the subscription, unless the state is FOLDER_WATCHED.
void mirror_set_state(Mirror *mirror, MirrorNode *folder, FolderState state);

// Removes all beneath a node.
void mirror_clear(Mirror *mirror, MirrorNode *node);

// Removes a child if it exists. Its node may be freed.
void mirror_remove(Mirror *mirror, MirrorNode *folder, Text name, Child child);

// Moves the folder `moved`, from the tree or from limbo, to a name that is free, in a folder that is not beneath it.
void mirror_move(Mirror *mirror, MirrorNode *moved, MirrorNode *folder, Text name);

// Frees a node and all beneath it, and corrects nothing.
void mirror_discard(Mirror *mirror, MirrorNode *top);

void mirror_empty_limbo(Mirror *mirror);

// Replaces the contents of `path` with the node's. False if it is in limbo.
bool mirror_path(Mirror *mirror, const MirrorNode *node, Buffer *path);

// Keeps the RECORD_ACL that these facts refer to, if they refer to one.
void mirror_record_acl(Mirror *mirror, const EntryFacts *facts, Text acl);

// Takes in what decides access to the folders above a shared root.
void mirror_set_above(Mirror *mirror, Text above);

// Appends the records of an overlay.
void mirror_append_records(Buffer *out, const Mirror *mirror);

// Adds to `inodes`, if these are the facts of one of several links.
void mirror_doubt_links(Mirror *mirror, const EntryFacts *facts);
