// Brings a root's stored text up to date with its snapshot and its overlay.
#pragma once

#include "base/cancel.h"
#include "base/pool.h"

// A file that has changed within this time may change again and keep its time, which counts whole seconds.
enum { TEXT_RECENT_MS = 2000 };

typedef struct {
    uint64_t files;     // that had to be looked at
    uint64_t done;      // of those
    uint64_t extracted; // of those: really read
    uint64_t problems;  // files, new or old, with some text missing
    uint64_t waiting;   // files that changed so lately that another update should follow
    uint64_t written;   // bytes
    uint64_t size;      // of all the root's text on the disk
    bool lacks_program; // a problem is one that installing pdftotext solves
} TextProgress;

typedef struct {
    const char *store;
    const char *id;
    Pool *pool;
    const Cancel *cancel; // what was extracted by then is kept; may be NULL
    // A refresh reads every file now, also those whose problem may have gone, and removes all dead text. A watcher
    // leaves a file that has just changed for later, and rewrites a segment only when most of it is dead.
    bool is_refresh;
    // Called about ten times a second, from any thread but never from two at once. May be NULL.
    void (*report)(void *context, const TextProgress *progress);
    void *context;
} TextUpdate;

// Waits for any other update of the root. If the root is gone or wants no text, its text is removed.
Status text_update_run(const TextUpdate *update, TextProgress *progress, Error *error);
