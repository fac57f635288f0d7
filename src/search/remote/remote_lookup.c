// Single paths in a view of peers.
#include "search/remote/extract.h"
#include "search/remote/peer.h"
#include "search/remote/remote_search.h"

Status remote_lookup_lines(LineFinder *finder, const Row *row, LineVisitor *visit, void *context, Error *error) {
    if (!row_is_here(row))
        return STATUS_OK;
    RowExtract extract;
    Status status = extract_make(row, 1, &extract, error);
    if (status == STATUS_OK)
        status = lines_find(finder, extract.hits->snapshot, extract.hits->entry, visit, context, error);
    extract_free(&extract);
    return status;
}

static void add_size(int64_t *sum, int64_t size) {
    if (*sum == VALUE_UNKNOWN || size == VALUE_UNKNOWN || __builtin_add_overflow(*sum, size, sum))
        *sum = VALUE_UNKNOWN;
}

// A peer that fails counts as one without the path. The searches on the view report it.
static Status collect_rows(Peers *peers, const char *host, Row *row, Error *error) {
    TRY(peer_await_all(peers, NULL, error));
    for (const Peer *peer = peers->items; peer < peers->items + peers->count; peer++) {
        WireReader reply;
        Row found;
        if ((host && peer->host != host) || peer_reply(peer, &reply, error) != STATUS_OK)
            continue;
        packet_read_row(&reply, &peer->columns, &found);
        found.host = peer->host;
        if (wire_is_done(&reply) && !row->path.data) {
            TRY(row_copy(&found, row, error));
        } else if (wire_is_done(&reply) && row_type(row) == TYPE_DIR) {
            add_size(&row->value[COLUMN_SIZE], found.value[COLUMN_SIZE]);
            add_size(&row->value[COLUMN_ALLOCATED], found.value[COLUMN_ALLOCATED]);
            add_size(&row->value[COLUMN_ENTRIES], found.value[COLUMN_ENTRIES]);
        }
    }
    return STATUS_OK;
}

Status remote_lookup_row(const StoreView *view, const char *host, const char *path, Row *row, Error *error) {
    Peers *peers = view->peers;
    Buffer request = {0};
    wire_put_string(&request, path);
    pthread_mutex_lock(&peers->lock);
    peers_revive(peers);
    for (Peer *peer = peers->items; peer < peers->items + peers->count; peer++)
        if (!host || peer->host == host)
            peer_ask(peer, PACKET_LOOKUP, &request);
    Status status = collect_rows(peers, host, row, error);
    pthread_mutex_unlock(&peers->lock);
    buffer_free(&request);
    return status;
}
