#include "base/owner.h"

#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>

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
