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
} TextWorker;

typedef struct {
    const TextSearch *search;
    Buffer places; // BlockPlace[]: the blocks to read
    size_t run_length;
    TextWorker *workers;
    // For choosing them. The sets have a bit for each block of one segment.
    Buffer folded;
    Buffer row;
    Buffer sets;
} SearchPass;

static bool is_wanted(const uint8_t *state) {
    return __atomic_load_n(state, __ATOMIC_RELAXED) == TEXT_WANTED;
}

static bool block_is_wanted(const TextSearch *search, BlockPlace place) {
    const Segment *segment = search->texts->segments[place.segment];
    const uint8_t *states = search->states + search->texts->firsts[place.segment];
    for (uint32_t text = segment->blocks[place.block].first_text; text <= segment_last_text(segment, place.block);
         text++)
        if (is_wanted(&states[text]))
            return true;
    return false;
}

static Status keep_literal(SearchPass *pass, const Segment *segment, Text literal, uint8_t *blocks, Error *error) {
    pass->folded.size = 0;
    fold_append(&pass->folded, literal);
    TRY(buffer_status(&pass->folded, error));
    return segment_keep_possible(segment, buffer_text(&pass->folded), blocks, &pass->row, error);
}

// `blocks` is followed by room for two more sets.
static Status keep_required(SearchPass *pass, const Segment *segment, uint8_t *blocks, Error *error) {
    const PlanLeaf *leaf = pass->search->leaf;
    const RequiredLiteral *literals = plan_at(pass->search->plan, leaf->required);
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
        TRY(keep_literal(pass, segment, literal, of_literal, error));
        for (size_t at = 0; at < size; at++)
            of_clause[at] |= of_literal[at];
        if (i + 1 == count || literals[i + 1].clause != literals[i].clause)
            memcpy(blocks, of_clause, size);
    }
    return STATUS_OK;
}

static Status choose_blocks(SearchPass *pass, uint32_t index, Error *error) {
    const TextSearch *search = pass->search;
    const Segment *segment = search->texts->segments[index];
    if (!memchr(search->states + search->texts->firsts[index], TEXT_WANTED, segment->header.text_count))
        return STATUS_OK;
    size_t size = segment_row_size(&segment->header);
    if (!buffer_reserve(&pass->sets, 3 * size))
        return error_no_memory(error);
    uint8_t *blocks = memset(pass->sets.data, 0xff, size);
    Text phrase = {plan_at(search->plan, search->leaf->text), search->leaf->text.size};
    if (search->leaf->flags & LEAF_IS_REGEX)
        TRY(keep_required(pass, segment, blocks, error));
    else if (search->leaf->flags & LEAF_HAS_CASE)
        TRY(keep_literal(pass, segment, phrase, blocks, error));
    else
        TRY(segment_keep_possible(segment, phrase, blocks, &pass->row, error));
    for (BlockPlace place = {index, 0}; place.block < segment->header.block_count; place.block++)
        if ((blocks[place.block / 8] >> place.block % 8 & 1) && block_is_wanted(search, place))
            buffer_append(&pass->places, &place, sizeof place);
    return buffer_status(&pass->places, error);
}

// Looks for a match that starts in `piece`, the part of `text` that a block holds.
static Status scan_piece(TextWorker *worker, const Segment *segment, uint32_t block, uint32_t text, Text piece,
                         bool *found, Error *error) {
    const SegmentBlock *blocks = segment->blocks;
    if (text_matcher_needs_whole(worker->matcher)) {
        if (blocks[block].starts_inside && blocks[block].first_text == text)
            return STATUS_OK;
        worker->whole.size = 0;
        TRY(segment_append_text(segment, text, &worker->ahead, &worker->whole, error));
        piece = buffer_text(&worker->whole);
    }
    TextScan scan;
    TRY(text_matcher_scan(worker->matcher, piece, &scan, error));
    while (scan.pending && blocks[++block].first_text == text) {
        Text rest;
        TRY(segment_read_block(segment, block, &worker->ahead, &rest, error));
        text_matcher_resume(worker->matcher, segment_next_piece(&rest), &scan);
    }
    *found = scan.found;
    return STATUS_OK;
}

static Status scan_block(const TextSearch *search, TextWorker *worker, BlockPlace place, Error *error) {
    const Segment *segment = search->texts->segments[place.segment];
    uint8_t *states = search->states + search->texts->firsts[place.segment];
    Text rest;
    TRY(segment_read_block(segment, place.block, &worker->cursor, &rest, error));
    for (uint32_t text = segment->blocks[place.block].first_text; text <= segment_last_text(segment, place.block);
         text++) {
        Text piece = segment_next_piece(&rest);
        bool found = false;
        if (is_wanted(&states[text]))
            TRY(scan_piece(worker, segment, place.block, text, piece, &found, error));
        if (found)
            __atomic_store_n(&states[text], TEXT_FOUND, __ATOMIC_RELAXED);
    }
    return STATUS_OK;
}

static Status scan_run(void *context, size_t run, unsigned index, Error *error) {
    const SearchPass *pass = context;
    const TextSearch *search = pass->search;
    TextWorker *worker = &pass->workers[index];
    if (!worker->matcher)
        TRY(text_matcher_open(search->plan, search->leaf, &worker->matcher, error));
    const BlockPlace *places = (const BlockPlace *)pass->places.data;
    size_t end = min_u64((run + 1) * pass->run_length, pass->places.size / sizeof *places);
    for (size_t i = run * pass->run_length; i < end; i++)
        if (block_is_wanted(search, places[i]))
            TRY(scan_block(search, worker, places[i], error));
    return STATUS_OK;
}

static Status run_pass(SearchPass *pass, Error *error) {
    const TextSearch *search = pass->search;
    for (uint32_t segment = 0; segment < search->texts->segment_count; segment++)
        TRY(choose_blocks(pass, segment, error));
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
    }
    free(pass.workers);
    buffer_free(&pass.places);
    buffer_free(&pass.folded);
    buffer_free(&pass.row);
    buffer_free(&pass.sets);
    return status;
}
