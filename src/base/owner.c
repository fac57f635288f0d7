#include "base/owner.h"

#include <errno.h>
#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>

#include "base/buffer.h"

// Sets `id` if the name is known. Gives 0 or an errno.
static int find_once(const char *name, bool is_group, Buffer *scratch, int64_t *id) {
    if (!is_group) {
        struct passwd user;
        struct passwd *found = NULL;
        int problem = getpwnam_r(name, &user, scratch->data, scratch->capacity, &found);
        *id = found ? (int64_t)found->pw_uid : *id;
        return problem;
    }
    struct group group;
    struct group *found = NULL;
    int problem = getgrnam_r(name, &group, scratch->data, scratch->capacity, &found);
    *id = found ? (int64_t)found->gr_gid : *id;
    return problem;
}

Status owner_find(const char *name, bool is_group, int64_t *id, Error *error) {
    Buffer scratch = {0};
    int problem = ERANGE;
    *id = OWNER_UNKNOWN;
    for (size_t size = 1024; problem == ERANGE && buffer_reserve(&scratch, size); size *= 4)
        problem = find_once(name, is_group, &scratch, id);
    buffer_free(&scratch);
    return problem == ERANGE || problem == ENOMEM ? error_no_memory(error) : STATUS_OK;
}

OwnerName owner_look_up(int64_t id, bool is_group) {
    char strings[16384];
    struct passwd user, *found_user = NULL;
    struct group group, *found_group = NULL;
    if (is_group && id == (gid_t)id)
        getgrgid_r((gid_t)id, &group, strings, sizeof strings, &found_group);
    else if (!is_group && id == (uid_t)id)
        getpwuid_r((uid_t)id, &user, strings, sizeof strings, &found_user);
    OwnerName name;
    if (found_user || found_group)
        snprintf(name.text, sizeof name.text, "%s", found_user ? user.pw_name : group.gr_name);
    else
        snprintf(name.text, sizeof name.text, "%" PRId64, id);
    return name;
}

const char *owner_cached(OwnerCache *cache, int64_t id, bool is_group) {
    OwnerSlot *slot = &cache->slots[is_group][(uint64_t)id % OWNER_CACHE_SLOTS];
    if (!slot->name.text[0] || slot->id != id) {
        slot->id = id;
        slot->name = owner_look_up(id, is_group);
    }
    return slot->name.text;
}
