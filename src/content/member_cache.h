// The bytes of a list of paths that are read in order, so that an archive is read once for all its members in the
// list. For one thread.
#pragma once

#include "base/buffer.h"

typedef struct MemberCache MemberCache;

// The paths are as for stream_open_path(), and outlive the cache. It holds at most `budget` bytes at a time.
// Close it after a failure too.
Status member_cache_open(const char *const *paths, size_t count, size_t budget, MemberCache **cache, Error *error);

typedef struct {
    bool is_known; // else the path is no member, or is best read as a stream of its own
    Buffer bytes;
    Buffer failure; // why the bytes are not whole, if they are not
} CachedMember;

// Hands over the path at `index`, which is greater than in the last call. Free the buffers. `charset` may be NULL.
Status member_cache_take(MemberCache *cache, size_t index, const char *charset, CachedMember *member, Error *error);

// Takes NULL.
void member_cache_close(MemberCache *cache);
