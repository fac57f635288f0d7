// Work is balanced in rounds, while the workers go on. In each the leader asks all ranks for their load. A rank that
// has too few tasks waiting to keep its workers busy then gets up to an even share, from those that have more than
// theirs. A task is a folder or a part of a listing, so this spreads a lopsided tree and one huge folder alike.
#include "mpi/leader.h"

#include <stdlib.h>

#include "base/file.h"
#include "mpi/channel.h"

enum { MOST_TASKS_A_MOVE = 4096 };

static void start_order(Leader *leader, OrderKind kind, uint64_t number) {
    leader->order.size = 0;
    buffer_append(&leader->order, &(Order){kind, number}, sizeof(Order));
}

static Status send_order(Leader *leader, unsigned rank, Error *error) {
    leader->broken = leader->broken || channel_send((int)rank, &leader->order, leader->cancel, error) != STATUS_OK;
    return leader->broken ? error_cancelled(error) : STATUS_OK;
}

// Appends what the reply carries to `carried`, unless that is NULL.
static Status receive_reply(Leader *leader, unsigned rank, Buffer *carried, Error *error) {
    leader->broken =
        leader->broken || channel_receive((int)rank, &leader->received, leader->cancel, error) != STATUS_OK;
    if (leader->broken)
        return error_cancelled(error);
    Text rest = message_read(buffer_text(&leader->received), &leader->replies[rank], sizeof(Reply));
    if (leader->replies[rank].failed)
        return error_set(error, STATUS_FAILED, "%.*s", (int)min_u64(rest.size, ERROR_MESSAGE_SIZE), rest.data);
    if (carried)
        buffer_append_text(carried, rest);
    return STATUS_OK;
}

// Takes every reply even after a failure, so that no order stays open.
static Status order_all(Leader *leader, Buffer *carried, Error *error) {
    for (unsigned rank = 1; rank <= leader->peers.count; rank++)
        TRY(send_order(leader, rank, error));
    Status status = STATUS_OK;
    Error later;
    for (unsigned rank = 1; rank <= leader->peers.count; rank++) {
        Status replied = receive_reply(leader, rank, carried, status == STATUS_OK ? error : &later);
        status = status == STATUS_OK ? replied : status;
    }
    return status;
}

static void append_with_nul(Buffer *out, const char *string) {
    buffer_append_string(out, string ? string : "");
    buffer_append_byte(out, '\0');
}

static Status begin(CrawlPeers *peers, Gatherer *own, const char *folder, size_t first_journal, Error *error) {
    Leader *leader = (Leader *)peers;
    const GatherPlan *plan = &own->plan;
    leader->cancel = plan->cancel;
    Beginning beginning = {.memory = plan->limits.memory, .first_journal = first_journal, .is_remote = plan->is_remote};
    TRY(sighting_make(plan->record, &beginning.sighting, error));
    Buffer record = {0};
    Buffer previous = {0};
    root_append_metadata(&record, plan->record);
    beginning.record_size = record.size;
    if (plan->previous && file_append_resolved(&previous, plan->previous->file, error) == STATUS_OK)
        beginning.previous = plan->previous->header.id;
    Buffer *order = &leader->order;
    start_order(leader, ORDER_BEGIN, 0);
    buffer_append(order, &beginning, sizeof beginning);
    buffer_append_text(order, buffer_text(&record));
    append_with_nul(order, folder);
    append_with_nul(order, buffer_string(&previous));
    const WalkRules *rules = rules_walk(own->rules);
    for (const WalkFence *fence = rules->fences; fence < rules->fences + rules->fence_count; fence++) {
        append_with_nul(order, fence->path);
        append_with_nul(order, fence->omit ? "omit" : "");
        append_with_nul(order, fence->reason);
    }
    Status status = buffer_status(&record, error);
    buffer_free(&record);
    buffer_free(&previous);
    return status == STATUS_OK ? order_all(leader, NULL, error) : status;
}

static void add_up(const Leader *leader, PeerProgress *progress) {
    progress->totals = (WalkProgress){0};
    progress->members = 0;
    for (unsigned rank = 1; rank <= leader->peers.count; rank++) {
        progress->totals = walker_add_progress(progress->totals, leader->replies[rank].totals);
        progress->members += leader->replies[rank].members;
    }
}

