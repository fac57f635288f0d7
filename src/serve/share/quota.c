#include "serve/share/quota.h"

#include <assert.h>
#include <inttypes.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

#include "base/format.h"

enum { TURNS = 2, CANCEL_CHECK_NS = 50000000, NANOSECONDS = 1000000000 };

struct Account {
    Quota *quota;
    Account *next;
    uint32_t user;
    uint64_t connections;
    uint64_t memory;
    sem_t turns;
};

static Status count_connection(Quota *quota, uint32_t user, Account **result, Error *error) {
    Account *account = quota->accounts;
    while (account && account->user != user)
        account = account->next;
    if (account && account->connections >= quota->limits.connections)
        return error_set(error, STATUS_BUSY, "you have %" PRIu64 " connections open, which is its limit for one user",
                         account->connections);
    if (!account) {
        if (!(account = malloc(sizeof *account)))
            return error_no_memory(error);
        *account = (Account){quota, quota->accounts, user};
        sem_init(&account->turns, 0, TURNS);
        quota->accounts = account;
    }
    account->connections++;
    *result = account;
    return STATUS_OK;
}

Status quota_connect(Quota *quota, uint32_t user, Account **account, Error *error) {
    pthread_mutex_lock(&quota->lock);
    Status status = count_connection(quota, user, account, error);
    pthread_mutex_unlock(&quota->lock);
    return status;
}

void quota_disconnect(Account *account) {
    if (!account)
        return;
    Quota *quota = account->quota;
    pthread_mutex_lock(&quota->lock);
    if (--account->connections == 0) {
        assert(account->memory == 0);
        Account **link = &quota->accounts;
        while (*link != account)
            link = &(*link)->next;
        *link = account->next;
        sem_destroy(&account->turns);
        free(account);
    }
    pthread_mutex_unlock(&quota->lock);
}

Status quota_hold(Account *account, uint64_t *held, uint64_t bytes, Error *error) {
    if (!account)
        return STATUS_OK;
    Quota *quota = account->quota;
    pthread_mutex_lock(&quota->lock);
    uint64_t others = account->memory - *held;
    bool fits = bytes <= quota->limits.memory - others;
    if (fits)
        account->memory = others + (*held = bytes);
    pthread_mutex_unlock(&quota->lock);
    if (fits)
        return STATUS_OK;
    return error_set(
        error, STATUS_BUSY,
        "this needs more memory than its limit of %s for one user; narrow the query, or end your other searches",
        format_size((int64_t)quota->limits.memory).text);
}

uint64_t quota_room(Account *account) {
    if (!account)
        return UINT64_MAX;
    pthread_mutex_lock(&account->quota->lock);
    uint64_t room = account->quota->limits.memory - account->memory;
    pthread_mutex_unlock(&account->quota->lock);
    return room;
}

Status quota_begin_turn(Account *account, const Cancel *cancel, Error *error) {
    while (account) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + CANCEL_CHECK_NS) / NANOSECONDS;
        until.tv_nsec = (until.tv_nsec + CANCEL_CHECK_NS) % NANOSECONDS;
        if (sem_timedwait(&account->turns, &until) == 0)
            break;
        TRY(cancel_status(cancel, error));
    }
    return STATUS_OK;
}

void quota_end_turn(Account *account) {
    if (account)
        sem_post(&account->turns);
}
