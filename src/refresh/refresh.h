// `index` and `refresh` without the printing. Either may run on any thread.
#pragma once

#include "base/scratch.h"
#include "store/root.h"
#include "text/update.h"

typedef enum {
    ROOT_WRITTEN,
    ROOT_REBUILT, // written in place of a damaged snapshot
    ROOT_OFFLINE, // left as it was
    ROOT_DROPPED, // it was deleted from the drive of the root above it
    ROOT_FAILED,
} RootOutcome;

typedef struct {
    char id[ROOT_ID_SIZE]; // empty if it never became a root
    const char *path;
    RootOutcome outcome;
    const char *message; // a whole line for the user; NULL for ROOT_WRITTEN
    const char *warning; // a line for the user even if they asked for quiet, or NULL
    const char *notice;  // a line about something that they may not have meant, or NULL
    uint64_t entries;
    uint64_t unreadable;
    uint64_t skipped;
    uint64_t size; // of the snapshot
    double milliseconds;
    bool has_text; // its options ask for stored text
    TextProgress text;
} RootReport;

// Zero-initialise it.
typedef struct {
    RootReport *roots;
    size_t count;
    size_t capacity;
    Arena strings;
} RefreshReport;

typedef struct {
    const char *root;
    uint64_t entries;     // found in it so far
    bool writing;         // the crawl is over
    double rate;          // entries a second, while it reads
    int64_t seconds_left; // of the reading, judged by the last crawl; 0 if that is not known
    // Once the snapshot is published and its text is being read: so many files in all, and so far. Else 0.
    uint64_t text_files;
    uint64_t text_done;
} RefreshProgress;

typedef struct {
    const char *store;
    Pool *pool;
    const Cancel *cancel; // may be NULL
    // Called about ten times a second, from any thread but never from two at once. May be NULL.
    void (*progress)(void *context, const RefreshProgress *progress);
    void *context;
    bool names_only;          // the stored text is left as it is
    bool resume;              // goes on from each root's checkpoint, with the options of that
    ScratchLimits limits;     // of all crawls together; without a folder, the store is that
    struct CrawlPeers *peers; // see peers.h; may be NULL
} RefreshOptions;

// Snapshots the roots named by path or id again, or all if `count` is 0. Of a folder inside a root it crawls only that.
// What befalls a single root is in the report, and the others are still done. The call itself fails with STATUS_BUSY,
// STATUS_CANCELLED, STATUS_NOT_FOUND (no such root, or none at all), or when the store cannot be read. Free the report
// in any case.
Status refresh_run(const RefreshOptions *options, const char *const *names, size_t count, RefreshReport *report,
                   Error *error);

// Which RootOptions a run of `index` replaces.
enum {
    GIVEN_EXCLUDES = 1 << 0,
    GIVEN_ARCHIVES = 1 << 1,
    GIVEN_ARCHIVE_CHARSET = 1 << 2,
    GIVEN_ONE_FILE_SYSTEM = 1 << 3,
    GIVEN_KEEP = 1 << 4,
    GIVEN_EXCLUDE_CACHES = 1 << 5,
    GIVEN_SHARED = 1 << 15,
    GIVEN_TEXT = 1 << 6,
    GIVEN_MORE_EXCLUDES = 1 << 7, // they join the remembered ones
    GIVEN_JOBS = 1 << 8,
    GIVEN_MAX_RATE = 1 << 9,
};

typedef struct {
    const char *const *folders; // none means the home folder
    size_t count;
    RootOptions options;
    unsigned given;
    const char *moved_from; // the path or id of a root that the one folder replaces, or NULL
} IndexRequest;

// Makes each folder a root, and each local disk below it. Fails and reports as refresh_run() does.
Status refresh_index(const RefreshOptions *options, const IndexRequest *request, RefreshReport *report, Error *error);

// Whether a root of the store, or one of these folders, is on a FUSE mount.
bool refresh_may_meet_fuse(const char *store, const char *const *folders, size_t count);

// How many roots had this outcome.
size_t refresh_count(const RefreshReport *report, RootOutcome outcome);

void refresh_report_free(RefreshReport *report);
