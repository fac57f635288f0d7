// The bytes of chosen members of one archive, in one pass of a helper process. For one thread.
#pragma once

#include "archive/archive_helper.h"
#include "content/source.h"
#include "index-format/path.h"

// Zero-initialise it. It serves one archive after another with the same process.
typedef struct {
    ContentSource source; // the present member
    uint32_t *indexes;    // which of the requested names it has; hard links share their bytes
    size_t index_count;
    size_t index_capacity;
    Buffer reason; // why it, or the archive, could not be read; safe to show
    Helper helper;
    size_t name_count;
    bool inside; // frames of the present member are still to come
    Text unread;
} MemberReader;

// The entry of the file that holds `entry`, or `entry` itself if it is no member.
uint32_t members_archive(const Snapshot *snapshot, uint32_t entry);

// The charset that a snapshot's members were listed with, or NULL.
const char *members_charset(const Snapshot *snapshot);

// Appends the name of a member as a request takes it, with its NUL. `archive_size` is the length of its archive's path.
void members_append_name(Buffer *names, Text path, size_t archive_size);

// How long a search may wait for an archive of `size` bytes: enough for any real one, and not forever for a bomb.
uint32_t members_search_milliseconds(uint64_t size);

// Asks for `name_count` members.
Status members_request(MemberReader *reader, const HelperRequest *request, size_t name_count, Error *error);

// Goes on to the next member that the archive yields. Where one comes again, the last counts. A bad archive is no
// failure here: its members just end.
Status members_next(MemberReader *reader, bool *more, Error *error);

// Leaves the reader usable.
void members_close(MemberReader *reader);
