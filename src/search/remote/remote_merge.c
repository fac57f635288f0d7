// A row's values are enough to order it among those of other hosts. Equal rows go by the order of the hosts.
//
// A deep page is found by selection. Each input has a window that holds its share of the rows before the offset. A
// round takes the middle row of the widest window as a pivot, asks the other hosts how many of theirs precede it, and
// moves one edge of every window. The widest one halves whatever the hosts answer, so no host can make it go on for
// ever.
#include "search/remote/remote_merge.h"

#include <stdlib.h>

#include "engine/order.h"

// Fetching this many rows and dropping them costs about as much as a round of seeking.
enum { SEEK_SLACK = 256 };

static Text slashed_path(const Row *row, Buffer *scratch) {
    if (!(row_flags(row) & ENTRY_WINDOWS))
        return row->path;
    scratch->size = 0;
    for (size_t i = 0; i < row->path.size; i++)
        buffer_append_byte(scratch, row->path.data[i] == '\\' ? '/' : row->path.data[i]);
    return buffer_text(scratch);
}

static int compare_rows(RemoteMerge *merge, const Row *a, const Row *b) {
    const SortOrder *order = &merge->plan->order;
    Pivot left = {slashed_path(a, &merge->scratch[2])};
    Pivot right = {slashed_path(b, &merge->scratch[3])};
    if (order->count > 1) {
        left = collator_pivot_of_row(&merge->collators[0], a, left.path);
        right = collator_pivot_of_row(&merge->collators[1], b, right.path);
    }
    int result = 0;
    for (uint32_t i = 0; i < order->count && !result; i++) {
        SortKey key = order->keys[i];
        int sign = key.descending ? -1 : 1;
        if (key.field == SORT_PATH)
            result = sign * path_compare(left.path, right.path, merge->scratch);
        else if (key.field == SORT_NAME || key.field == SORT_EXTENSION)
            result = sign * text_compare_names(left.texts[i], right.texts[i]);
        else
            result = compare_u64(order_encode(left.values[i], key.descending),
                                 order_encode(right.values[i], key.descending));
    }
    return result;
}

bool remote_merge_precedes(RemoteMerge *merge, const Row *a, const Row *b) {
    int order = compare_rows(merge, a, b);
    if (order || a->host == b->host)
        return order ? order < 0 : a->root < b->root;
    const Peer *peer = merge->peers->items;
    while (peer + 1 < merge->peers->items + merge->peers->count && peer->host != a->host && peer->host != b->host)
        peer++;
    return peer->host == a->host;
}

static const Row *held_row(const RemoteInput *input, uint64_t offset) {
    bool holds = !input->failed && offset >= input->held_first && offset - input->held_first < input->held.count;
    return holds ? &input->held.rows[offset - input->held_first] : NULL;
}

static bool has_ended(const RemoteInput *input) {
    return input->progress.complete && input->next >= input->progress.matches;
}

static void ask_for_rows(RemoteMerge *merge, RemoteInput *input, uint64_t offset, uint64_t count) {
    Buffer *request = remote_input_request(merge, input);
    wire_put_number(request, (int64_t)offset);
    wire_put_number(request, (int64_t)min_u64(count, PACKET_MAX_ROWS));
    wire_put_number(request, !merge->paths_only);
    remote_input_ask(merge, input, PACKET_ROWS);
    rows_clear(&input->held);
    input->held_first = offset;
}

// `context` is not NULL if no row was asked for.
static Status read_rows(RemoteMerge *merge, RemoteInput *input, WireReader *reply, void *context, Error *error) {
    remote_input_read_progress(input, reply);
    uint64_t left = input->progress.matches - min_u64(input->held_first, input->progress.matches);
    while (reply->rest.size && input->held.count < min_u64(left, PACKET_MAX_ROWS)) {
        Row row;
        packet_read_row(reply, merge->paths_only ? NULL : &input->peer->columns, &row);
        if (reply->failed)
            break;
        row.host = input->peer->host;
        TRY(rows_add(&input->held, &row, error));
    }
    reply->failed |= !context && left && !input->held.count;
    return STATUS_OK;
}

static Status read_position(RemoteMerge *merge, RemoteInput *input, WireReader *reply, void *context, Error *error) {
    (void)merge;
    (void)context;
    (void)error;
    input->before = wire_count(reply, input->progress.matches);
    return STATUS_OK;
}

// Sets `before` in each input but `known`. The root that the pivot is given settles ties between hosts.
static Status count_before(RemoteMerge *merge, const RemoteInput *known, const Row *row, Error *error) {
    Row pivot = *row;
    uint16_t tie = UINT16_MAX;
    FOR_EACH_INPUT (input, merge) {
        bool is_own = input->peer->host == row->host;
        pivot.root = is_own ? row->root : tie;
        tie = is_own ? 0 : tie;
        input->before = 0;
        if (input == known || !input->progress.matches)
            continue;
        packet_put_row(remote_input_request(merge, input), &pivot, &input->peer->columns);
        remote_input_ask(merge, input, PACKET_BEFORE);
    }
    return remote_inputs_collect(merge, read_position, NULL, error);
}

// Sets `before` in each input for the row at `index` of `own`, unless that host fails.
static Status rank_row(RemoteMerge *merge, RemoteInput *own, uint64_t index, Error *error) {
    if (!held_row(own, index)) {
        ask_for_rows(merge, own, index, 1);
        TRY(remote_inputs_collect(merge, read_rows, NULL, error));
    }
    if (held_row(own, index))
        TRY(count_before(merge, own, held_row(own, index), error));
    own->before = index;
    return STATUS_OK;
}

