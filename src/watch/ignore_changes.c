#include "watch/ignore_changes.h"

static bool is_followed(const MirrorNode *node) {
    return node_is_folder(node) && (node->state == FOLDER_WATCHED || node->state == FOLDER_UNWATCHED);
}

void ignore_changes_note_rules(Mirror *mirror, MirrorNode *folder, uint64_t fingerprint) {
    // A folder that has never been read is waiting for that, as are all beneath it.
    bool differ = folder->rules && folder->rules != fingerprint;
    folder->rules = fingerprint;
    if (!differ)
        return;
    if (folder->marked)
        scan_queue_scan(&mirror->scan_queue, folder, QUEUE_URGENT);
    for (MirrorNode *child = folder->first_child; child; child = child->next)
        if (is_followed(child))
            scan_queue_mark(&mirror->scan_queue, child, NULL, CHANGE_FACTS);
}

static bool is_named(const MirrorNode *folder, const char *name) {
    return folder->parent && strcmp(folder->name.data, name) == 0;
}

// The top of the work tree whose rules lie in this entry of its repository, or NULL.
static MirrorNode *work_tree_of(MirrorNode *folder, const char *name) {
    if (is_named(folder, "info") && strcmp(name, "exclude") == 0)
        folder = folder->parent;
    else if (strcmp(name, "config") != 0 && strcmp(name, "info") != 0)
        return NULL;
    return is_named(folder, ".git") ? folder->parent : NULL;
}

void ignore_changes_note_event(Mirror *mirror, MirrorNode *folder, const char *name) {
    MirrorNode *top = work_tree_of(folder, name);
    if (top)
        scan_queue_mark(&mirror->scan_queue, top, NULL, CHANGE_FACTS);
    // An editor may take the file away and put the same back. This folder then sees no change, but one beneath it may
    // have been read meanwhile.
    for (MirrorNode *node = strcmp(name, ".gitignore") == 0 ? folder : NULL; node;
         node = node_after(node, folder, true))
        if (node != folder && is_followed(node))
            scan_queue_mark(&mirror->scan_queue, node, NULL, CHANGE_FACTS);
}
