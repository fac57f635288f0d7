#include "mpi/peer.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/quote.h"
#include "mpi/channel.h"
#include "mpi/orders.h"

enum { POLL_MS = 1 };

typedef struct {
    int rank;
    int ranks;
    Pool *pool;
    // Of the present crawl:
    RootRecord record;
    FilePath folder;
    FilePath journal;
    Snapshot *previous;
    Gatherer *gatherer;
    Status status; // its first failure
    Error error;
} Peer;

static const char *take_string(Text *strings) {
    const char *string = strings->data;
    size_t size = strlen(string) + 1;
    *strings = (Text){string + size, strings->size - size};
    return string;
}

static Status read_rules(const RootRecord *record, Text fences, RootRules **rules, Error *error) {
    Status status = rules_make(NULL, record, rules, error);
    while (status == STATUS_OK && fences.size) {
        WalkFence fence = {.path = take_string(&fences)};
        fence.omit = *take_string(&fences);
        const char *reason = take_string(&fences);
        fence.reason = *reason ? reason : NULL;
        status = rules_add_fence(*rules, fence, error);
    }
    if (status != STATUS_OK)
        rules_close(*rules);
    return status;
}

// Without it, as where the store is not shared, all archives are listed again.
static void open_previous(Peer *peer, const char *file, const SnapshotId *id) {
    Error ignored;
    if (*file && snapshot_open(file, &peer->previous, &ignored) == STATUS_OK &&
        !files_same_id(&peer->previous->header.id, id)) {
        snapshot_close(peer->previous);
        peer->previous = NULL;
    }
}

static Status begin(Peer *peer, Text message, Error *error) {
    Beginning beginning;
    Text rest = message_read(message, &beginning, sizeof beginning);
    TRY(root_parse((Text){rest.data, beginning.record_size}, &peer->record, error));
    TRY(sighting_check(&peer->record, &beginning.sighting, error));
    rest = (Text){rest.data + beginning.record_size, rest.size - beginning.record_size};
    peer->folder = files_path(take_string(&rest), ".");
    peer->journal = checkpoint_journal_path(peer->folder.text, beginning.first_journal + (size_t)peer->rank - 1);
    if (access(peer->folder.text, W_OK) != 0) {
        error_system(error, errno, "cannot write to %s", quoted(peer->folder.text).text);
        return error_set(error, STATUS_FAILED, "%s; name a folder that all ranks share with --scratch", error->message);
    }
    open_previous(peer, take_string(&rest), &beginning.previous);
    RootRules *rules = NULL;
    TRY(read_rules(&peer->record, rest, &rules, error));
    GatherPlan plan = {.record = &peer->record,
                       .previous = peer->previous,
                       .limits = {beginning.memory, peer->folder.text},
                       .pool = peer->pool,
                       .is_remote = beginning.is_remote,
                       .sharers = (unsigned)peer->ranks};
    return gatherer_open(&plan, rules, &peer->gatherer, error);
}

static void end(Peer *peer) {
    gatherer_close(peer->gatherer);
    snapshot_close(peer->previous);
    root_free(&peer->record);
    *peer = (Peer){peer->rank, peer->ranks, peer->pool};
}

// What the reply is to carry goes to `out`.
static Status obey(Peer *peer, Order order, Text rest, Reply *reply, Buffer *out) {
    Error *error = &peer->error;
    if (order.kind == ORDER_BEGIN)
        return begin(peer, rest, error);
    if (!peer->gatherer)
        return error_set(error, STATUS_FAILED, "a rank was given work before its crawl began");
    if (order.kind == ORDER_TAKE)
        return walker_add_tasks(peer->gatherer->walk, rest, error);
    if (order.kind == ORDER_SAVE)
        return gatherer_save(peer->gatherer, peer->journal.text, &reply->journal_size, out, error);
    if (order.kind == ORDER_GIVE)
        walker_give_tasks(peer->gatherer->walk, order.number, out);
    return buffer_status(out, error);
}

static void answer(Peer *peer, Order order, Text rest, Buffer *message) {
    Reply reply = {0};
    Buffer carried = {0};
    if (order.kind == ORDER_END)
        end(peer);
    else if (peer->status == STATUS_OK)
        peer->status = obey(peer, order, rest, &reply, &carried);
    reply.failed = peer->status != STATUS_OK;
    if (reply.failed) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof host - 1);
        buffer_free(&carried);
        buffer_printf(&carried, "rank %d on %s: %s", peer->rank, host, peer->error.message);
    } else if (peer->gatherer) {
        reply.load = walker_load(peer->gatherer->walk);
        reply.jobs = peer->gatherer->jobs;
        reply.totals = peer->gatherer->totals;
        reply.members = peer->gatherer->members;
    }
    message->size = 0;
    buffer_append(message, &reply, sizeof reply);
    buffer_append_text(message, buffer_text(&carried));
    buffer_free(&carried);
}

// The walk needs tending between orders: to be spilled, and watched for a request that hangs.
static void tend(Peer *peer) {
    while (peer->gatherer && peer->status == STATUS_OK && !channel_has_message(LEADER_RANK)) {
        peer->status = gatherer_step(peer->gatherer, POLL_MS, &peer->error);
        if (!walker_load(peer->gatherer->walk).unfinished)
            return;
    }
}

void peer_serve(int rank, int ranks) {
    Peer peer = {rank, ranks, pool_create(0)};
    Buffer received = {0};
    Buffer reply = {0};
    Error never;
    for (;;) {
        tend(&peer);
        channel_receive(LEADER_RANK, &received, NULL, &never);
        Order order;
        Text rest = message_read(buffer_text(&received), &order, sizeof order);
        if (order.kind == ORDER_EXIT)
            break;
        answer(&peer, order, rest, &reply);
        channel_send(LEADER_RANK, &reply, NULL, &never);
    }
    end(&peer);
    pool_destroy(peer.pool);
    buffer_free(&received);
    buffer_free(&reply);
}
