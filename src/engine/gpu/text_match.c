// A text leaf on the card: one scan gives a bit for each text, and the links turn those into a bit for each entry. In
// between, the host decides the texts that the scan left open, and those of segments that found no room. The card is
// free meanwhile, so the bitmaps lie in a block of the run's own.
#include <stdlib.h>

#include "engine/gpu/text.h"
#include "engine/text_search.h"

// If the host would get more than this part of the texts, the CPU engine is faster, as the other terms narrow its work.
enum { HOST_SHARE = 8 };

typedef struct {
    GpuHits *hits;
    const PlanLeaf *leaf;
    const StoredText *texts;
    GpuTextSegment *segments; // those that are resident
    uint8_t *states;          // of the texts, for the host's part; NULL while it has none
    uint32_t *bits;           // the host's copy of both bitmaps
    size_t bitmap_size;
    GpuBlock block;
    GpuTextScan scan;
} TextRun;

static Status reserve_states(TextRun *run, Error *error) {
    if (!run->states && !(run->states = calloc((size_t)stored_text_count(run->texts) + 1, 1)))
        return error_no_memory(error);
    return STATUS_OK;
}

static Status list_segments(TextRun *run, Error *error) {
    const StoredText *texts = run->texts;
    if (!(run->segments = calloc((size_t)texts->segment_count + 1, sizeof *run->segments)))
        return error_no_memory(error);
    for (uint32_t i = 0; i < texts->segment_count; i++) {
        const SegmentHeader *header = &texts->segments[i]->header;
        const GpuTextPart *part = gpu_text_find(run->hits->gpu, header->start.id);
        uint32_t stripes = (uint32_t)groups_of(header->size, GPU_STRIPE_SIZE);
        if (!part) {
            TRY(reserve_states(run, error));
            memset(run->states + texts->firsts[i], TEXT_WANTED, header->text_count);
            continue;
        }
        run->segments[run->scan.segment_count++] = (GpuTextSegment){
            .chunks = part->block.memory,
            .slice_texts = gpu_at(part->block.memory, (size_t)stripes * GPU_STRIPE_SIZE),
            .first_stripe = run->scan.stripes,
            .stripes = stripes,
            .first_text = texts->firsts[i],
            .text_count = header->text_count,
        };
        run->scan.stripes += stripes;
    }
    return STATUS_OK;
}

static uint32_t count_ascii_states(const Dfa *dfa) {
    uint32_t count = dfa->start + 1;
    for (uint32_t state = 0; state < count && count <= 256; state++)
        for (uint8_t byte = 0; byte < 0x80; byte++)
            count = (uint32_t)max_u64(count, dfa_step(dfa, state, byte) + 1);
    return count <= 256 ? count : 0;
}

static Status start_scan(TextRun *run, Error *error) {
    GpuEngine *gpu = run->hits->gpu;
    GpuTextScan *scan = &run->scan;
    const Dfa *dfa = plan_at(run->hits->job.plan, run->leaf->automaton);
    size_t list_size = scan->segment_count * sizeof *run->segments;
    size_t size = 0;
    run->bitmap_size = gpu_bitmap_size(stored_text_count(run->texts));
    gpu_place(&size, 2 * run->bitmap_size + 2 * sizeof(uint32_t));
    size_t list = gpu_place(&size, list_size);
    size_t automaton = gpu_place(&size, run->leaf->automaton.size);
    size_t slice_ends = gpu_place(&size, (size_t)scan->stripes * GPU_STRIPE_SLICES * sizeof(uint16_t));
    scan->long_run_capacity = 4 * scan->stripes + 256;
    size_t long_runs = gpu_place(&size, scan->long_run_capacity * sizeof(GpuLongRun));
    TRY(gpu_memory_borrow(gpu, size, &run->block, error));
    void *memory = run->block.memory;
    scan->segments = gpu_at(memory, list);
    scan->dfa = gpu_at(memory, automaton);
    scan->states = dfa->states;
    scan->classes = dfa->classes;
    scan->entry = (uint32_t)run->leaf->low;
    scan->ascii_states = count_ascii_states(dfa);
    scan->yes = memory;
    scan->maybe = gpu_at(scan->yes, run->bitmap_size);
    scan->any_maybe = gpu_at(scan->maybe, run->bitmap_size);
    scan->slice_ends = gpu_at(memory, slice_ends);
    scan->long_runs = gpu_at(memory, long_runs);
    scan->long_run_count = scan->any_maybe + 1;
    gpu->runtime->fill(gpu->stream, memory, 0, list);
    if (list_size)
        gpu->runtime->upload(gpu->stream, gpu_at(memory, list), run->segments, list_size);
    gpu->runtime->upload(gpu->stream, gpu_at(memory, automaton), dfa, run->leaf->automaton.size);
    gpu->kernels->scan_text(gpu->stream, scan);
    return STATUS_OK;
}

