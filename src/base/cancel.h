// A flag by which another thread, or a signal handler, stops long work. Zero-initialise it.
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef struct {
    int requested;
} Cancel;

static inline void cancel_request(Cancel *cancel) {
    __atomic_store_n(&cancel->requested, 1, __ATOMIC_RELAXED);
}

static inline void cancel_reset(Cancel *cancel) {
    __atomic_store_n(&cancel->requested, 0, __ATOMIC_RELAXED);
}

// NULL is never cancelled.
static inline bool cancel_requested(const Cancel *cancel) {
    return cancel && __atomic_load_n(&cancel->requested, __ATOMIC_RELAXED);
}

static inline Status cancel_status(const Cancel *cancel, Error *error) {
    return cancel_requested(cancel) ? error_cancelled(error) : STATUS_OK;
}
