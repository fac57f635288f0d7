// What a mirror of a shared root keeps beside its nodes: the ACLs that it has met, and the folders above the root.
#include <search.h>
#include <stdlib.h>

#include "index-format/record.h"
#include "watch/mirror.h"

static int compare_keys(const void *a, const void *b) {
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

void mirror_record_acl(Mirror *mirror, const EntryFacts *facts, Text acl) {
    int64_t key = facts->value[COLUMN_ACL];
    if (key <= 0 || tfind(&key, &mirror->acl_keys, compare_keys))
        return;
    int64_t *kept = malloc(sizeof *kept);
    if (kept)
        *kept = key;
    if (!kept || !tsearch(kept, &mirror->acl_keys, compare_keys)) {
        free(kept);
        mirror->failed = true;
    }
    writer_add_record(&mirror->records, RECORD_ACL, key, acl);
    mirror->failed |= mirror->records.failed;
}

void mirror_set_above(Mirror *mirror, Text above) {
    Text known = mirror->has_above ? buffer_text(&mirror->above) : snapshot_record(mirror->base, RECORD_ABOVE, 0);
    if (known.data && text_equal(known, above))
        return;
    mirror->above.size = 0;
    buffer_append_text(&mirror->above, above);
    mirror->has_above = true;
    mirror->failed |= mirror->above.failed;
    mirror_touch(mirror, mirror->root);
}

void mirror_append_records(Buffer *out, const Mirror *mirror) {
    buffer_append_text(out, snapshot_all_records(mirror->base));
    buffer_append_text(out, buffer_text(&mirror->records));
    if (mirror->has_above)
        writer_add_record(out, RECORD_ABOVE, 0, buffer_text(&mirror->above));
}
