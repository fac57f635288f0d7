#include "watch/scan_queue.h"

#include <search.h>
#include <stdlib.h>

static void leave_queue(ScanQueue *scan_queue, MirrorNode *folder) {
    if (folder->queue == QUEUE_NONE)
        return;
    MirrorNode *before = folder->queue_previous;
    MirrorNode *after = folder->queue_next;
    *(before ? &before->queue_next : &scan_queue->first[folder->queue]) = after;
    *(after ? &after->queue_previous : &scan_queue->last[folder->queue]) = before;
    folder->queue = QUEUE_NONE;
}

static void join_queue(ScanQueue *scan_queue, MirrorNode *folder, Queue queue) {
    if (folder->queue == queue)
        return;
    leave_queue(scan_queue, folder);
    if (queue == QUEUE_NONE)
        return;
    MirrorNode *before = scan_queue->last[queue];
    folder->queue = queue;
    folder->queue_previous = before;
    folder->queue_next = NULL;
    *(before ? &before->queue_next : &scan_queue->first[queue]) = folder;
    scan_queue->last[queue] = folder;
}

void scan_queue_add(ScanQueue *scan_queue, MirrorNode *folder) {
    join_queue(scan_queue, folder, folder->marked ? QUEUE_MARKED : folder->scan);
}

static Mark *add_mark(MirrorNode *folder, Text name) {
    Mark **found = tfind(&(Mark){name}, &folder->marks, node_compare_names);
    if (found)
        return *found;
    Mark *mark = malloc(sizeof *mark + name.size + 1);
    if (!mark)
        return NULL;
    *mark = (Mark){{memcpy(mark + 1, name.data, name.size + 1), name.size}};
    if (tsearch(mark, &folder->marks, node_compare_names))
        return mark;
    free(mark);
    return NULL;
}

void scan_queue_mark(ScanQueue *scan_queue, MirrorNode *folder, const char *name, MonitorEvent change) {
    Mark *mark = name ? add_mark(folder, text_of(name)) : NULL;
    if (mark) {
        mark->rewritten |= change == CHANGE_CONTENTS;
        mark->departed = change == CHANGE_DEPARTURE;
    } else if (name) {
        folder->scan = QUEUE_URGENT; // which finds the change without memory for its name
    }
    folder->marked = true;
    scan_queue_add(scan_queue, folder);
}

void scan_queue_scan(ScanQueue *scan_queue, MirrorNode *folder, Queue priority) {
    if (folder->scan == QUEUE_NONE || priority < folder->scan)
        folder->scan = priority;
    scan_queue_add(scan_queue, folder);
}

MirrorNode *scan_queue_take(ScanQueue *scan_queue, Queue least) {
    for (Queue queue = QUEUE_MARKED; queue <= least; queue++) {
        MirrorNode *folder = scan_queue->first[queue];
        if (folder) {
            leave_queue(scan_queue, folder);
            return folder;
        }
    }
    return NULL;
}

void scan_queue_defer(ScanQueue *scan_queue, MirrorNode *folder) {
    join_queue(scan_queue, folder, QUEUE_DEFERRED);
}

void scan_queue_resume(ScanQueue *scan_queue) {
    while (scan_queue->first[QUEUE_DEFERRED])
        scan_queue_add(scan_queue, scan_queue->first[QUEUE_DEFERRED]);
}

bool scan_queue_has(const ScanQueue *scan_queue, Queue least) {
    for (Queue queue = QUEUE_MARKED; queue <= least; queue++)
        if (scan_queue->first[queue])
            return true;
    return false;
}

Mark *scan_queue_take_mark(MirrorNode *folder) {
    if (!folder->marks)
        return NULL;
    Mark *mark = *(Mark **)folder->marks;
    tdelete(mark, &folder->marks, node_compare_names);
    return mark;
}

void scan_queue_drop(ScanQueue *scan_queue, MirrorNode *folder) {
    leave_queue(scan_queue, folder);
    tdestroy(folder->marks, free);
    folder->marks = NULL;
    folder->marked = false;
    folder->scan = QUEUE_NONE;
}
