// One archive, read member by member with libarchive. Nothing fails here: what goes wrong ends the members early, and
// shows in `flags` and `reason`.
#pragma once

#include <iconv.h>

#include "archive/archive_extension.h"
#include "archive/unpack/channel.h"

// Enough for the largest dictionaries that xz and 7-Zip choose by themselves, with two inner archives held in memory.
#define MEMORY_LIMIT ((uint64_t)2 << 30)

// What all readers of one request share.
typedef struct {
    HelperChannel *channel;
    int fd;
    bool has_charset;
    iconv_t charset; // to UTF-8
} UnpackJob;

typedef struct {
    char text[UNPACK_MAX_REASON + 1];
} Reason;

typedef struct UnpackReader {
    // The archive so far.
    uint32_t flags; // ENTRY_UNREADABLE, ENTRY_PARTIAL and ENTRY_ENCRYPTED
    Reason reason;  // for the first of them
    unsigned level; // 0 for a file
    // The present member.
    Buffer name;   // NUL-terminated
    Buffer target; // of a hard link, else empty
    EntryFacts facts;
    Reason data_failure; // empty unless reader_piece() has ended early
    // Private.
    const UnpackJob *job;
    struct UnpackReader *outer;
    struct archive *archive;
    struct archive_entry *entry;
    bool opened, finished;
    uint64_t headers;
    Buffer input; // a block of the file, or the start or all of an inner archive
    bool seekable;
    int read_failure; // errno
    uint64_t input_at, input_size;
    size_t block_size;
    Text piece;
    uint64_t piece_at, data_at;
    bool data_ended;
    Buffer scratch;
} UnpackReader;

// Opens the job's file, or with `outer` that reader's present member. Close it in any case.
void reader_open(UnpackReader *reader, const UnpackJob *job, UnpackReader *outer);
void reader_close(UnpackReader *reader);

// Goes to the next member that has a name. False at the end.
bool reader_next(UnpackReader *reader);

// Whether the member is a regular file that has its bytes with it, unlike most hard links.
bool reader_has_data(const UnpackReader *reader);

// Whether the member is one to open as an archive, if the limit on nesting allows.
bool reader_is_at_archive(const UnpackReader *reader);

// The next bytes of the member, valid until the next call. Empty at the end. A hole gives at most `longest_hole` zeros.
Text reader_piece(UnpackReader *reader, uint64_t longest_hole);

// Adds a flag, and its reason unless there is a weightier one.
void reader_mark(UnpackReader *reader, uint32_t flag, const char *reason);

Reason reason_of(const char *text);
