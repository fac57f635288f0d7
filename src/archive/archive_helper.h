// One helper process, as the program sees it. One thread at a time uses it.
#pragma once

#include <sys/types.h>

#include "archive/archive_protocol.h"
#include "base/buffer.h"
#include "base/cancel.h"

// Zero-initialise it. The process starts with the first request, and again after it was stopped.
typedef struct {
    pid_t process; // 0 if none runs
    bool extracts; // it is the helper for documents
    int socket;
    Buffer input;
    size_t consumed; // of `input`
    bool busy;       // frames of a request are still to come
    const Cancel *cancel;
    uint32_t max_milliseconds;
    double used_before, last_used; // its processor time, in milliseconds, at the request and at the last look
    double waited;                 // since that time last grew
} Helper;

typedef struct {
    UnpackAction action;
    int fd;                    // the archive, which the caller may close once the request is sent
    const char *charset;       // or NULL
    Text names;                // each NUL-terminated
    uint32_t max_milliseconds; // of processor time for the whole answer; 0 for no limit
    const Cancel *cancel;
} HelperRequest;

typedef struct {
    FrameKind kind;
    Text payload; // not aligned; valid until the next call
} Frame;

// Abandons any answer that is still being read.
Status helper_send(Helper *helper, const HelperRequest *request, Error *error);

// The next frame of the answer. STATUS_BAD_INPUT, with a reason for a note, is the archive's doing: the helper crashed,
// ran out of time or spoke nonsense. After any failure it is stopped.
Status helper_next(Helper *helper, Frame *frame, Error *error);

// Says that the answer's last frame has been read, so that the process can serve another request.
static inline void helper_finish(Helper *helper) {
    helper->busy = false;
}

// Stops the helper for a frame that makes no sense, and returns STATUS_BAD_INPUT.
Status helper_reject(Helper *helper, Error *error);

// Appends a reason from a frame, made short and safe to show.
void helper_append_reason(Buffer *out, Text reason);

// Whether a reason, or a note that holds one, names a cause that another try may not meet.
bool helper_failed_by_chance(const char *reason);

// Ends the process, if one runs, and frees all. The helper stays usable.
void helper_stop(Helper *helper);

// How many threads, of at most `width`, the limit on descriptors allows to each run a helper and read a file.
unsigned helper_slots(unsigned width);
