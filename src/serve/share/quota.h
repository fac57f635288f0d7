// What each user may take of a shared server, and has taken. Any number of threads may use it.
#pragma once

#include <pthread.h>

#include "base/cancel.h"
#include "base/portable.h"

typedef struct {
    uint64_t connections;
    uint64_t memory;       // in bytes
    uint64_t milliseconds; // of one request
} UserLimits;

#define USER_LIMITS_DEFAULT ((UserLimits){32, UINT64_C(1) << 30, 10000})

// Set the limits and initialise the lock, and zero the rest. It holds memory only while an account is open.
typedef struct {
    UserLimits limits;
    pthread_mutex_t lock;
    struct Account *accounts;
} Quota;

// One user's. The functions below take NULL for a user with no limits.
typedef struct Account Account;

// Counts a connection. STATUS_BUSY past the limit.
Status quota_connect(Quota *quota, uint32_t user, Account **account, Error *error);
void quota_disconnect(Account *account);

// Changes what something of the user's takes from `*held` to `bytes`. STATUS_BUSY past the limit, which leaves it as it
// was. Taking less never fails, and needs no `error`.
Status quota_hold(Account *account, uint64_t *held, uint64_t bytes, Error *error);

// How much more the user may take.
uint64_t quota_room(Account *account);

// Waits until the user has few enough requests running to start another.
Status quota_begin_turn(Account *account, const Cancel *cancel, Error *error);
void quota_end_turn(Account *account);
