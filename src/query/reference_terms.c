// Terms that compare each entry with a file on the disk, as find's -samefile and -newer do. A snapshot has no devices
// and no fractions of a second, so a column finds the candidates, and those that it leaves open are looked at.
#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/quote.h"
#include "query/term.h"

// Expands a leading ~, and leaves the last component as it is: a link is compared, and not its target.
static Status append_reference(Buffer *path, const Term *term) {
    Text value = term->value;
    size_t home_size = value.data[0] == '~' ? strcspn(value.data, "/") : 0;
    if (home_size) {
        const char *home = arena_copy(&term->draft->arena, (Text){value.data, home_size});
        TRY(home ? file_append_resolved(path, home, term->error) : error_no_memory(term->error));
    }
    buffer_append(path, value.data + home_size, value.size - home_size);
    return buffer_status(path, term->error);
}

static Status examine_reference(const Term *term, struct stat *facts) {
    Buffer path = {0};
    Status status = append_reference(&path, term);
    if (status == STATUS_OK && lstat(buffer_string(&path), facts) != 0)
        status = term_fail(term, term->value, "%s: cannot look at %s: %s", term->field, quoted_text(term->value).text,
                           strerror(errno));
    buffer_free(&path);
    return status;
}

// The entries that have `value` in the column, and then pass the test of `subject` on the disk.
static DraftNode confirmed(const Term *term, Column column, int64_t value, LeafSubject subject, int64_t detail) {
    DraftNode candidate = draft_range(term->draft, column, value, value);
    DraftLeaf leaf = {LEAF_CONTENT, subject, column, .text = term->value, .low = value, .high = detail};
    return draft_and(term->draft, candidate, draft_leaf(term->draft, &leaf));
}

Status term_read_same_file(const Term *term, DraftNode *node) {
    struct stat facts = {0};
    TRY(examine_reference(term, &facts));
    *node = confirmed(term, COLUMN_INODE, (int64_t)facts.st_ino, SUBJECT_SAME_FILE, (int64_t)facts.st_dev);
    return STATUS_OK;
}

Status term_read_newer(const Term *term, DraftNode *node) {
    struct stat facts = {0};
    TRY(examine_reference(term, &facts));
    struct timespec time = facts.st_mtim;
    DraftNode later =
        time.tv_sec < INT64_MAX ? draft_range(term->draft, COLUMN_MODIFIED, time.tv_sec + 1, INT64_MAX) : NODE_FALSE;
    *node = draft_or(term->draft, later, confirmed(term, COLUMN_MODIFIED, time.tv_sec, SUBJECT_NEWER, time.tv_nsec));
    return STATUS_OK;
}
