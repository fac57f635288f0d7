#include "fs/access.h"

#include <acl/libacl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/file.h"
#include "index-format/layout.h"

#define POSIX_ACCESS_ACL "system.posix_acl_access"
#define POSIX_DEFAULT_ACL "system.posix_acl_default"

// An ACL is stored without the entries of the owner, the mask and the others, which are the bits of the mode.
typedef enum { GRANT_USER, GRANT_OWNING_GROUP, GRANT_GROUP } GrantKind;

typedef struct {
    uint32_t id;
    uint16_t kind; // GrantKind
    uint16_t rights;
} Grant;

// A folder of a RECORD_ABOVE. Its ACL follows.
typedef struct {
    int64_t user;
    int64_t group;
    int64_t mode;
    int64_t acl_size; // negative if access cannot be worked out
} FolderAbove;

static bool is_in_group(const Caller *caller, int64_t group) {
    size_t low = 0;
    for (size_t high = caller->group_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (caller->groups[middle] < group)
            low = middle + 1;
        else
            high = middle;
    }
    return low < caller->group_count && caller->groups[low] == group;
}

// Named users come before groups in an ACL. A caller in any of its groups does not get the others' rights.
static bool acl_allows(const AccessRule *rule, const Caller *caller, unsigned right) {
    bool mask_allows = rule->mode >> 3 & right;
    bool in_a_group = false;
    for (size_t at = 0; at + sizeof(Grant) <= rule->acl.size; at += sizeof(Grant)) {
        Grant grant;
        memcpy(&grant, rule->acl.data + at, sizeof grant);
        if (grant.kind == GRANT_USER && grant.id == caller->user)
            return mask_allows && grant.rights & right;
        if (grant.kind == GRANT_USER || !is_in_group(caller, grant.kind == GRANT_GROUP ? grant.id : rule->group))
            continue;
        if (grant.rights & right)
            return mask_allows;
        in_a_group = true;
    }
    return !in_a_group && rule->mode & right;
}

bool access_allows(const AccessRule *rule, const Caller *caller, unsigned right) {
    if (caller->user == 0)
        return true;
    if (rule->mode == VALUE_UNKNOWN || rule->user == VALUE_UNKNOWN)
        return false;
    if (rule->user == caller->user)
        return rule->mode >> 6 & right;
    if (!rule->acl.data || rule->group == VALUE_UNKNOWN)
        return false;
    // Unlike the POSIX draft, Linux passes over an ACL whose mask is empty.
    if (rule->acl.size && rule->mode & S_IRWXG)
        return acl_allows(rule, caller, right);
    return rule->mode >> (is_in_group(caller, rule->group) ? 3 : 0) & right;
}

static bool has_word(const char *list, const char *word) {
    for (size_t size; *list; list += size + (list[size] == ',')) {
        size = strcspn(list, ",");
        if (text_equal((Text){list, size}, text_of(word)))
            return true;
    }
    return false;
}

bool access_is_opaque(const Mount *mount) {
    if (!mount)
        return false;
    if (has_word(mount->options, "allow_other"))
        return !has_word(mount->options, "default_permissions");
    return strncmp(mount->type, "fuse", 4) == 0 || has_word("cifs,smb3,smbfs,ncpfs,afs,coda,9p", mount->type);
}

static bool append_grant(Buffer *out, acl_entry_t entry) {
    acl_tag_t tag;
    acl_permset_t set;
    if (acl_get_tag_type(entry, &tag) != 0 || acl_get_permset(entry, &set) != 0)
        return false;
    if (tag != ACL_USER && tag != ACL_GROUP && tag != ACL_GROUP_OBJ)
        return true;
    Grant grant = {.kind = GRANT_OWNING_GROUP};
    grant.rights |= acl_get_perm(set, ACL_READ) == 1 ? ACCESS_READ : 0;
    grant.rights |= acl_get_perm(set, ACL_EXECUTE) == 1 ? ACCESS_ENTER : 0;
    if (tag != ACL_GROUP_OBJ) {
        id_t *id = acl_get_qualifier(entry);
        if (!id)
            return false;
        grant.id = *id;
        grant.kind = tag == ACL_USER ? GRANT_USER : GRANT_GROUP;
        acl_free(id);
    }
    buffer_append(out, &grant, sizeof grant);
    return true;
}

