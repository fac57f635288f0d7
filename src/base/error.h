// The one error convention: a function that can fail returns a Status and, unless that is STATUS_OK, has filled the
// caller's Error with what failed, on what, and what to do about it.
#pragma once

typedef enum {
    STATUS_OK,
    STATUS_FAILED,      // the system refused
    STATUS_NO_MEMORY,   // an allocation failed
    STATUS_BAD_INPUT,   // a query, option, list or message is wrong, or past a limit
    STATUS_NOT_FOUND,   // no such file, root or snapshot
    STATUS_DAMAGED,     // a snapshot fails its checks
    STATUS_TOO_NEW,     // a snapshot needs a later release
    STATUS_BUSY,        // another process holds the lock
    STATUS_UNAVAILABLE, // the GPU or the server cannot answer, and the CPU engine can
    STATUS_CANCELLED,
} Status;

enum { ERROR_MESSAGE_SIZE = 2048 };

typedef struct {
    Status status;
    int system;                       // errno, or 0
    char message[ERROR_MESSAGE_SIZE]; // no program name and no final newline
} Error;

// Fills `error` and returns `status`. Names in a message go through quoted() in quote.h. The arguments may point into
// the error's present message.
Status error_set(Error *error, Status status, const char *format, ...) __attribute__((format(printf, 3, 4)));

// The same for a failed system call: appends the text of `code`, and takes the status from it.
Status error_system(Error *error, int code, const char *format, ...) __attribute__((format(printf, 3, 4)));

static inline Status error_no_memory(Error *error) {
    error_set(error, STATUS_NO_MEMORY, "out of memory");
    return STATUS_NO_MEMORY;
}

static inline Status error_cancelled(Error *error) {
    error_set(error, STATUS_CANCELLED, "cancelled");
    return STATUS_CANCELLED;
}

// Returns a failure to the caller. For functions that hold nothing to release.
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        Status tried = (call);                                                                                         \
        if (tried != STATUS_OK)                                                                                        \
            return tried;                                                                                              \
    } while (0)

// The linter does not look into variadic functions, so it is told here that these two return a failure.
#ifdef __clang_analyzer__
static inline Status error_failure(Status status) {
    return status == STATUS_OK ? STATUS_FAILED : status;
}
#define error_set(error, status, ...) error_failure((error_set)(error, status, __VA_ARGS__))
#define error_system(error, code, ...) error_failure((error_system)(error, code, __VA_ARGS__))
#endif
