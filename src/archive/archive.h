// Lists archives into a builder, as members beneath their files. libarchive runs in helper processes with limits on
// time and memory, so a crash or a bomb costs one listing. Archives are first only queued, and then listed on all
// cores, because many of them tend to share one folder, which one worker of a walk owns.
#pragma once

#include "walk/walker.h"

// The kind of the note on an archive that is listed in part or not at all, or is encrypted.
#define NOTE_ARCHIVE "archive"

// The key of a snapshot's metadata that holds `charset`. Reading members needs it, so an overlay repeats it.
#define ARCHIVE_CHARSET_KEY "archive-charset"

enum { ARCHIVE_MAX_MEMBERS = 1000000, ARCHIVE_MAX_SECONDS = 60 };

typedef struct {
    const char *charset;               // of names that are not UTF-8; NULL keeps their bytes
    const struct ExcludeSet *excludes; // or NULL; the same as `previous` was made with
    // The root's last snapshot, or NULL. It lends the listings of unchanged archives, unless they are damaged or were
    // made with another charset or Unicode version.
    const Snapshot *previous;
    const Cancel *cancel;
    uint32_t max_members;      // 0 for ARCHIVE_MAX_MEMBERS
    uint32_t max_milliseconds; // 0 for ARCHIVE_MAX_SECONDS
    // Optional. Called by archive_lister_run() at most ten times a second, by one thread at a time.
    void (*report)(void *context, uint64_t archives_done, uint64_t archives, uint64_t members);
    void *report_context;
    // Optional. Called by archive_lister_run() when the builder is full, to do builder_spill() with these nodes.
    Status (*spill)(void *context, uint32_t *nodes, size_t count, Error *error);
    void *spill_context;
} ArchiveOptions;

typedef struct ArchiveLister ArchiveLister;

// Whether a file's name has the extension of an archive.
bool archive_has_extension(Text name);

// STATUS_BAD_INPUT if iconv does not know the charset.
Status archive_check_charset(const char *charset, Error *error);

// Starts no process. What the options point to outlives the lister.
Status archive_lister_open(const ArchiveOptions *options, ArchiveLister **lister, Error *error);

// Takes NULL.
void archive_lister_close(ArchiveLister *lister);

// Queues the regular file at the absolute `path`, which the builder has as `node`. From any thread.
Status archive_lister_add(ArchiveLister *lister, uint32_t node, Text path, Error *error);

// For WalkRules.hook: queues each archive that a walk meets.
WalkHook archive_lister_hook(ArchiveLister *lister);

// Lists what is queued and empties the queue, before builder_finish() and while nothing else uses the builder. A bad
// archive gets flags and a note, and is no failure; a helper that cannot be started is one. `members`, which may be
// NULL, gets the number of entries added.
Status archive_lister_run(ArchiveLister *lister, Builder *builder, Pool *pool, uint64_t *members, Error *error);
