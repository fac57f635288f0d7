// The record holds "TIME WEIGHT PATH" and a NUL for each file, in order. Weights fade with time, so that one number
// says both how often and how lately a file was opened. Browsers take turns through a lock on the record's folder.
#include "query/visits.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"

enum {
    NEW_WEIGHT = 1000,
    HALF_WEIGHT_SECONDS = 7 * 86400,
    LEAST_WEIGHT = 40, // which a single visit reaches after 24 weeks
    MOST_WEIGHT = 1000 * NEW_WEIGHT,
    MOST_BYTES = VISITS_MOST * (PATH_MAX + 64),
};

bool visits_are_wanted(const Config *config) {
    const ConfigSetting *setting = config_find(config, "browse", "history");
    setting = setting ? setting : config_find(config, "defaults", "history");
    bool wanted = true;
    return !setting || (config_flag(config, setting, &wanted, &(Error){0}) == STATUS_OK && wanted);
}

void visits_free(Visits *visits) {
    while (visits->count)
        free(visits->files[--visits->count].path);
}

static char *locate_record(void) {
    Buffer path = {0};
    path.failed |= file_append_xdg(&path, XDG_STATE, "warpfind/opened", &(Error){0}) != STATUS_OK;
    return buffer_take(&path);
}

static void parse_visit(Visits *visits, const char *text) {
    char *rest = NULL;
    Visit visit = {.last = strtoll(text, &rest, 10)};
    visit.weight = strtoll(rest, &rest, 10);
    if (visit.last >= 0 && visit.weight > 0 && visit.weight <= MOST_WEIGHT && strncmp(rest, " /", 2) == 0 &&
        (visit.path = strdup(rest + 1)))
        visits->files[visits->count++] = visit;
}

static void read_record(Visits *visits, const char *file) {
    visits_free(visits);
    int fd = file ? open(file, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    char *bytes = fd >= 0 ? malloc(MOST_BYTES) : NULL;
    ssize_t size = bytes ? read(fd, bytes, MOST_BYTES) : 0;
    for (const char *at = bytes, *end;
         size > 0 && visits->count < VISITS_MOST && (end = memchr(at, 0, (size_t)size));) {
        parse_visit(visits, at);
        size -= end + 1 - at;
        at = end + 1;
    }
    free(bytes);
    file_close(&fd);
}

void visits_load(Visits *visits) {
    char *file = locate_record();
    read_record(visits, file);
    free(file);
}

static double weight_at(const Visit *visit, int64_t now) {
    double age = now > visit->last ? (double)(now - visit->last) : 0;
    return (double)visit->weight * HALF_WEIGHT_SECONDS / (HALF_WEIGHT_SECONDS + age);
}

// An insertion sort, which is stable, and quick on what is nearly in order.
static void sort_visits(Visits *visits, int64_t now) {
    for (size_t i = 1; i < visits->count; i++) {
        Visit moved = visits->files[i];
        size_t place = i;
        for (; place && weight_at(&visits->files[place - 1], now) < weight_at(&moved, now); place--)
            visits->files[place] = visits->files[place - 1];
        visits->files[place] = moved;
    }
}

// A new file takes the place of the one that counts least. It comes before those of equal weight.
static void add_visit(Visits *visits, const char *path, int64_t now) {
    Visit added = {strdup(path), now, NEW_WEIGHT};
    if (!added.path)
        return;
    size_t kept = 0;
    for (Visit *visit = visits->files; visit < visits->files + visits->count; visit++) {
        bool same = strcmp(visit->path, path) == 0;
        if (same)
            added.weight = (int64_t)min_u64(NEW_WEIGHT + (uint64_t)weight_at(visit, now), MOST_WEIGHT);
        if (same || weight_at(visit, now) < LEAST_WEIGHT)
            free(visit->path);
        else
            visits->files[kept++] = *visit;
    }
    visits->count = kept;
    sort_visits(visits, now);
    if (visits->count == VISITS_MOST)
        free(visits->files[--visits->count].path);
    memmove(visits->files + 1, visits->files, visits->count++ * sizeof(Visit));
    visits->files[0] = added;
    sort_visits(visits, now);
}

static void write_record(const Visits *visits, int folder) {
    static const char temporary[] = "opened.new";
    Buffer text = {0};
    for (const Visit *visit = visits->files; visit < visits->files + visits->count; visit++)
        buffer_printf(&text, "%" PRId64 " %" PRId64 " %s%c", visit->last, visit->weight, visit->path, 0);
    unlinkat(folder, temporary, 0);
    int fd = text.failed ? -1 : openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && file_write_all(fd, text.data, text.size, temporary, &(Error){0}) == STATUS_OK)
        renameat(folder, temporary, folder, "opened");
    file_close(&fd);
    buffer_free(&text);
}

// -1 if there is none, or another browser keeps it: a key must not wait for that.
static int lock_folder(char *file) {
    enum { TRIES = 20, PAUSE_MICROSECONDS = 2000 };
    if (!file || file_make_parents(file, &(Error){0}) != STATUS_OK)
        return -1;
    char *slash = strrchr(file, '/');
    *slash = '\0';
    int folder = open(file, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *slash = '/';
    for (int tries = 1; folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; tries++) {
        usleep(PAUSE_MICROSECONDS);
        if (tries == TRIES)
            file_close(&folder);
    }
    return folder;
}

void visits_record(Visits *visits, const char *path, int64_t now) {
    if (path[0] != '/' || strlen(path) >= PATH_MAX)
        return;
    char *file = locate_record();
    int folder = lock_folder(file);
    if (folder >= 0)
        read_record(visits, file);
    add_visit(visits, path, now);
    if (folder >= 0)
        write_record(visits, folder);
    file_close(&folder);
    free(file);
}
