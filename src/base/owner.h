// Users and groups as people read them.
#pragma once

#include "base/error.h"
#include "base/portable.h"

typedef struct {
    char text[257];
} OwnerName;

enum { OWNER_UNKNOWN = -1 };

// The id of a user or a group of this machine, or OWNER_UNKNOWN.
Status owner_find(const char *name, bool is_group, int64_t *id, Error *error);

// The name of a user or a group on this machine, or else its number. An imported list may hold any number.
OwnerName owner_look_up(int64_t id, bool is_group);

enum { OWNER_CACHE_SLOTS = 1024 };

typedef struct {
    int64_t id;
    OwnerName name; // empty while the slot is
} OwnerSlot;

// Spares most look-ups, each of which reads a file or asks a server. Get it from calloc().
typedef struct {
    OwnerSlot slots[2][OWNER_CACHE_SLOTS];
} OwnerCache;

// As owner_look_up(). The text lasts until the next call.
const char *owner_cached(OwnerCache *cache, int64_t id, bool is_group);