// The shares add up to the offset, which narrows each window by the edges of the others. Gives the widest.
static RemoteInput *narrow_windows(RemoteMerge *merge, uint64_t offset) {
    uint64_t low = 0;
    uint64_t high = 0;
    FOR_EACH_INPUT (input, merge) {
        low += input->low;
        high += input->high;
    }
    RemoteInput *widest = merge->inputs;
    merge->next = 0;
    FOR_EACH_INPUT (input, merge) {
        uint64_t width = input->high - input->low;
        uint64_t first = input->high - min_u64(width, high - min_u64(offset, high));
        input->high = max_u64(first, input->low + min_u64(width, offset - min_u64(low, offset)));
        merge->next += input->next = input->low = first;
        if (input->high - input->low > widest->high - widest->low)
            widest = input;
    }
    return widest;
}

static Status split_windows(RemoteMerge *merge, RemoteInput *own, uint64_t offset, Error *error) {
    TRY(rank_row(merge, own, own->low + (own->high - own->low) / 2, error));
    uint64_t rank = 0;
    FOR_EACH_INPUT (input, merge) {
        rank += input->before = min_u64(max_u64(input->before, input->low), input->high);
    }
    bool early = rank < offset;
    own->before += early;
    FOR_EACH_INPUT (input, merge) {
        *(early ? &input->low : &input->high) = input->before;
    }
    return STATUS_OK;
}

// Leaves the inputs at most SEEK_SLACK rows before `offset`. It starts again without a host that fails meanwhile.
static Status seek(RemoteMerge *merge, uint64_t offset, Error *error) {
    for (uint32_t failures = UINT32_MAX; failures != merge->failure_count;) {
        failures = merge->failure_count;
        FOR_EACH_INPUT (input, merge) {
            input->low = 0;
            input->high = input->progress.matches = input->failed ? 0 : input->progress.matches;
        }
        while (failures == merge->failure_count) {
            RemoteInput *widest = narrow_windows(merge, offset);
            if (widest->high == widest->low || merge->next + SEEK_SLACK >= offset)
                break;
            TRY(split_windows(merge, widest, offset, error));
        }
    }
    return STATUS_OK;
}

// The input whose next row comes first. NULL if all have ended, or if one lacks its next row, which `starved` says.
static RemoteInput *first_input(RemoteMerge *merge, bool *starved) {
    RemoteInput *first = NULL;
    *starved = false;
    FOR_EACH_INPUT (input, merge) {
        if (has_ended(input))
            continue;
        const Row *row = held_row(input, input->next);
        if ((*starved = !row))
            return NULL;
        if (!first || compare_rows(merge, row, held_row(first, first->next)) < 0)
            first = input;
    }
    return first;
}

static Status feed_inputs(RemoteMerge *merge, uint64_t wanted, Error *error) {
    FOR_EACH_INPUT (input, merge) {
        if (!has_ended(input) && !held_row(input, input->next))
            ask_for_rows(merge, input, input->next, wanted);
    }
    return remote_inputs_collect(merge, read_rows, NULL, error);
}

static Status read_merged(RemoteMerge *merge, uint64_t offset, size_t count, RowList *list, Error *error) {
    if (offset < merge->next || offset - merge->next > SEEK_SLACK)
        TRY(seek(merge, offset, error));
    for (bool fed = false; merge->next < offset + count;) {
        bool starved;
        RemoteInput *input = first_input(merge, &starved);
        if (input) {
            if (merge->next++ >= offset)
                TRY(rows_add(list, held_row(input, input->next), error));
            input->next++;
        } else if (starved && (!fed || remote_merge_progress(merge).complete)) {
            TRY(feed_inputs(merge, offset + count - merge->next, error));
            fed = true;
        } else {
            break;
        }
    }
    for (size_t i = 0; i < COUNT_OF(merge->scratch); i++)
        TRY(buffer_status(&merge->scratch[i], error));
    TRY(collator_status(&merge->collators[0], error));
    return collator_status(&merge->collators[1], error);
}

static Status unlock(RemoteMerge *merge, Status status) {
    pthread_mutex_unlock(&merge->peers->lock);
    return status;
}

Status remote_merge_read(RemoteMerge *merge, uint64_t offset, size_t count, RowList *list, Error *error) {
    pthread_mutex_lock(&merge->peers->lock);
    return unlock(merge, count ? read_merged(merge, offset, count, list, error) : STATUS_OK);
}

Status remote_merge_advance(RemoteMerge *merge, Error *error) {
    pthread_mutex_lock(&merge->peers->lock);
    FOR_EACH_INPUT (input, merge) {
        if (!input->progress.complete)
            ask_for_rows(merge, input, PACKET_MAX_COUNT, 0);
    }
    return unlock(merge, remote_inputs_collect(merge, read_rows, merge, error));
}

static uint64_t sum_before(const RemoteMerge *merge) {
    uint64_t sum = 0;
    FOR_EACH_INPUT (input, merge) {
        sum += input->failed ? 0 : input->before;
    }
    return sum;
}

Status remote_merge_before(RemoteMerge *merge, const Row *pivot, uint64_t *position, Error *error) {
    pthread_mutex_lock(&merge->peers->lock);
    Status status = count_before(merge, NULL, pivot, error);
    *position = sum_before(merge);
    return unlock(merge, status);
}
