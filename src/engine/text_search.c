#include "engine/text_search.h"

#include <stdlib.h>

#include "engine/text_matcher.h"
#include "index-format/text/fold.h"

// Neighbouring blocks go to one thread, so that a match in a long text saves unpacking the rest of it.
enum { LONGEST_RUN = 64, RUNS_A_WORKER = 16 };

typedef struct {
    uint32_t segment;
    uint32_t block;
} BlockPlace;

typedef struct {
    TextMatcher *matcher;
    SegmentCursor cursor;
    SegmentCursor ahead; // for what follows the block in `cursor`
    Buffer whole;
    // For choosing blocks. The sets have a bit for each block of one segment.
    Buffer folded;
    Buffer row;
    Buffer sets;
    Buffer chosen; // BlockPlace[]
} TextWorker;

typedef struct {
    const TextSearch *search;
    Buffer places; // BlockPlace[]: the blocks that the signatures leave
    size_t run_length;
    TextWorker *workers;
} SearchPass;

static bool is_wanted(const uint8_t *state) {
    return __atomic_load_n(state, __ATOMIC_RELAXED) == TEXT_WANTED;
}

static bool span_is_wanted(const uint8_t *states, BlockSpan span) {
    for (uint32_t text = span.start.first_text; text <= span_last_text(span); text++)
        if (is_wanted(&states[text]))
            return true;
    return false;
}

static Status keep_literal(TextWorker *worker, const Segment *segment, Text literal, uint8_t *blocks, Error *error) {
    worker->folded.size = 0;
    fold_append(&worker->folded, literal);
    TRY(buffer_status(&worker->folded, error));
    return segment_keep_possible(segment, buffer_text(&worker->folded), blocks, &worker->row, error);
}

// `blocks` is followed by room for two more sets.
static Status keep_required(const TextSearch *search, TextWorker *worker, const Segment *segment, uint8_t *blocks,
                            Error *error) {
    const PlanLeaf *leaf = search->leaf;
    const RequiredLiteral *literals = plan_at(search->plan, leaf->required);
    size_t count = leaf->required.size / sizeof *literals;
    size_t size = segment_row_size(&segment->header);
    uint8_t *of_clause = blocks + size;
    uint8_t *of_literal = of_clause + size;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || literals[i].clause != literals[i - 1].clause)
            memset(of_clause, 0, size);
        // The NULs of a literal stand for the ends of the line, which have no grams.
        size_t anchor = !literals[i].bytes[0];
        Text literal = {literals[i].bytes + anchor, strnlen(literals[i].bytes + anchor, literals[i].size - anchor)};
        memcpy(of_literal, blocks, size);
        TRY(keep_literal(worker, segment, literal, of_literal, error));
        for (size_t at = 0; at < size; at++)
            of_clause[at] |= of_literal[at];
        if (i + 1 == count || literals[i + 1].clause != literals[i].clause)
            memcpy(blocks, of_clause, size);
    }
    return STATUS_OK;
}

static Status choose_blocks(void *context, size_t index, unsigned thread, Error *error) {
    const SearchPass *pass = context;
    const TextSearch *search = pass->search;
    TextWorker *worker = &pass->workers[thread];
    const Segment *segment = search->texts->segments[index];
    if (!memchr(search->states + search->texts->firsts[index], TEXT_WANTED, segment->header.text_count))
        return STATUS_OK;
    size_t size = segment_row_size(&segment->header);
    if (!buffer_reserve(&worker->sets, 3 * size))
        return error_no_memory(error);
    uint8_t *blocks = memset(worker->sets.data, 0xff, size);
    Text phrase = {plan_at(search->plan, search->leaf->text), search->leaf->text.size};
    if (search->leaf->flags & LEAF_IS_REGEX)
        TRY(keep_required(search, worker, segment, blocks, error));
    else if (search->leaf->flags & LEAF_HAS_CASE)
        TRY(keep_literal(worker, segment, phrase, blocks, error));
    else
        TRY(segment_keep_possible(segment, phrase, blocks, &worker->row, error));
    for (size_t at = 0; at < size; at++)
        EACH_BIT (bit, blocks[at] & bits_below(segment->header.block_count - 8 * at))
            buffer_append(&worker->chosen, &(BlockPlace){(uint32_t)index, (uint32_t)(8 * at + bit)},
                          sizeof(BlockPlace));
    return buffer_status(&worker->chosen, error);
}