static bool append_grants(Buffer *out, const char *path) {
    acl_t acl = acl_get_file(path, ACL_TYPE_ACCESS);
    if (!acl)
        return false;
    acl_entry_t entry;
    int more = acl_get_entry(acl, ACL_FIRST_ENTRY, &entry);
    while (more == 1 && append_grant(out, entry))
        more = acl_get_entry(acl, ACL_NEXT_ENTRY, &entry);
    acl_free(acl);
    return more == 0 && !out->failed;
}

// NFSv4, ZFS, GPFS and others each have a name of their own for an ACL, all in the system's namespace.
bool access_read_acl(int fd, Buffer *acl) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    acl->size = 0;
    ssize_t size = listxattr(path, NULL, 0);
    if (size > 0)
        size = buffer_reserve(acl, (size_t)size) ? listxattr(path, acl->data, (size_t)size) : -1;
    if (size <= 0)
        return !acl->failed && (size == 0 || errno == ENOTSUP);
    acl->data[size] = '\0';
    bool is_posix = false;
    for (const char *name = acl->data; name < acl->data + size; name += strlen(name) + 1) {
        if (strcmp(name, POSIX_ACCESS_ACL) == 0)
            is_posix = true;
        else if (strncmp(name, "system.", 7) == 0 && strstr(name, "acl") && strcmp(name, POSIX_DEFAULT_ACL) != 0)
            return false;
    }
    return !is_posix || append_grants(acl, path);
}

// A polynomial in the salt, modulo a prime. Two ACLs of n words agree for at most n of the 2^61 salts.
int64_t access_acl_key(Text acl, uint64_t salt) {
    const uint64_t prime = (UINT64_C(1) << 61) - 1;
    uint64_t key = 1;
    for (size_t at = 0; at + sizeof(uint32_t) <= acl.size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, acl.data + at, sizeof word);
        key = (uint64_t)(((__uint128_t)key * (salt % prime) + word) % prime);
    }
    return (int64_t)key + 1;
}

static void append_folder_above(Buffer *out, const MountTable *mounts, const char *path, Buffer *acl) {
    FolderAbove folder = {VALUE_UNKNOWN, VALUE_UNKNOWN, VALUE_UNKNOWN, -1};
    struct stat facts;
    int fd = file_open_long(path, O_PATH | O_DIRECTORY | O_NOFOLLOW);
    if (fd >= 0 && fstat(fd, &facts) == 0) {
        folder = (FolderAbove){facts.st_uid, facts.st_gid, facts.st_mode & 07777, -1};
        if (!access_is_opaque(mounts_holding(mounts, path)) && access_read_acl(fd, acl))
            folder.acl_size = (int64_t)acl->size;
    }
    file_close(&fd);
    buffer_append(out, &folder, sizeof folder);
    if (folder.acl_size > 0)
        buffer_append_text(out, buffer_text(acl));
}

void access_append_above(Buffer *out, const MountTable *mounts, const char *path) {
    Buffer folder = {0};
    Buffer acl = {0};
    for (const char *slash = path; (slash = strchr(slash, '/')) && slash[1]; slash++) {
        folder.size = 0;
        buffer_append(&folder, path, max_u64((size_t)(slash - path), 1));
        append_folder_above(out, mounts, buffer_string(&folder), &acl);
    }
    out->failed |= folder.failed || acl.failed;
    buffer_free(&folder);
    buffer_free(&acl);
}

bool access_allows_above(Text above, const Caller *caller) {
    if (!above.data)
        return caller->user == 0;
    FolderAbove folder;
    while (above.size >= sizeof folder) {
        memcpy(&folder, above.data, sizeof folder);
        size_t size = folder.acl_size > 0 ? (size_t)folder.acl_size : 0;
        Text acl = {folder.acl_size < 0 ? NULL : above.data + sizeof folder, size};
        if (size > above.size - sizeof folder ||
            !access_allows(&(AccessRule){folder.user, folder.group, folder.mode, acl}, caller, ACCESS_ENTER))
            return false;
        above = (Text){above.data + sizeof folder + size, above.size - sizeof folder - size};
    }
    return above.size == 0;
}
