// Finds how many hits of each input come before an offset of the merged list, by selection. Every input has a window
// that holds its share. A round takes one hit as a pivot and counts the hits before it in the other inputs, which moves
// one edge of every window. The shares add up to the offset, which then narrows the other edges. So the first and last
// pages need no round at all.
//
// The inputs are left at the windows' lower edges. Those need not be one place in the merged order, but every hit below
// them precedes the offset, so merging from there reaches the right hit.
#include "search/seek.h"

// Where the pivot lies in its input's window. Each is tried after the one before has brought little.
typedef enum {
    PIVOT_PROPORTIONAL, // right at once when the inputs are well mixed
    PIVOT_EDGE,         // settles an input that lies wholly on one side, as roots do in path order
    PIVOT_MIDDLE,       // bounds the number of rounds
} PivotKind;

typedef struct {
    uint64_t low;  // the sum of the windows' lower edges
    uint64_t high; // and of the upper ones
    MergeInput *widest;
} Windows;

static uint32_t width_of(const MergeInput *input) {
    return input->window.end - input->window.first;
}

static Windows sum_windows(const Merge *merge) {
    Windows sums = {.widest = merge->inputs};
    for (MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++) {
        sums.low += input->window.first;
        sums.high += input->window.end;
        sums.widest = width_of(input) > width_of(sums.widest) ? input : sums.widest;
    }
    return sums;
}

static Windows narrow(Merge *merge, uint64_t offset) {
    Windows sums = sum_windows(merge);
    for (MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++) {
        uint32_t width = width_of(input);
        input->window = (IdRange){input->window.end - (uint32_t)min_u64(width, sums.high - offset),
                                  input->window.first + (uint32_t)min_u64(width, offset - sums.low)};
    }
    return sum_windows(merge);
}

static Status count_before(Merge *merge, MergeInput *input, const Pivot *pivot, uint32_t *count, Error *error) {
    Bound bound;
    TRY(collator_bound(&merge->collator, pivot, input->layer->snapshot, input->layer->root, &bound, error));
    return route_before(&input->route, &bound, count, error);
}

Status seek_pivot(Merge *merge, const Pivot *pivot, uint64_t *position, Error *error) {
    *position = 0;
    for (MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++) {
        uint32_t count = 0;
        if (input->count)
            TRY(count_before(merge, input, pivot, &count, error));
        *position += count;
    }
    return STATUS_OK;
}

// One round, with the hit at `index` of `own` as the pivot. `*early` says whether that comes before the offset.
static Status split(Merge *merge, uint64_t offset, MergeInput *own, uint32_t index, bool *early, Error *error) {
    uint32_t entry;
    TRY(route_page(&own->route, index, 1, &entry, error));
    Hit hit = merge_input_hit(own, entry);
    Pivot pivot = collator_pivot(&merge->collator, &hit);
    uint64_t rank = 0;
    for (MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++) {
        uint32_t before = index;
        if (input != own && width_of(input))
            TRY(count_before(merge, input, &pivot, &before, error));
        // Clamping a count to its window does not change the side of the offset that the sum is on.
        input->next = (uint32_t)min_u64(max_u64(before, input->window.first), input->window.end);
        rank += input->next;
    }
    *early = rank < offset;
    own->next += *early;
    for (MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++)
        *(*early ? &input->window.first : &input->window.end) = input->next;
    return STATUS_OK;
}

static Status select_windows(Merge *merge, uint64_t offset, uint64_t slack, Error *error) {
    PivotKind kind = PIVOT_PROPORTIONAL;
    MergeInput *own = merge->inputs;
    bool early = false;
    for (Windows sums = narrow(merge, offset); offset - sums.low > slack;) {
        own = kind == PIVOT_EDGE ? own : sums.widest;
        uint32_t width = width_of(own);
        uint64_t open = sums.high - sums.low;
        uint32_t step = width / 2;
        if (kind == PIVOT_PROPORTIONAL)
            step = (uint32_t)min_u64((uint64_t)((double)(offset - sums.low) / (double)open * width), width - 1);
        else if (kind == PIVOT_EDGE)
            step = early ? width - 1 : 0;
        TRY(split(merge, offset, own, own->window.first + step, &early, error));
        sums = narrow(merge, offset);
        bool progress = sums.high - sums.low <= open / 2 || !width_of(own);
        kind = progress || kind == PIVOT_MIDDLE ? PIVOT_PROPORTIONAL : kind + 1;
    }
    return STATUS_OK;
}

Status seek_offset(Merge *merge, uint64_t offset, uint64_t slack, Error *error) {
    for (MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++)
        input->window = (IdRange){0, input->count};
    Status status = select_windows(merge, offset, slack, error);
    merge->next = 0;
    for (MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++) {
        input->next = status == STATUS_OK ? input->window.first : 0;
        merge->next += input->next;
    }
    return status;
}
