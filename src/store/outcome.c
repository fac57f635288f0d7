// The record has a fixed size and is overwritten in place, which still works when the disk is full.
#include "store/outcome.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/quote.h"
#include "store/files.h"

enum { READ_ATTEMPTS = 3 }; // a write may tear a read

typedef struct {
    uint64_t checksum;
    Outcome outcome;
} SealedOutcome;

void outcome_write(const char *store, const char *id, const Outcome *outcome) {
    SealedOutcome sealed = {XXH3_64bits(outcome, sizeof *outcome), *outcome};
    FilePath path = files_root_path(store, id, FILE_OUTCOME);
    int fd = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (fd < 0)
        return;
    bool written = pwrite(fd, &sealed, sizeof sealed, 0) == sizeof sealed;
    struct stat facts;
    if (fstat(fd, &facts) == 0 && facts.st_size != sizeof sealed && !(written && ftruncate(fd, sizeof sealed) == 0))
        unlink(path.text);
    close(fd);
}

void outcome_mark_interrupted(Outcome *outcome) {
    if (outcome->running_since)
        *outcome = (Outcome){OUTCOME_INTERRUPTED, outcome->running_since, VALUE_UNKNOWN};
}

void outcome_begin(const char *store, const char *id) {
    Outcome outcome;
    Error ignored;
    outcome_read(store, id, &outcome, &ignored);
    outcome_mark_interrupted(&outcome);
    outcome.running_since = time(NULL);
    outcome.running_pid = getpid();
    outcome_write(store, id, &outcome);
}

static bool unseal(const Buffer *contents, Outcome *outcome) {
    SealedOutcome sealed;
    if (contents->size != sizeof sealed)
        return false;
    memcpy(&sealed, contents->data, sizeof sealed);
    if (sealed.checksum != XXH3_64bits(&sealed.outcome, sizeof sealed.outcome) ||
        (uint64_t)sealed.outcome.kind > OUTCOME_INTERRUPTED)
        return false;
    *outcome = sealed.outcome;
    outcome->message[sizeof outcome->message - 1] = '\0';
    return true;
}

Status outcome_read(const char *store, const char *id, Outcome *outcome, Error *error) {
    *outcome = (Outcome){0};
    FilePath path = files_root_path(store, id, FILE_OUTCOME);
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        Buffer contents = {0};
        Status status = file_read(path.text, &contents, error);
        bool sound = status == STATUS_OK && unseal(&contents, outcome);
        buffer_free(&contents);
        if (sound || status != STATUS_OK)
            return status;
    }
    return error_set(error, STATUS_DAMAGED,
                     "%s, which only `status` reads, is damaged; delete it, or run `warpfind refresh`",
                     quoted(path.text).text);
}

const char *outcome_word(const Outcome *outcome) {
    static const char *const words[] = {[OUTCOME_DONE] = "done",
                                        [OUTCOME_OFFLINE] = "offline",
                                        [OUTCOME_FAILED] = "failed",
                                        [OUTCOME_INTERRUPTED] = "interrupted"};
    return words[outcome->kind];
}
