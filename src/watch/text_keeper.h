// Keeps the stored text of all roots up to date, one root at a time, on a thread of its own.
#pragma once

#include "store/view.h"
#include "text/update.h"
#include "watch/job.h"
#include "watch/watching.h"

// Zero-initialise it.
typedef struct {
    struct KeptText *roots;
    size_t count;
    size_t capacity;
    WatchJob job;
    // The running update.
    size_t running; // among `roots`
    char id[ROOT_ID_SIZE];
    TextUpdate update;
    TextProgress progress;
    int64_t began;
} TextKeeper;

// Notes which roots of the store's present view have changed.
Status text_keeper_survey(TextKeeper *keeper, const StoreView *view, Error *error);

// Ends an update that is done, and starts one that is due. Lowers `*next` as follower_step() does.
void text_keeper_step(TextKeeper *keeper, Watching *watching, int64_t *next);

// Stops a running update, which keeps what it has extracted.
void text_keeper_free(TextKeeper *keeper);
