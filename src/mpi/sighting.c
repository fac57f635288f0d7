// A rank that lacks the mount sees an empty folder or none, and would report every task that it gets as gone.
#include "mpi/sighting.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/quote.h"
#include "walk/walker_entry.h"

// The knock also wakes an automounter.
static Status read_mount(const RootRecord *record, MountTable *mounts, Sighting *sighting, Error *error) {
    TRY(mounts_read(mounts, error));
    if (mount_may_hang(mounts_holding(mounts, record->path))) {
        if (drive_knock(record->path, NULL) == DRIVE_SILENT)
            return error_set(error, STATUS_FAILED, "the mount of %s does not answer", quoted(record->path).text);
        TRY(mounts_read(mounts, error));
    }
    const Mount *mount = mounts_holding(mounts, record->path);
    if (mount) {
        snprintf(sighting->type, sizeof sighting->type, "%s", mount->type);
        sighting->kind = mount->kind;
    }
    sighting->is_known_drive = drive_presence(mounts, record->path, &record->drive) == DRIVE_PRESENT;
    return STATUS_OK;
}

Status sighting_make(const RootRecord *record, Sighting *sighting, Error *error) {
    *sighting = (Sighting){0};
    MountTable mounts = {0};
    Status status = read_mount(record, &mounts, sighting, error);
    mounts_free(&mounts);
    TRY(status);
    Buffer boot = {0};
    file_read("/proc/sys/kernel/random/boot_id", &boot, error);
    snprintf(sighting->boot, sizeof sighting->boot, "%s", buffer_string(&boot));
    buffer_free(&boot);
    WalkEntry entry = {0};
    int fd = file_open_long(record->path, O_RDONLY | O_DIRECTORY);
    int code = fd < 0 ? errno : walker_examine(fd, "", &entry);
    file_close(&fd);
    if (code)
        return error_system(error, code, "cannot read the folder %s", quoted(record->path).text);
    sighting->inode = entry.facts.value[COLUMN_INODE];
    sighting->modified = entry.facts.value[COLUMN_MODIFIED];
    sighting->created = entry.facts.value[COLUMN_CREATED];
    return STATUS_OK;
}

// Hosts may reach one export by different names. A FUSE daemon numbers its inodes for itself.
static bool is_same_folder(const Sighting *own, const Sighting *leader) {
    if (own->kind != leader->kind ||
        (own->created != leader->created && own->created != VALUE_UNKNOWN && leader->created != VALUE_UNKNOWN))
        return false;
    if (own->kind == MOUNT_NETWORK)
        return own->inode == leader->inode && (own->is_known_drive || own->modified == leader->modified);
    return own->is_known_drive && strcmp(own->type, leader->type) == 0 &&
           (own->kind == MOUNT_FUSE || own->inode == leader->inode);
}

Status sighting_check(const RootRecord *record, const Sighting *leader, Error *error) {
    Sighting own;
    TRY(sighting_make(record, &own, error));
    bool is_local = leader->kind != MOUNT_NETWORK && leader->kind != MOUNT_FUSE;
    if (is_local && strcmp(own.boot, leader->boot) != 0)
        return error_set(error, STATUS_FAILED,
                         "%s is on a local disk of rank 0; run all ranks on that machine, or start the job where it "
                         "is a network mount",
                         quoted(record->path).text);
    if (!is_same_folder(&own, leader))
        return error_set(error, STATUS_FAILED,
                         "%s is not the folder that rank 0 sees (it is on %s here, and on %s there); mount it on "
                         "every host",
                         quoted(record->path).text, own.type, leader->type);
    return STATUS_OK;
}
