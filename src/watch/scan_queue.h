// Which folders of a mirror are to be read again, and which of their entries. Events do nothing but add to it.
#pragma once

#include "watch/node.h"

// Zero-initialise it.
typedef struct {
    MirrorNode *first[QUEUE_COUNT];
    MirrorNode *last[QUEUE_COUNT];
} ScanQueue;

// An entry that events have named.
typedef struct {
    Text name;
    bool rewritten; // some event was a CHANGE_CONTENTS
    bool departed;  // the last one was a CHANGE_DEPARTURE
} Mark;

// Marks an entry of a folder, or the folder alone if `name` is NULL.
void scan_queue_mark(ScanQueue *scan_queue, MirrorNode *folder, const char *name, MonitorEvent change);

// Has all of a folder read, with QUEUE_URGENT or QUEUE_BACKGROUND.
void scan_queue_scan(ScanQueue *scan_queue, MirrorNode *folder, Queue priority);

// Takes the most pressing folder out of the queues up to `least`, or gives NULL. Its marks and its `scan` stay.
MirrorNode *scan_queue_take(ScanQueue *scan_queue, Queue least);

// Puts a folder into the queue that its marks and its `scan` call for, if any.
void scan_queue_add(ScanQueue *scan_queue, MirrorNode *folder);

// Sets a folder aside until scan_queue_resume().
void scan_queue_defer(ScanQueue *scan_queue, MirrorNode *folder);
void scan_queue_resume(ScanQueue *scan_queue);

// Whether any queue up to `least` holds a folder.
bool scan_queue_has(const ScanQueue *scan_queue, Queue least);

// One of a folder's marks, to free(), or NULL.
Mark *scan_queue_take_mark(MirrorNode *folder);

// Forgets all that was to be done for a folder.
void scan_queue_drop(ScanQueue *scan_queue, MirrorNode *folder);
