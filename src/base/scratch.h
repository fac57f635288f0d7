// The memory that one build may take, and the folder for what does not fit. Spools and sorters draw on it.
//
// Failure is sticky: after a failed allocation, read or write they do nothing more, and reads give nothing or zeros.
// So loops need no error paths, but nothing made may be used until scratch_status() has returned STATUS_OK.
#pragma once

#include <errno.h>
#include <pthread.h>

#include "base/buffer.h"

// The least that a user may set. Half of it goes to the program, its threads and its fixed buffers.
enum { SCRATCH_MIN_MEMORY = 32 << 20 };

// Zero means no limit, and no file is ever made.
typedef struct {
    uint64_t memory;    // bytes; 0 for scratch_default_memory()
    const char *folder; // it is made when it is needed; the string must outlive the build
} ScratchLimits;

typedef struct {
    const char *folder; // NULL if everything stays in memory
    uint64_t memory;    // what is left for data
    uint64_t spooled;   // what the spools hold in memory
    bool failed;
    pthread_mutex_t lock;
    Error error; // the first
} Scratch;

// Half of the machine's memory, or of the limit of the process's control group if that is less.
uint64_t scratch_default_memory(void);

// It needs no freeing.
void scratch_start(Scratch *scratch, ScratchLimits limits);

// The spools share a quarter of the memory, and a sorter takes another. The rest is for the step that is running.
static inline uint64_t scratch_quarter(const Scratch *scratch) {
    return scratch->memory / 4;
}

// The size of each buffer, where `count` streams are read or written side by side.
size_t scratch_buffer_size(const Scratch *scratch, size_t count);

// A new file with no name, or -1 after recording the failure.
int scratch_open_file(Scratch *scratch);

// Records the failure of a system call with this errno, from any thread.
void scratch_fail(Scratch *scratch, int code, const char *action);

static inline bool scratch_is_good(const Scratch *scratch) {
    return !__atomic_load_n(&scratch->failed, __ATOMIC_ACQUIRE);
}

// Fails the scratch unless memory was `allocated`, and gives whether work should go on.
static inline bool scratch_needs(Scratch *scratch, bool allocated) {
    if (!allocated)
        scratch_fail(scratch, ENOMEM, "");
    return allocated && scratch_is_good(scratch);
}

Status scratch_status(const Scratch *scratch, Error *error);
