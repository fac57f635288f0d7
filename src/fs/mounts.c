#include "fs/mounts.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "base/file.h"

// A type that is not listed is a disk if it has a block device, and else a pseudo file system.
static const struct {
    const char *text;
    const char *types;
} kinds[] = {
    [MOUNT_DISK] = {"another drive", "btrfs bcachefs zfs ubifs jffs2"},
    [MOUNT_PSEUDO] = {"a pseudo file system", "devtmpfs devpts"},
    [MOUNT_MEMORY] = {"a memory file system", "tmpfs ramfs rootfs hugetlbfs"},
    [MOUNT_LAYERED] = {"a container layer or package image", "overlay aufs squashfs erofs composefs ecryptfs"},
    [MOUNT_SNAPSHOT] = {"a file system snapshot", ""},
    [MOUNT_NETWORK] = {"a network file system", "nfs nfs4 cifs smb3 smbfs ncpfs afs coda ceph 9p virtiofs lustre gpfs "
                                                "beegfs panfs pvfs2 wekafs gfs2 ocfs2 vboxsf prl_fs vmhgfs drvfs"},
    [MOUNT_FUSE] = {"a FUSE file system", "fuse fuseblk"},
    [MOUNT_AUTOMATIC] = {"an automounted file system", "autofs"},
};

const char *mount_kind_text(MountKind kind) {
    return kinds[kind].text;
}

static bool has_word(const char *words, Text word, char separator) {
    for (const char *end; *words; words = *end ? end + 1 : end) {
        end = strchrnul(words, separator);
        if (text_equal((Text){words, (size_t)(end - words)}, word))
            return true;
    }
    return false;
}

// Where snapper, Timeshift and ZFS keep theirs.
static bool is_named_as_snapshot(const Mount *mount) {
    static const char *const folders[] = {".snapshots", "@.snapshots", "@snapshots", "timeshift-btrfs"};
    if (strcmp(mount->type, "zfs") == 0)
        return strchr(mount->source, '@') != NULL;
    if (strcmp(mount->type, "btrfs") != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (has_word(mount->path, text_of(folders[i]), '/'))
            return true;
        // The system itself may run from a snapshot, after a rollback.
        if (strcmp(mount->path, "/") != 0 && has_word(mount->inside, text_of(folders[i]), '/'))
            return true;
    }
    return false;
}

static MountKind kind_of(const Mount *mount) {
    if (is_named_as_snapshot(mount))
        return MOUNT_SNAPSHOT;
    Text type = {mount->type, strcspn(mount->type, ".")};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        if (has_word(kinds[kind].types, type, ' '))
            return (MountKind)kind;
    }
    return major(mount->device) != 0 ? MOUNT_DISK : MOUNT_PSEUDO;
}

static bool is_octal_escape(const char *at) {
    return at[0] == '\\' && at[1] >= '0' && at[1] <= '3' && at[2] >= '0' && at[2] <= '7' && at[3] >= '0' &&
           at[3] <= '7';
}

// Cuts the next field off `*line` and undoes its escapes. NULL at the end.
static char *next_field(char **line) {
    char *field = strsep(line, " ");
    char *out = field ? strchr(field, '\\') : NULL;
    if (!out)
        return field;
    for (const char *in = out; *in; out++) {
        if (is_octal_escape(in)) {
            *out = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
            in += 4;
        } else {
            *out = *in++;
        }
    }
    *out = '\0';
    return field;
}

static bool parse_line(char *line, Mount *mount) {
    char *id = next_field(&line);
    char *parent = next_field(&line);
    char *device = next_field(&line);
    *mount = (Mount){.inside = next_field(&line)};
    mount->path = next_field(&line);
    const char *flags = next_field(&line);
    for (const char *field = flags; field && strcmp(field, "-") != 0;)
        field = next_field(&line);
    mount->type = next_field(&line);
    mount->source = next_field(&line);
    mount->options = next_field(&line);
    if (!flags || !mount->options || mount->path[0] != '/')
        return false;
    mount->id = (uint32_t)strtoul(id, NULL, 10);
    mount->parent_id = (uint32_t)strtoul(parent, NULL, 10);
    unsigned high = (unsigned)strtoul(device, &device, 10);
    if (*device != ':')
        return false;
    mount->device = makedev(high, (unsigned)strtoul(device + 1, NULL, 10));
    mount->kind = kind_of(mount);
    // An NFS server keeps them whatever its client says.
    mount->no_access_times =
        has_word(flags, text_of("noatime"), ',') && !has_word("nfs nfs4", text_of(mount->type), ' ');
    return true;
}

