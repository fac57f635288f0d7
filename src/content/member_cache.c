// The first pass over an archive keeps its wanted members as far as the budget goes, and measures the others. Each
// further pass takes the next ones that fit.
#include "content/member_cache.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "content/members.h"
#include "content/stream.h"

enum { CHUNK_SIZE = 128 * 1024 };

typedef struct {
    Text archive;     // the start of the path; empty if that is no member
    size_t next;      // the next item of the same archive, or 0
    bool is_measured; // a pass has looked for it
    uint64_t size;
    CachedMember member;
} CacheItem;

struct MemberCache {
    CacheItem *items;
    size_t count;
    size_t budget, held;
    MemberReader reader;
};

static int compare_items(const void *first, const void *second) {
    const CacheItem *a = *(CacheItem *const *)first, *b = *(CacheItem *const *)second;
    int order = compare_u64(a->archive.size, b->archive.size);
    order = order ? order : memcmp(a->archive.data, b->archive.data, a->archive.size);
    return order ? order : (a > b) - (a < b);
}

static Status link_items(MemberCache *cache, const char *const *paths, Error *error) {
    CacheItem **sorted = (CacheItem **)malloc((cache->count + 1) * sizeof *sorted);
    Status status = sorted ? STATUS_OK : error_no_memory(error);
    for (size_t i = 0; i < cache->count && status == STATUS_OK; i++) {
        size_t size = 0;
        status = stream_split_path(paths[i], &size, error);
        cache->items[i].archive = (Text){paths[i], paths[i][size] ? size : 0};
        sorted[i] = &cache->items[i];
    }
    if (status == STATUS_OK)
        qsort((void *)sorted, cache->count, sizeof *sorted, compare_items);
    for (size_t i = 1; i < cache->count && status == STATUS_OK; i++)
        if (sorted[i]->archive.size && text_equal(sorted[i - 1]->archive, sorted[i]->archive))
            sorted[i - 1]->next = (size_t)(sorted[i] - cache->items);
    free((void *)sorted);
    return status;
}

Status member_cache_open(const char *const *paths, size_t count, size_t budget, MemberCache **cache, Error *error) {
    if (!(*cache = calloc(1, sizeof **cache)))
        return error_no_memory(error);
    (*cache)->budget = budget;
    if (!((*cache)->items = calloc(count + 1, sizeof(CacheItem))))
        return error_no_memory(error);
    (*cache)->count = count;
    return link_items(*cache, paths, error);
}

static void forget(MemberCache *cache, CacheItem *item) {
    cache->held -= item->member.bytes.size;
    buffer_free(&item->member.bytes);
    buffer_free(&item->member.failure);
    item->member.is_known = false;
}

void member_cache_close(MemberCache *cache) {
    if (!cache)
        return;
    for (size_t i = 0; i < cache->count; i++)
        forget(cache, &cache->items[i]);
    members_close(&cache->reader);
    free(cache->items);
    free(cache);
}

// The items that one pass asks for.
typedef struct {
    Buffer names;
    size_t *indexes;
    size_t count, capacity;
} CachePass;

static Status choose_items(MemberCache *cache, size_t first, CachePass *pass, Error *error) {
    if (cache->items[first].is_measured && cache->held + cache->items[first].size > cache->budget / 2)
        for (size_t i = first; i < cache->count; i++)
            forget(cache, &cache->items[i]);
    uint64_t room = cache->budget - cache->held;
    size_t index = first;
    do {
        const CacheItem *item = &cache->items[index];
        if (item->member.is_known || item->size > cache->budget)
            continue;
        if (item->size > room)
            break;
        room -= item->size;
        if (!ARRAY_RESERVE(pass->indexes, pass->capacity, pass->count + 1))
            return error_no_memory(error);
        pass->indexes[pass->count++] = index;
        stream_append_member_name(&pass->names, item->archive.data + item->archive.size);
    } while ((index = cache->items[index].next));
    return buffer_status(&pass->names, error);
}

// Reads the present member, and keeps it for each of its items that the budget has room for.
static Status keep_member(MemberCache *cache, const CachePass *pass, Error *error) {
    MemberReader *reader = &cache->reader;
    for (size_t i = 0; i < reader->index_count; i++)
        forget(cache, &cache->items[pass->indexes[reader->indexes[i]]]);
    Buffer bytes = {0};
    uint64_t size = 0;
    Status status = STATUS_OK;
    for (size_t count = 1; count && status == STATUS_OK; size += count) {
        bytes.size = size <= cache->budget - cache->held ? size : 0;
        status = buffer_reserve(&bytes, CHUNK_SIZE)
                     ? reader->source.read(&reader->source, bytes.data + bytes.size, CHUNK_SIZE, &count, error)
                     : error_no_memory(error);
        bytes.size += count;
    }
    for (size_t i = 0; i < reader->index_count && status == STATUS_OK; i++) {
        CacheItem *item = &cache->items[pass->indexes[reader->indexes[i]]];
        item->size = size;
        if (bytes.size != size || size > cache->budget - cache->held)
            continue;
        buffer_append_text(&item->member.bytes, buffer_text(&bytes));
        if (reader->source.failed)
            buffer_append_text(&item->member.failure, buffer_text(&reader->reason));
        cache->held += item->member.bytes.size;
        item->member.is_known = !item->member.bytes.failed && !item->member.failure.failed;
    }
    buffer_free(&bytes);
    return status;
}

// What goes wrong with the archive as a whole is left to each member's own stream to report.
static Status read_archive(MemberCache *cache, size_t first, const char *charset, Error *error) {
    CachePass pass = {0};
    HelperRequest request = {.action = UNPACK_GATHER, .charset = charset, .fd = -1};
    Text archive = cache->items[first].archive;
    char *file = strndup(archive.data, archive.size);
    Status status = file ? choose_items(cache, first, &pass, error) : error_no_memory(error);
    if (status != STATUS_OK || pass.count < 2 || stream_open_regular(file, &request.fd) != 0)
        goto done;
    request.names = buffer_text(&pass.names);
    status = members_request(&cache->reader, &request, pass.count, error);
    for (bool more = true; more && status == STATUS_OK;) {
        status = members_next(&cache->reader, &more, error);
        if (more && status == STATUS_OK)
            status = keep_member(cache, &pass, error);
    }
    for (size_t i = 0; i < pass.count; i++) {
        CacheItem *item = &cache->items[pass.indexes[i]];
        item->is_measured = true;
        // A later member of the same name may have been lost with the helper.
        if (cache->reader.reason.size) {
            forget(cache, item);
            item->size = UINT64_MAX;
        }
    }
done:
    file_close(&request.fd);
    buffer_free(&pass.names);
    free(pass.indexes);
    free(file);
    return status;
}

Status member_cache_take(MemberCache *cache, size_t index, const char *charset, CachedMember *member, Error *error) {
    CacheItem *item = &cache->items[index];
    if (item->next && !item->is_measured)
        TRY(read_archive(cache, index, charset, error));
    if (item->next && item->is_measured && !item->member.is_known && item->size <= cache->budget)
        TRY(read_archive(cache, index, charset, error));
    // A stream also tries the name's other Unicode forms.
    if (text_equal(buffer_text(&item->member.failure), text_of(REASON_NO_MEMBER)) &&
        !text_is_ascii(text_of(item->archive.data + item->archive.size)))
        forget(cache, item);
    *member = item->member;
    cache->held -= member->bytes.size;
    item->member = (CachedMember){0};
    return STATUS_OK;
}
