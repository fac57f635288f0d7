// What the program and its helper say to each other, over a stream socket that is the helper's standard input.
//
// The helper greets, and then serves one request after another. It answers each with frames, of which the last is
// FRAME_DONE. It gets archives as open descriptors, so it never looks up a path. It reads hostile bytes with a large
// library, so the program checks every frame as it would any other input.
//
// A member's name has no empty, `.` or `..` component. That of a member of an inner archive is, in a request, the inner
// archive's name, a slash, and its own; in a listing it is only its own.
#pragma once

#include "index-format/layout.h"

#define UNPACK_PROGRAM "warpfind-unpack"
#define EXTRACT_PROGRAM "warpfind-extract"

#define REASON_NO_MEMBER "the archive has no such member"

// These say more about the moment than about the archive.
#define REASON_NO_MEMORY "it needs more memory than is free, or than the limit of 2 GiB"
#define REASON_READ_FAILED "reading the file failed"
#define REASON_STALLED "stood still for"
#define REASON_KILLED "was killed"

enum {
    UNPACK_VERSION = 2 << 8 | FACT_COUNT, // a new column changes the size of an UnpackMember
    UNPACK_MAX_NESTING = 2,               // levels of archives inside an archive
    UNPACK_MAX_NAME = 16 * 1024,
    UNPACK_MAX_FRAME = 128 * 1024,
    UNPACK_MAX_REASON = 200,
    UNPACK_CHARSET_SIZE = 64,
};

typedef enum {
    // Gets the archive's own name, with no NUL. Gives a FRAME_MEMBER for each member. One with ENTRY_ARCHIVE is
    // followed by its own
    // listing and FRAME_DONE.
    UNPACK_LIST,
    // Gives FRAME_BEGIN, FRAME_DATA... and FRAME_END for each named member that is a regular file, in any order. Where
    // one comes more than once, the last counts. Long holes of sparse members are shortened.
    UNPACK_SEARCH,
    // The same, but holes stay whole, and every name gets an answer: at worst no data, and the reason in FRAME_END.
    UNPACK_GATHER,
    // Gives the one named member exactly, and once. If it cannot, the reason is in FRAME_DONE.
    UNPACK_COPY,
    // The same, but long holes are shortened.
    UNPACK_SCAN,
    // Gives a compressed stream's data as FRAME_DATA. In place of names it gets the bytes that were already read.
    UNPACK_DECOMPRESS,
    // The one action of EXTRACT_PROGRAM. It gets a document and its name, and gives its text as FRAME_DATA. The flags
    // of FRAME_DONE are those of text/document_format.h.
    UNPACK_TEXT,
} UnpackAction;

// It carries the archive's descriptor, and is followed by NUL-terminated names.
typedef struct {
    uint64_t action;
    uint64_t names_size;
    char charset[UNPACK_CHARSET_SIZE]; // NUL-terminated; may be empty
} UnpackRequest;

typedef enum {
    FRAME_HELLO,  // uint32_t: UNPACK_VERSION
    FRAME_MEMBER, // UnpackMember, its name, and for a hard link the name of its target
    FRAME_BEGIN,  // uint32_t[]: which of the request's names the data belong to
    FRAME_DATA,
    FRAME_END,  // empty, or why the data are not whole
    FRAME_DONE, // uint32_t: ENTRY_UNREADABLE, ENTRY_PARTIAL and ENTRY_ENCRYPTED as they apply; then why
    FRAME_KIND_COUNT,
} FrameKind;

typedef struct {
    uint32_t kind;
    uint32_t size; // of what follows
} FrameHeader;

typedef struct {
    EntryFacts facts;
    uint64_t name_size;
} UnpackMember;