static Status take_tasks(Leader *leader, Gatherer *own, unsigned giver, uint64_t count, Buffer *tasks, Error *error) {
    if (giver == LEADER_RANK) {
        walker_give_tasks(own->walk, count, tasks);
        leader->replies[giver].load = walker_load(own->walk);
    } else {
        start_order(leader, ORDER_GIVE, count);
        TRY(send_order(leader, giver, error));
        TRY(receive_reply(leader, giver, tasks, error));
    }
    return buffer_status(tasks, error);
}

static Status hand_tasks(Leader *leader, Gatherer *own, unsigned taker, Text tasks, Error *error) {
    if (taker == LEADER_RANK)
        return walker_add_tasks(own->walk, tasks, error);
    start_order(leader, ORDER_TAKE, 0);
    buffer_append_text(&leader->order, tasks);
    TRY(send_order(leader, taker, error));
    return receive_reply(leader, taker, NULL, error);
}

static uint64_t surplus(WalkLoad load, uint64_t share) {
    return min_u64(load.waiting, load.unfinished - min_u64(load.unfinished, share));
}

static Status supply(Leader *leader, Gatherer *own, unsigned taker, uint64_t share, Error *error) {
    const Reply *replies = leader->replies;
    WalkLoad load = replies[taker].load;
    if (load.waiting >= 2 * replies[taker].jobs || load.unfinished >= share)
        return STATUS_OK;
    unsigned giver = 0;
    for (unsigned rank = 1; rank <= leader->peers.count; rank++) {
        if (surplus(replies[rank].load, share) > surplus(replies[giver].load, share))
            giver = rank;
    }
    uint64_t count = min_u64(min_u64(share - load.unfinished, surplus(replies[giver].load, share)), MOST_TASKS_A_MOVE);
    Buffer tasks = {0};
    Status status = count ? take_tasks(leader, own, giver, count, &tasks, error) : STATUS_OK;
    if (status == STATUS_OK && tasks.size)
        status = hand_tasks(leader, own, taker, buffer_text(&tasks), error);
    buffer_free(&tasks);
    return status;
}

static Status balance(CrawlPeers *peers, Gatherer *own, PeerProgress *progress, Error *error) {
    Leader *leader = (Leader *)peers;
    start_order(leader, ORDER_REPORT, 0);
    TRY(order_all(leader, NULL, error));
    leader->replies[LEADER_RANK] = (Reply){.load = walker_load(own->walk), .jobs = own->jobs};
    add_up(leader, progress);
    uint64_t total = 0;
    for (unsigned rank = 0; rank <= peers->count; rank++)
        total += leader->replies[rank].load.unfinished;
    progress->finished = total == 0;
    for (unsigned rank = 0; rank <= peers->count; rank++)
        TRY(supply(leader, own, rank, groups_of(total, peers->count + 1), error));
    return STATUS_OK;
}

static Status save(CrawlPeers *peers, Checkpoint *checkpoint, PeerProgress *progress, Error *error) {
    Leader *leader = (Leader *)peers;
    start_order(leader, ORDER_SAVE, 0);
    TRY(order_all(leader, &checkpoint->tasks, error));
    for (unsigned rank = 1; rank <= peers->count; rank++)
        buffer_append(&checkpoint->sizes, &leader->replies[rank].journal_size, sizeof(uint64_t));
    add_up(leader, progress);
    return STATUS_OK;
}

static void end(CrawlPeers *peers) {
    Leader *leader = (Leader *)peers;
    Error ignored;
    start_order(leader, ORDER_END, 0);
    order_all(leader, NULL, &ignored);
}

bool leader_open(Leader *leader, int ranks) {
    *leader = (Leader){{(unsigned)ranks - 1, begin, balance, save, end}, calloc((size_t)ranks, sizeof(Reply))};
    return leader->replies != NULL;
}

void leader_close(Leader *leader) {
    Error ignored;
    start_order(leader, ORDER_EXIT, 0);
    for (unsigned rank = 1; rank <= leader->peers.count; rank++)
        send_order(leader, rank, &ignored);
    free(leader->replies);
    buffer_free(&leader->order);
    buffer_free(&leader->received);
}
