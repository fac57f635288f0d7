// How a part of the file is read decides what every later query pays for it. Pages that are read singly, or on advice,
// are cached singly, and mapping and unmapping those takes longer than searching them. A window that is read by a fault
// under MADV_HUGEPAGE is cached as one huge page, where the file system can, and then costs next to nothing to map.
#include "index-format/fetch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "index-format/state.h"

bool fetch_is_cached(const Snapshot *snapshot, uint64_t offset) {
    unsigned char resident = 1;
    uint64_t page = (uint64_t)getpagesize();
    mincore((void *)(snapshot->map + offset / page * page), 1, &resident);
    return resident & 1;
}

// The kernel reads no more than its read-ahead window for one call, and that may be as small as this.
static void advise(const Snapshot *snapshot, uint64_t offset, uint64_t size) {
    enum { STEP = 128 << 10 };
    uint64_t end = min_u64(offset + size, snapshot->header.file_size);
    for (uint64_t at = offset - offset % (uint64_t)getpagesize(); at < end; at += STEP)
        madvise((void *)(snapshot->map + at), min_u64(STEP, end - at), MADV_WILLNEED);
}

// Single pages in the window would keep a huge one out, so they are dropped first.
static bool read_as_huge_page(const Snapshot *snapshot, uint64_t offset) {
    char *start = (char *)snapshot->map + offset;
    if (madvise(start, FETCH_WINDOW, MADV_HUGEPAGE) != 0)
        return false;
    madvise(start, FETCH_WINDOW, MADV_DONTNEED);
    posix_fadvise(snapshot->state->fd, (off_t)offset, FETCH_WINDOW, POSIX_FADV_DONTNEED);
    (void)*(volatile char *)start;
    return fetch_is_cached(snapshot, offset + FETCH_WINDOW - 1);
}

void fetch_window(const Snapshot *snapshot, uint64_t window) {
    uint64_t offset = window * FETCH_WINDOW;
    uint64_t size = min_u64(FETCH_WINDOW, snapshot->header.file_size - offset);
    uint64_t pages = groups_of(size, (uint64_t)getpagesize());
    unsigned char resident[FETCH_WINDOW_PAGES];
    if (pages > sizeof resident || mincore((void *)(snapshot->map + offset), size, resident) != 0)
        return;
    uint64_t missing = 0;
    for (uint64_t page = 0; page < pages; page++)
        missing += !(resident[page] & 1);
    bool worth_rereading = size == FETCH_WINDOW && missing > pages / 8;
    if (missing && !(worth_rereading && read_as_huge_page(snapshot, offset)))
        advise(snapshot, offset, size);
}

// Neighbouring ranges have their checksums in the same page, which is asked for once.
static void fetch_checksums(const Snapshot *snapshot, uint64_t page, uint64_t count) {
    uint64_t offset = snapshot->header.checksums_offset + (page - 1) * sizeof(uint64_t);
    uint64_t last = (offset + count * sizeof(uint64_t) - 1) / SNAPSHOT_PAGE;
    uint64_t before = __atomic_exchange_n(&snapshot->state->last_fetched, last, __ATOMIC_RELAXED);
    if (before != last || offset / SNAPSHOT_PAGE != last)
        advise(snapshot, offset, count * sizeof(uint64_t));
}

void fetch_range(const Snapshot *snapshot, uint64_t offset, uint64_t size) {
    uint64_t end = offset + size;
    if (size && offset >= SNAPSHOT_PAGE)
        fetch_checksums(snapshot, offset / SNAPSHOT_PAGE, groups_of(size, SNAPSHOT_PAGE));
    for (uint64_t next = 0; offset < end; offset = next) {
        next = min_u64(round_up(offset + 1, FETCH_WINDOW), end);
        if (next - offset >= (uint64_t)FETCH_DENSE_PAGES * SNAPSHOT_PAGE)
            fetch_window(snapshot, offset / FETCH_WINDOW);
        else
            advise(snapshot, offset, next - offset);
    }
}