// Looks for a match that starts in `piece`, the part of `text` that the cursor's block holds.
static Status scan_piece(TextWorker *worker, const Segment *segment, uint32_t text, Text piece, bool *found,
                         Error *error) {
    const SegmentCursor *last = &worker->cursor;
    if (text_matcher_needs_whole(worker->matcher)) {
        if (last->span.start.starts_inside && last->span.start.first_text == text)
            return STATUS_OK;
        worker->whole.size = 0;
        TRY(segment_append_text(segment, text, &worker->ahead, &worker->whole, error));
        piece = buffer_text(&worker->whole);
    }
    TextScan scan;
    TRY(text_matcher_scan(worker->matcher, piece, &scan, error));
    for (; scan.pending && last->span.end.first_text == text; last = &worker->ahead) {
        Text rest;
        TRY(segment_read_block(segment, last->block + 1, &worker->ahead, &rest, error));
        text_matcher_resume(worker->matcher, segment_next_piece(&rest), &scan);
    }
    *found = scan.found;
    return STATUS_OK;
}

static Status scan_block(const TextSearch *search, TextWorker *worker, BlockPlace place, Error *error) {
    const Segment *segment = search->texts->segments[place.segment];
    uint8_t *states = search->states + search->texts->firsts[place.segment];
    TRY(segment_find_block(segment, place.block, &worker->cursor, error));
    BlockSpan span = worker->cursor.span;
    if (!span_is_wanted(states, span))
        return STATUS_OK;
    Text rest;
    TRY(segment_read_block(segment, place.block, &worker->cursor, &rest, error));
    for (uint32_t text = span.start.first_text; text <= span_last_text(span); text++) {
        Text piece = segment_next_piece(&rest);
        bool found = false;
        if (is_wanted(&states[text]))
            TRY(scan_piece(worker, segment, text, piece, &found, error));
        if (found)
            __atomic_store_n(&states[text], TEXT_FOUND, __ATOMIC_RELAXED);
    }
    return STATUS_OK;
}

static Status scan_run(void *context, size_t run, unsigned thread, Error *error) {
    const SearchPass *pass = context;
    const TextSearch *search = pass->search;
    TextWorker *worker = &pass->workers[thread];
    if (!worker->matcher)
        TRY(text_matcher_open(search->plan, search->leaf, &worker->matcher, error));
    const BlockPlace *places = (const BlockPlace *)pass->places.data;
    size_t end = min_u64((run + 1) * pass->run_length, pass->places.size / sizeof *places);
    for (size_t i = run * pass->run_length; i < end; i++)
        TRY(scan_block(search, worker, places[i], error));
    return STATUS_OK;
}

static Status run_pass(SearchPass *pass, Error *error) {
    const TextSearch *search = pass->search;
    TRY(pool_try(search->pool, &(PoolJob){search->texts->segment_count, choose_blocks, pass, search->cancel}, error));
    for (unsigned thread = 0; thread < pool_width(search->pool); thread++)
        buffer_append_text(&pass->places, buffer_text(&pass->workers[thread].chosen));
    TRY(buffer_status(&pass->places, error));
    size_t count = pass->places.size / sizeof(BlockPlace);
    pass->run_length = min_u64(LONGEST_RUN, 2 + count / (RUNS_A_WORKER * (size_t)pool_width(search->pool)));
    return pool_try(search->pool, &(PoolJob){groups_of(count, pass->run_length), scan_run, pass, search->cancel},
                    error);
}

Status text_search_run(const TextSearch *search, Error *error) {
    SearchPass pass = {.search = search, .workers = calloc(pool_width(search->pool), sizeof(TextWorker))};
    if (!pass.workers)
        return error_no_memory(error);
    Status status = run_pass(&pass, error);
    for (TextWorker *worker = pass.workers; worker < pass.workers + pool_width(search->pool); worker++) {
        text_matcher_close(worker->matcher);
        segment_cursor_free(&worker->cursor);
        segment_cursor_free(&worker->ahead);
        buffer_free(&worker->whole);
        buffer_free(&worker->folded);
        buffer_free(&worker->row);
        buffer_free(&worker->sets);
        buffer_free(&worker->chosen);
    }
    free(pass.workers);
    buffer_free(&pass.places);
    return status;
}
