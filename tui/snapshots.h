// The store as it is now, and the engines. It follows new snapshots and drives that come and go, with no timer.
#pragma once

#include <poll.h>

#include "search/searcher.h"
#include "tui/task.h"

typedef struct Snapshots Snapshots;

// Starts reading the store in the background. The options' store is the one to read, and their `notify` is not used.
// With `peers`, that view stands in for the store, and never changes.
Status snapshots_open(Tasks *tasks, const SearcherOptions *options, const StoreView *peers, Snapshots **snapshots,
                      Error *error);

// Drops the tasks. Then, once no task runs, snapshots_close() frees it. Both take NULL.
void snapshots_stop(Snapshots *snapshots);
void snapshots_close(Snapshots *snapshots);

Searcher *snapshots_searcher(const Snapshots *snapshots);

// NULL until the store has been read.
const StoreView *snapshots_view(const Snapshots *snapshots);

// Whether a watcher keeps them current, and whether that has a problem to tell.
bool snapshots_are_live(const Snapshots *snapshots);
bool snapshots_watcher_warns(const Snapshots *snapshots);

// When the root was last brought up to date, in Unix seconds.
static inline int64_t snapshots_crawled(const StoreRoot *root) {
    return (root->overlay ? root->overlay : root->snapshot)->header.crawled;
}

enum { SNAPSHOTS_FDS = 2 };

// Fills in what to poll(), and looks at what that returned.
void snapshots_prepare_poll(const Snapshots *snapshots, struct pollfd fds[SNAPSHOTS_FDS]);
void snapshots_handle_poll(Snapshots *snapshots, const struct pollfd fds[SNAPSHOTS_FDS]);

// Has the store looked at again.
void snapshots_recheck(Snapshots *snapshots);

// Has the server looked for. One that is killed leaves no trace, and one that starts takes a while to load.
void snapshots_recheck_server(Snapshots *snapshots);

typedef struct {
    bool changed;     // there is a new view
    bool current;     // nothing is known that the view lacks
    bool warmed;      // the GPU has the view, if it is going to
    bool moved;       // a server has taken the searches over, or has left them
    char notice[512]; // from the engines, or empty
} SnapshotsNews;

// Collects what the threads have done, and starts what is due. The GPU waits for `may_warm`, so that it does not delay
// the first page. Fails only if the browser cannot go on.
Status snapshots_update(Snapshots *snapshots, bool may_warm, SnapshotsNews *news, Error *error);