static Status parse_text(MountTable *table, Error *error) {
    buffer_string(&table->text);
    TRY(buffer_status(&table->text, error));
    size_t capacity = 0;
    for (char *rest = table->text.data; rest;) {
        if (!ARRAY_RESERVE(table->mounts, capacity, table->count + 1))
            return error_no_memory(error);
        table->count += parse_line(strsep(&rest, "\n"), &table->mounts[table->count]);
    }
    for (size_t i = 0; i < table->count; i++) {
        Mount *mount = &table->mounts[i];
        for (size_t k = 0; k < table->count && !mount->parent; k++) {
            if (k != i && table->mounts[k].id == mount->parent_id)
                mount->parent = &table->mounts[k];
        }
    }
    return STATUS_OK;
}

Status mounts_parse(Text mountinfo, MountTable *table, Error *error) {
    mounts_free(table);
    buffer_append_text(&table->text, mountinfo);
    return parse_text(table, error);
}

Status mounts_read(MountTable *table, Error *error) {
    mounts_free(table);
    Status status = file_read("/proc/self/mountinfo", &table->text, error);
    if (status == STATUS_NOT_FOUND || (status != STATUS_OK && error->system == EACCES))
        return STATUS_OK;
    return status == STATUS_OK ? parse_text(table, error) : status;
}

void mounts_free(MountTable *table) {
    free(table->mounts);
    buffer_free(&table->text);
    *table = (MountTable){0};
}

// Goes down the tree of mounts as the kernel would. Of two children on the way, the shallower covers the deeper.
const Mount *mounts_holding(const MountTable *table, const char *path) {
    for (const Mount *holder = NULL;;) {
        const Mount *next = NULL;
        for (size_t i = 0; i < table->count; i++) {
            const Mount *mount = &table->mounts[i];
            if (mount->parent == holder && file_is_within(path, mount->path) &&
                (!next || strlen(mount->path) <= strlen(next->path)))
                next = mount;
        }
        if (!next)
            return holder;
        holder = next;
    }
}

bool mount_may_hang(const Mount *mount) {
    if (mount && mount->kind == MOUNT_AUTOMATIC)
        return true;
    // Nothing could run if the top of the tree were dead.
    for (; mount && strcmp(mount->path, "/") != 0; mount = mount->parent) {
        if (mount->kind == MOUNT_NETWORK || mount->kind == MOUNT_FUSE)
            return true;
    }
    return false;
}

// Appends `path`, which lies within `from`, as it lies within `to`.
static void append_moved(Buffer *out, const char *path, const char *from, const char *to) {
    const char *rest = strcmp(path, from) == 0 ? "" : path + (from[1] ? strlen(from) : 0);
    if (strcmp(to, "/") != 0 || !*rest)
        buffer_append_string(out, to);
    buffer_append_string(out, rest);
}

void mount_append_inside(Buffer *out, const Mount *mount, const char *path) {
    append_moved(out, path, mount->path, mount->inside);
}

bool mounts_append_alias(Buffer *out, const MountTable *table, const char *path, const Mount *other) {
    const Mount *mount = mounts_holding(table, path);
    if (!mount || !other || mount->device != other->device || mount->inside[0] != '/' || other->inside[0] != '/')
        return false;
    Buffer inside = {0};
    size_t start = out->size;
    mount_append_inside(&inside, mount, path);
    bool shows = file_is_within(buffer_string(&inside), other->inside);
    if (shows) {
        append_moved(out, buffer_string(&inside), other->inside, other->path);
        const char *alias = buffer_string(out);
        shows = !out->failed && mounts_holding(table, alias + start) == other;
    }
    out->failed |= inside.failed;
    if (!shows)
        out->size = start;
    buffer_free(&inside);
    return shows && !out->failed;
}

bool mount_is_subvolume(const Mount *mount) {
    const char *option = strstr(mount->options, ",subvol=");
    return option && strcmp(mount->type, "btrfs") == 0 && strcmp(option + strlen(",subvol="), mount->inside) == 0;
}