// Sets `bits` if the host has work.
static Status scan_texts(TextRun *run, Error *error) {
    GpuEngine *gpu = run->hits->gpu;
    uint32_t any_maybe = 0;
    TRY(list_segments(run, error));
    TRY(start_scan(run, error));
    TRY(gpu_fetch(gpu, &any_maybe, run->scan.any_maybe, sizeof any_maybe, error));
    if (!any_maybe && !run->states)
        return STATUS_OK;
    TRY(reserve_states(run, error));
    if (!(run->bits = malloc(2 * run->bitmap_size)))
        return error_no_memory(error);
    return gpu_fetch(gpu, run->bits, run->scan.yes, 2 * run->bitmap_size, error);
}

static Status finish_on_host(TextRun *run, Error *error) {
    const EngineJob *job = &run->hits->job;
    uint32_t count = stored_text_count(run->texts);
    uint32_t *yes = run->bits;
    const uint32_t *maybe = gpu_at(yes, run->bitmap_size);
    uint32_t open = 0;
    for (uint32_t text = 0; text < count; text++) {
        if ((maybe[text / 32] & ~yes[text / 32]) >> text % 32 & 1) {
            run->states[text] = TEXT_WANTED;
            open++;
        }
    }
    if (job->may_decline && open > count / HOST_SHARE)
        return error_set(error, STATUS_UNAVAILABLE, "%s", "");
    TextSearch search = {run->texts, job->plan, run->leaf, run->states, run->hits->gpu->pool, job->cancel};
    TRY(text_search_run(&search, error));
    for (uint32_t text = 0; text < count; text++)
        yes[text / 32] |= (uint32_t)(run->states[text] == TEXT_FOUND) << text % 32;
    return STATUS_OK;
}

static Status link_texts(TextRun *run, GpuBlock *entries, Error *error) {
    GpuEngine *gpu = run->hits->gpu;
    size_t size = gpu_bitmap_size(run->hits->view.entries);
    bool takes_unread = leaf_takes_unread(run->leaf);
    TRY(gpu_memory_borrow(gpu, size, entries, error));
    gpu->runtime->fill(gpu->stream, entries->memory, !run->texts && takes_unread ? 0xff : 0, size);
    if (!run->texts)
        return STATUS_OK;
    const GpuTextPart *links = gpu_text_find(gpu, run->texts->id);
    if (!links)
        return error_set(error, STATUS_UNAVAILABLE, "the text is not on the GPU");
    if (run->bits)
        gpu->runtime->upload(gpu->stream, run->scan.yes, run->bits, run->bitmap_size);
    gpu->kernels->link_text(gpu->stream, &(GpuTextLinks){links->block.memory, run->texts->link_count, TEXT_UNREAD,
                                                         takes_unread, run->scan.yes, entries->memory});
    return STATUS_OK;
}

static Status match_texts(TextRun *run, GpuBlock *entries, Error *error) {
    GpuHits *hits = run->hits;
    Status status = gpu_begin(hits, 0, error);
    if (status == STATUS_OK && run->texts && stored_text_count(run->texts))
        status = scan_texts(run, error);
    if (status == STATUS_OK && run->bits) {
        TRY(gpu_end(hits->gpu, status, error));
        TRY(finish_on_host(run, error));
        status = gpu_begin(hits, 0, error);
    }
    if (status == STATUS_OK)
        status = link_texts(run, entries, error);
    return gpu_end(hits->gpu, status, error);
}

Status gpu_text_match(GpuHits *hits, const PlanLeaf *leaf, GpuBlock *entries, Error *error) {
    TextRun run = {hits, leaf, hits->job.texts};
    Status status = match_texts(&run, entries, error);
    gpu_memory_give_back(hits->gpu, &run.block);
    free(run.segments);
    free(run.states);
    free(run.bits);
    return status;
}
