#include "refresh/sharing.h"

#include <errno.h>
#include <sys/random.h>

#include "base/format.h"
#include "base/quote.h"
#include "fs/access.h"
#include "index-format/entry.h"

Status sharing_prepare(RootRecord *record, Error *error) {
    while (record->options.shared && !record->acl_salt)
        if (getrandom(&record->acl_salt, sizeof record->acl_salt, 0) < 0 && errno != EINTR)
            return error_system(error, errno, "cannot share %s", quoted(record->path).text);
    return STATUS_OK;
}

Status sharing_finish(const RootRecord *record, const MountTable *mounts, Builder *builder, SnapshotLabel *label,
                      Error *error) {
    if (!record->options.shared)
        return STATUS_OK;
    Buffer above = {0};
    access_append_above(&above, mounts, record->path);
    Status status = buffer_status(&above, error);
    if (status == STATUS_OK)
        builder_record(builder, RECORD_ABOVE, 0, buffer_text(&above));
    buffer_free(&above);
    label->features |= SNAPSHOT_HAS_ACCESS_RULES;
    return status;
}

void sharing_append_warning(Buffer *out, const Snapshot *snapshot) {
    if (!(snapshot->header.features & SNAPSHOT_HAS_ACCESS_RULES))
        return;
    uint64_t count = 0;
    for (uint32_t folder = 0; folder < snapshot->header.folders; folder++) {
        uint32_t entry = folder_get(snapshot, folder).entry;
        count += column_value(snapshot, COLUMN_ACL, entry) == VALUE_UNKNOWN &&
                 !(entry_flags(snapshot, entry) & ENTRY_MEMBER);
    }
    if (count)
        buffer_printf(
            out, "access to %s %s of %s is not decided by modes and POSIX ACLs, so only the owner and root see inside",
            format_count(count).text, count == 1 ? "folder" : "folders", quoted(snapshot->root).text);
}
