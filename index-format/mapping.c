// The SIGBUS handler finds the mapping that was hit, replaces it with zeros and returns, so the read goes on in
// whatever thread made it. The list that it walks only grows, and closed items are used again, so it needs no lock.
#include "index-format/mapping.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

static Mapping *mappings;
static Mapping *unused; // of those
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction earlier_action;

static void on_bus_error(int signal_number, siginfo_t *details, void *context) {
    (void)context;
    int code = errno;
    Mapping *mapping = details->si_code > 0 ? __atomic_load_n(&mappings, __ATOMIC_ACQUIRE) : NULL;
    for (; mapping; mapping = mapping->next) {
        const char *start = __atomic_load_n(&mapping->start, __ATOMIC_ACQUIRE);
        size_t size = __atomic_load_n(&mapping->size, __ATOMIC_RELAXED);
        if (!start || (uintptr_t)details->si_addr - (uintptr_t)start >= size)
            continue;
        __atomic_store_n(&mapping->lost, 1, __ATOMIC_SEQ_CST);
        if (mmap((void *)start, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) ==
            MAP_FAILED)
            break;
        errno = code;
        return;
    }
    sigaction(signal_number, &earlier_action, NULL);
    raise(signal_number);
}

// At every opening, since a library or a test runner may have put its own handler in between.
static void install_handler(void) {
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    struct sigaction replaced;
    pthread_mutex_lock(&lock);
    if (sigaction(SIGBUS, &action, &replaced) == 0 && replaced.sa_sigaction != on_bus_error)
        earlier_action = replaced;
    pthread_mutex_unlock(&lock);
}

static Mapping *take_item(void) {
    pthread_mutex_lock(&lock);
    Mapping *item = unused;
    if (item) {
        unused = item->next_unused;
    } else if ((item = calloc(1, sizeof *item))) {
        item->next = mappings;
        __atomic_store_n(&mappings, item, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
    return item;
}

Mapping *mapping_open(int fd, size_t size) {
    install_handler();
    void *start = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    // FUSE with direct_io allows only private mappings, which are as good for a file that never changes.
    if (start == MAP_FAILED && errno == ENODEV)
        start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (start == MAP_FAILED)
        return NULL;
    Mapping *mapping = take_item();
    if (!mapping) {
        munmap(start, size);
        errno = ENOMEM;
        return NULL;
    }
    // Read-ahead would fetch tens of megabytes for one rare name.
    madvise(start, size, MADV_RANDOM);
    __atomic_store_n(&mapping->lost, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&mapping->size, size, __ATOMIC_RELAXED);
    __atomic_store_n(&mapping->start, start, __ATOMIC_RELEASE);
    return mapping;
}

void mapping_close(Mapping *mapping) {
    if (!mapping)
        return;
    munmap((void *)__atomic_exchange_n(&mapping->start, NULL, __ATOMIC_ACQ_REL), mapping->size);
    pthread_mutex_lock(&lock);
    mapping->next_unused = unused;
    unused = mapping;
    pthread_mutex_unlock(&lock);
}
