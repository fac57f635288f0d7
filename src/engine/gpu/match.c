// Running a job: one upload, a kernel or a few for each name or path leaf, the filter, and one wait for the count. Only
// a leaf that may answer DFA_MAYBE costs another wait.
#include <stdlib.h>

#include "engine/gpu/private.h"
#include "index-format/signature.h"

// Each row lets about a fifth of the blocks through, and the rows of one literal are far from independent.
enum { ROWS_A_LITERAL = 6 };

typedef struct {
    GpuHits *hits;
    LeafBinding *bindings;
    // The head of the Hits' block, as offsets, and its image on the host.
    size_t plan, leaves, hidden, ranks, count, head_size;
    char *image;
    // SCRATCH_MAIN, as offsets. The leaves' own bitmaps come last.
    size_t maybe, common_yes, common_maybe, folder_states, leaf_bits;
    void *scratch;
} MatchRun;

// Appends rows for trigrams from all along a literal. False if it has none, or they find no room.
static bool add_literal(GpuNameMatch *match, Text literal) {
    size_t trigrams = literal.size < 3 ? 0 : literal.size - 2;
    size_t count = min_u64(trigrams, ROWS_A_LITERAL);
    if (count == 0 || match->row_count + count > GPU_MAX_ROWS)
        return false;
    for (size_t i = 0; i < count; i++)
        match->rows[match->row_count++] =
            (uint16_t)signature_row(literal.data + i * (trigrams - 1) / max_u64(count - 1, 1));
    match->rows[match->row_count - 1] |= GPU_ROW_ENDS_LITERAL;
    return true;
}

// A clause is left out, and so passes every block, unless each of its literals has rows.
static void add_required(GpuNameMatch *match, const RequiredLiteral *literals, size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t rows_before = match->row_count;
        bool usable = true;
        for (end = first; end < count && literals[end].clause == literals[first].clause; end++)
            usable = usable && add_literal(match, (Text){literals[end].bytes, literals[end].size});
        if (usable)
            match->rows[match->row_count - 1] |= GPU_ROW_ENDS_CLAUSE;
        else
            match->row_count = rows_before;
    }
}

GpuNameMatch gpu_name_match(const GpuHits *hits, const PlanLeaf *leaf) {
    const Plan *plan = hits->job.plan;
    GpuNameMatch match = {
        .snapshot = hits->resident->view,
        .kind = leaf_is_path(leaf) ? LEAF_NAME_DFA : leaf->kind,
        .reads_keys = leaf->subject == SUBJECT_KEY,
        .pattern = plan_at(hits->plan, leaf->kind == LEAF_TEXT ? leaf->text : leaf->automaton),
    };
    if (match.kind == LEAF_NAME_DFA) {
        match.pattern_size = ((const Dfa *)plan_at(plan, leaf->automaton))->states;
        match.skips_ascii = leaf->kind == LEAF_NAME_DFA && leaf->subject == SUBJECT_NON_ASCII;
    }
    if (leaf->kind == LEAF_TEXT) {
        Text text = {plan_at(plan, leaf->text), leaf->text.size};
        match.pattern_size = leaf->text.size;
        match.skips_ascii = !text_is_ascii(text);
        if (add_literal(&match, text))
            match.rows[match.row_count - 1] |= GPU_ROW_ENDS_CLAUSE;
    } else if (leaf_is_name(leaf)) {
        add_required(&match, plan_at(plan, leaf->required), leaf->required.size / sizeof(RequiredLiteral));
    }
    return match;
}

static size_t leaf_bitmap_size(const GpuSnapshot *view, const PlanLeaf *leaf) {
    if (!leaf_is_name(leaf) && !leaf_is_path(leaf))
        return 0;
    return gpu_bitmap_size(leaf_is_name(leaf) ? view->names : view->entries);
}

static Status reserve_scratch(MatchRun *run, Error *error) {
    const Plan *plan = run->hits->job.plan;
    const GpuSnapshot *view = &run->hits->resident->view;
    bool has_path = false;
    size_t maybe_size = 0;
    size_t leaves_size = 0;
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++) {
        const PlanLeaf *leaf = plan_leaf(plan, i);
        if (leaf->kind == LEAF_CONTENT || leaf->kind == LEAF_STORED_TEXT ||
            (leaf_is_column(leaf) && !view->columns[leaf->column].blocks))
            return error_set(error, STATUS_UNAVAILABLE, "the query reads something that is not kept on the GPU");
        has_path |= leaf_is_path(leaf);
        maybe_size = max_u64(maybe_size, leaf->pattern.size ? leaf_bitmap_size(view, leaf) : 0);
        leaves_size += leaf_bitmap_size(view, leaf);
    }
    size_t size = 0;
    run->maybe = gpu_place(&size, maybe_size);
    run->common_yes = gpu_place(&size, has_path ? gpu_bitmap_size(view->names) : 0);
    run->common_maybe = gpu_place(&size, has_path ? gpu_bitmap_size(view->names) : 0);
    run->folder_states = gpu_place(&size, has_path ? (view->folder_count + 1) * sizeof(uint16_t) : 0);
    run->leaf_bits = gpu_place(&size, leaves_size);
    return gpu_memory_scratch(run->hits->gpu, SCRATCH_MAIN, size, &run->scratch, error);
}

static Status reserve_block(MatchRun *run, Error *error) {
    GpuHits *hits = run->hits;
    const Plan *plan = hits->job.plan;
    size_t rank_count = 0;
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++)
        rank_count += run->bindings[i].rank_count;
    size_t size = 0;
    run->plan = gpu_place(&size, plan->size);
    run->leaves = gpu_place(&size, plan_leaf_count(plan) * sizeof(GpuLeaf));
    run->hidden = gpu_place(&size, hits->job.hidden_count * sizeof(IdRange));
    run->ranks = gpu_place(&size, rank_count * sizeof(uint32_t));
    run->count = gpu_place(&size, sizeof(uint32_t));
    run->head_size = gpu_place(&size, gpu_bitmap_size(hits->resident->view.entries));
    TRY(gpu_memory_borrow(hits->gpu, size, &hits->block, error));
    hits->plan = gpu_at(hits->block.memory, run->plan);
    hits->bits = gpu_at(hits->block.memory, run->head_size);
    return STATUS_OK;
}

static Status upload_head(MatchRun *run, Error *error) {
    GpuHits *hits = run->hits;
    const EngineJob *job = &hits->job;
    run->image = calloc(1, run->head_size);
    if (!run->image)
        return error_no_memory(error);
    memcpy(run->image + run->plan, job->plan, job->plan->size);
    if (job->hidden_count)
        memcpy(run->image + run->hidden, job->hidden, job->hidden_count * sizeof(IdRange));
    GpuLeaf *leaves = gpu_at(run->image, run->leaves);
    uint32_t *ranks = gpu_at(run->image, run->ranks);
    size_t bits = run->leaf_bits;
    for (uint32_t i = 0; i < plan_leaf_count(job->plan); i++) {
        const LeafBinding *binding = &run->bindings[i];
        leaves[i] = (GpuLeaf){.bits = gpu_at(run->scratch, bits), .range = binding->range, .folder = binding->folder};
        bits += leaf_bitmap_size(&hits->resident->view, plan_leaf(job->plan, i));
        for (uint32_t rank = 0; rank < binding->rank_count; rank++)
            *ranks++ = binding->ranks[rank];
    }
    hits->gpu->runtime->upload(hits->gpu->stream, hits->block.memory, run->image, run->head_size);
    return STATUS_OK;
}

static GpuLeaf *device_leaf(const MatchRun *run, uint32_t leaf) {
    return (GpuLeaf *)gpu_at(run->hits->block.memory, run->leaves) + leaf;
}

static void match_path(const MatchRun *run, uint32_t index, GpuOutcomes outcomes) {
    const GpuEngine *gpu = run->hits->gpu;
    GpuNameMatch names = gpu_name_match(run->hits, plan_leaf(run->hits->job.plan, index));
    GpuPathMatch path = {
        .snapshot = names.snapshot,
        .dfa = names.pattern,
        .reads_keys = names.reads_keys,
        .top_state = run->bindings[index].top_state,
        .folder_states = gpu_at(run->scratch, run->folder_states),
        .ticket = &device_leaf(run, index)->ticket,
        .common_state = &device_leaf(run, index)->common_state,
        .common.yes = gpu_at(run->scratch, run->common_yes),
        .common.maybe = outcomes.maybe ? gpu_at(run->scratch, run->common_maybe) : NULL,
        .outcomes = outcomes,
    };
    names.start = path.common_state;
    names.outcomes = path.common;
    gpu->kernels->match_folders(gpu->stream, &path);
    gpu->kernels->match_names(gpu->stream, &names);
    gpu->kernels->match_paths(gpu->stream, &path);
}

static void match_name(const MatchRun *run, uint32_t index, const uint32_t *ranks, GpuOutcomes outcomes) {
    const GpuEngine *gpu = run->hits->gpu;
    GpuNameMatch match = gpu_name_match(run->hits, plan_leaf(run->hits->job.plan, index));
    match.outcomes = outcomes;
    if (match.kind == LEAF_EXTENSION) {
        match.pattern = ranks;
        match.pattern_size = run->bindings[index].rank_count;
    }
    gpu->kernels->match_names(gpu->stream, &match);
}

static Status match_leaves(const MatchRun *run, Error *error) {
    const Plan *plan = run->hits->job.plan;
    const GpuLeaf *leaves = gpu_at(run->image, run->leaves);
    const uint32_t *ranks = gpu_at(run->hits->block.memory, run->ranks);
    for (uint32_t i = 0; i < plan_leaf_count(plan); ranks += run->bindings[i++].rank_count) {
        const PlanLeaf *leaf = plan_leaf(plan, i);
        if (!leaf_is_name(leaf) && !leaf_is_path(leaf))
            continue;
        TRY(cancel_status(run->hits->job.cancel, error));
        GpuOutcomes outcomes = {.yes = (uint32_t *)leaves[i].bits};
        if (leaf->pattern.size) {
            outcomes.maybe = gpu_at(run->scratch, run->maybe);
            outcomes.maybe_count = &device_leaf(run, i)->maybe_count;
        }
        if (leaf_is_path(leaf))
            match_path(run, i, outcomes);
        else
            match_name(run, i, ranks, outcomes);
        if (outcomes.maybe)
            TRY(gpu_recheck(run->hits, i, &outcomes, error));
    }
    return STATUS_OK;
}

static Status match(MatchRun *run, Error *error) {
    GpuHits *hits = run->hits;
    TRY(reserve_scratch(run, error));
    TRY(reserve_block(run, error));
    TRY(upload_head(run, error));
    TRY(match_leaves(run, error));
    GpuFilter filter = {
        .snapshot = hits->resident->view,
        .plan = hits->plan,
        .leaves = device_leaf(run, 0),
        .hidden = gpu_at(hits->block.memory, run->hidden),
        .hidden_count = hits->job.hidden_count,
        .hits = hits->bits,
        .count = gpu_at(hits->block.memory, run->count),
    };
    hits->gpu->kernels->filter(hits->gpu->stream, &filter);
    hits->gpu->runtime->download(hits->gpu->stream, &hits->hits.count, filter.count, sizeof hits->hits.count);
    return STATUS_OK;
}

static Status find_hits(GpuHits *hits, Error *error) {
    hits->resident = gpu_resident_find(hits->gpu, hits->job.snapshot);
    if (!hits->resident)
        return error_set(error, STATUS_UNAVAILABLE, "the snapshot is not on the GPU");
    MatchRun run = {.hits = hits};
    TRY(binding_make(&hits->job, &run.bindings, error));
    Status status = gpu_begin(hits, error);
    if (status == STATUS_OK && hits->resident->view.entries)
        status = match(&run, error);
    status = gpu_end(hits->gpu, status, error);
    free(run.image);
    binding_free(hits->job.plan, run.bindings);
    return status;
}

Status gpu_run(Engine *engine, const EngineJob *job, Hits **hits, Error *error) {
    *hits = NULL;
    GpuHits *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory(error);
    *made = (GpuHits){.hits = {.engine = engine, .on_gpu = true}, .gpu = (GpuEngine *)engine, .job = *job};
    Status status = find_hits(made, error);
    if (status == STATUS_OK)
        *hits = &made->hits;
    else
        gpu_release(&made->hits);
    return status;
}

void gpu_release(Hits *hits) {
    GpuHits *own = (GpuHits *)hits;
    if (!own)
        return;
    gpu_memory_give_back(own->gpu, &own->order);
    gpu_memory_give_back(own->gpu, &own->block);
    gpu_resident_drop(own->gpu, own->resident);
    free(own);
}
