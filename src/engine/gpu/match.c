// Running a job: one upload, a kernel or a few for each pass of its program, the filter, and one wait for the count.
//
// A pass that may answer DFA_MAYBE costs another wait. If it does leave names open, the job lets go of the card while
// PCRE2 decides them. So the passes' bitmaps lie in a block of the job's own, and not in the shared scratch.
#include <stdlib.h>

#include "engine/gpu/text.h"
#include "engine/listed.h"

typedef struct {
    GpuHits *hits;
    LeafBinding *bindings;
    GpuProgram program; // its image grows into the head of the Hits' block
    // In that image.
    size_t leaves, hidden, ranks, count;
    // In SCRATCH_MAIN, while the passes run.
    size_t maybe, uncommon, results, folder_codes;
    void *scratch;
    GpuBlock bitmaps; // of the passes, and then the summary
    GpuBlock *texts;  // by leaf: the entries of those that are of text
    GpuSummary summary;
    GpuRecheck *rechecks; // by pass
    bool has_rechecks;
    Buffer prefixes[2]; // of the snapshot's paths: as it is, and its key
} MatchRun;

static uint32_t bits_of(const MatchRun *run, const GpuPass *pass) {
    const GpuSnapshot *view = &run->hits->view;
    return leaf_is_name(plan_leaf(run->program.plan, pass->leaf)) ? view->names : view->entries;
}

static GpuLeaf *host_leaf(const MatchRun *run, uint32_t leaf) {
    return (GpuLeaf *)gpu_at(run->program.image.data, run->leaves) + leaf;
}

static GpuLeaf *device_leaf(const MatchRun *run, uint32_t leaf) {
    return (GpuLeaf *)gpu_at(run->hits->block.memory, run->leaves) + leaf;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name that it is given
#define EACH_PASS(pass, run)                                                                                           \
    for (const GpuPass *pass = (run)->program.passes; pass < (run)->program.passes + (run)->program.pass_count;        \
         pass++)                                                                                                       \
        if (!pass->absorbed)
// NOLINTEND(bugprone-macro-parentheses)

// The columns that the filter reads, a bit for each.
static Status find_columns(const Plan *plan, uint32_t *columns, Error *error) {
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++) {
        const PlanLeaf *leaf = plan_leaf(plan, i);
        if (leaf->kind == LEAF_CONTENT ||
            (leaf_is_column(leaf) && !(column_table[leaf->column].traits & COLUMN_IS_ON_GPU)))
            return error_set(error, STATUS_UNAVAILABLE, "the query reads something that is not kept on the GPU");
        if (leaf_is_column(leaf))
            *columns |= 1U << leaf->column;
    }
    return STATUS_OK;
}

static void set_listed(void *bitmap, uint32_t node, IdRange entries) {
    (void)node;
    uint8_t *bytes = bitmap;
    for (; entries.first < entries.end && entries.first % 8; entries.first++)
        bytes[entries.first / 8] |= (uint8_t)(1U << entries.first % 8);
    for (; entries.first < entries.end && entries.end % 8; entries.end--)
        bytes[(entries.end - 1) / 8] |= (uint8_t)(1U << (entries.end - 1) % 8);
    if (entries.first < entries.end)
        memset(bytes + entries.first / 8, 0xff, (entries.end - entries.first) / 8);
}

// The host finds a list's entries, and their bitmap goes to the card with the image.
static Status append_listed(MatchRun *run, uint32_t leaf, Error *error) {
    const EngineJob *job = &run->hits->job;
    Buffer *image = &run->program.image;
    size_t place = gpu_program_align(&run->program);
    buffer_append_zeros(image, gpu_bitmap_size(run->hits->view.entries));
    TRY(buffer_status(image, error));
    host_leaf(run, leaf)->listed = place;
    return listed_find(job, plan_leaf(job->plan, leaf), run->hits->gpu->pool, set_listed, image->data + place, error);
}

static Status complete_image(MatchRun *run, Error *error) {
    const EngineJob *job = &run->hits->job;
    GpuProgram *program = &run->program;
    uint32_t leaves = plan_leaf_count(job->plan);
    run->leaves = gpu_program_align(program);
    for (const LeafBinding *binding = run->bindings; binding < run->bindings + leaves; binding++)
        buffer_append(&program->image, &(GpuLeaf){.range = binding->range, .folder = binding->folder}, sizeof(GpuLeaf));
    run->hidden = gpu_program_align(program);
    buffer_append(&program->image, job->hidden, job->hidden_count * sizeof(IdRange));
    run->ranks = gpu_program_align(program);
    for (const LeafBinding *binding = run->bindings; binding < run->bindings + leaves; binding++)
        buffer_append(&program->image, binding->ranks, binding->rank_count * sizeof *binding->ranks);
    for (uint32_t leaf = 0; leaf < leaves; leaf++)
        if (plan_leaf(job->plan, leaf)->kind == LEAF_LISTED)
            TRY(append_listed(run, leaf, error));
    run->count = gpu_program_align(program);
    buffer_append_zeros(&program->image, sizeof(uint32_t));
    return buffer_status(&program->image, error);
}

static Status reserve_scratch(MatchRun *run, Error *error) {
    const GpuSnapshot *view = &run->hits->view;
    bool has_path = false;
    size_t maybe_size = 0;
    EACH_PASS(pass, run) {
        has_path |= pass->method == GPU_BY_PATH_TABLE;
        maybe_size = max_u64(maybe_size, pass->unsettled ? gpu_bitmap_size(bits_of(run, pass)) : 0);
    }
    size_t size = 0;
    run->maybe = gpu_place(&size, maybe_size);
    run->uncommon = gpu_place(&size, has_path ? gpu_bitmap_size(view->names) : 0);
    run->results = gpu_place(&size, has_path ? view->names : 0);
    run->folder_codes = gpu_place(&size, has_path ? (view->folder_count + 1) * sizeof(uint16_t) : 0);
    return gpu_memory_scratch(run->hits->gpu, SCRATCH_MAIN, size, &run->scratch, error);
}

static Status reserve_bitmaps(MatchRun *run, Error *error) {
    uint32_t names = run->hits->view.names;
    GpuSummary *summary = &run->summary;
    *summary = (GpuSummary){run->program.first_name_leaf, GPU_SUMMARY_LEAST_SHIFT};
    while (names >> summary->shift >= GPU_SUMMARY_BITS)
        summary->shift++;
    summary->words = summary->leaf == NO_ID ? 0 : (names >> summary->shift) / 32 + 1;
    size_t size = 0;
    gpu_place(&size, summary->words * sizeof(uint32_t));
    size_t next = size;
    EACH_PASS(pass, run)
    gpu_place(&size, gpu_bitmap_size(bits_of(run, pass)));
    if (size)
        TRY(gpu_memory_borrow(run->hits->gpu, size, &run->bitmaps, error));
    summary->bits = run->bitmaps.memory;
    EACH_PASS(pass, run)
    host_leaf(run, pass->leaf)->bits =
        gpu_at(run->bitmaps.memory, gpu_place(&next, gpu_bitmap_size(bits_of(run, pass))));
    return STATUS_OK;
}

static Status upload_image(MatchRun *run, Error *error) {
    GpuHits *hits = run->hits;
    const Buffer *image = &run->program.image;
    size_t size = 0;
    gpu_place(&size, image->size);
    size_t bits = gpu_place(&size, gpu_bitmap_size(hits->view.entries));
    TRY(gpu_memory_borrow(hits->gpu, size, &hits->block, error));
    hits->plan = hits->block.memory;
    hits->bits = gpu_at(hits->block.memory, bits);
    hits->gpu->runtime->upload(hits->gpu->stream, hits->block.memory, image->data, image->size);
    return STATUS_OK;
}

static void match_path(const MatchRun *run, const GpuPass *pass, GpuNameMatch *names) {
    const GpuEngine *gpu = run->hits->gpu;
    const Dfa *dfa = gpu_at(run->program.image.data, pass->dfa_offset);
    GpuPathMatch path = {
        .snapshot = names->snapshot,
        .dfa = names->pattern,
        .table = names->table,
        .reads_keys = names->reads_keys,
        .top_state =
            dfa_run(dfa, dfa->start, run->prefixes[names->reads_keys].data, run->prefixes[names->reads_keys].size),
        .uncommon = gpu_at(run->scratch, run->uncommon),
        .results = gpu_at(run->scratch, run->results),
        .folder_codes = gpu_at(run->scratch, run->folder_codes),
        .ticket = &device_leaf(run, pass->leaf)->ticket,
        .outcomes = names->outcomes,
    };
    names->results = gpu_at(run->scratch, run->results);
    names->outcomes = (GpuOutcomes){gpu_at(run->scratch, run->uncommon)};
    gpu->kernels->match_names(gpu->stream, names);
    gpu->kernels->match_paths(gpu->stream, &path);
}

static const uint32_t *device_ranks(const MatchRun *run, uint32_t leaf) {
    const uint32_t *ranks = gpu_at(run->hits->block.memory, run->ranks);
    for (uint32_t i = 0; i < leaf; i++)
        ranks += run->bindings[i].rank_count;
    return ranks;
}

// The CPU engine spares PCRE2 the lists, and whatever the other terms rule out.
static bool is_work_for_the_cpu(const MatchRun *run, uint32_t open, uint32_t all) {
    return open > all / (run->program.step_count > 1 ? 256 : 4);
}

static Status run_pass(MatchRun *run, const GpuPass *pass, Error *error) {
    GpuHits *hits = run->hits;
    GpuNameMatch match = gpu_pass_name_match(&run->program, pass, &hits->view, hits->block.memory);
    GpuOutcomes outcomes = {host_leaf(run, pass->leaf)->bits};
    if (pass->unsettled) {
        outcomes.maybe = gpu_at(run->scratch, run->maybe);
        outcomes.maybe_count = &device_leaf(run, pass->leaf)->maybe_count;
    }
    match.outcomes = outcomes;
    if (pass->method == GPU_BY_EXTENSION) {
        match.pattern = device_ranks(run, pass->leaf);
        match.pattern_size = run->bindings[pass->leaf].rank_count;
    }
    if (pass->method == GPU_BY_PATH_TABLE)
        match_path(run, pass, &match);
    else
        hits->gpu->kernels->match_names(hits->gpu->stream, &match);
    if (!pass->unsettled)
        return STATUS_OK;
    GpuRecheck *recheck = &run->rechecks[pass - run->program.passes];
    TRY(gpu_fetch(hits->gpu, &recheck->count, outcomes.maybe_count, sizeof recheck->count, error));
    if (hits->job.may_decline && is_work_for_the_cpu(run, recheck->count, bits_of(run, pass)))
        return error_set(error, STATUS_UNAVAILABLE, "%s", "");
    TRY(gpu_recheck_fetch(hits->gpu, outcomes.maybe, bits_of(run, pass), recheck, error));
    run->has_rechecks |= recheck->count > 0;
    return STATUS_OK;
}

static Status run_passes(MatchRun *run, Error *error) {
    TRY(reserve_scratch(run, error));
    TRY(reserve_bitmaps(run, error));
    TRY(upload_image(run, error));
    EACH_PASS(pass, run) {
        TRY(cancel_status(run->hits->job.cancel, error));
        TRY(run_pass(run, pass, error));
    }
    return STATUS_OK;
}

static Status run_filter(MatchRun *run, Error *error) {
    GpuHits *hits = run->hits;
    GpuEngine *gpu = hits->gpu;
    const GpuProgram *program = &run->program;
    for (size_t i = 0; i < program->pass_count; i++)
        TRY(gpu_recheck_send(gpu, &run->rechecks[i], host_leaf(run, program->passes[i].leaf)->bits, error));
    uint32_t words = (uint32_t)(gpu_bitmap_size(hits->view.names) / sizeof(uint32_t));
    for (const GpuJoin *join = program->joins; join < program->joins + program->join_count; join++)
        gpu->kernels->join_bits(gpu->stream,
                                &(GpuJoinBits){host_leaf(run, join->target)->bits, host_leaf(run, join->source)->bits,
                                               words, join->negate_target, join->negate_source, join->is_and});
    GpuFilter filter = {
        .snapshot = hits->view,
        .plan = hits->plan,
        .steps = gpu_at(hits->block.memory, program->steps_offset),
        .step_count = program->step_count,
        .leaves = device_leaf(run, 0),
        .summary = run->summary,
        .hidden = gpu_at(hits->block.memory, run->hidden),
        .hidden_count = hits->job.hidden_count,
        .hits = hits->bits,
        .count = gpu_at(hits->block.memory, run->count),
    };
    gpu->kernels->filter(gpu->stream, &filter);
    gpu->runtime->download(gpu->stream, &hits->hits.count, filter.count, sizeof hits->hits.count);
    return STATUS_OK;
}

static Status prepare(MatchRun *run, Error *error) {
    const EngineJob *job = &run->hits->job;
    TRY(binding_make(job, &run->bindings, error));
    TRY(gpu_program_make(job->plan, &run->program, error));
    TRY(complete_image(run, error));
    buffer_append_string(&run->prefixes[0], job->snapshot->prefix);
    text_append_key(&run->prefixes[1], text_of(job->snapshot->prefix));
    run->rechecks = calloc(run->program.pass_count + 1, sizeof *run->rechecks);
    return run->rechecks && !run->prefixes[0].failed && !run->prefixes[1].failed ? STATUS_OK : error_no_memory(error);
}

static Status match_texts(MatchRun *run, Error *error) {
    const Plan *plan = run->hits->job.plan;
    for (uint32_t leaf = 0; leaf < plan_leaf_count(plan); leaf++) {
        if (plan_leaf(plan, leaf)->kind != LEAF_STORED_TEXT)
            continue;
        if (!run->texts && !(run->texts = calloc(plan_leaf_count(plan), sizeof *run->texts)))
            return error_no_memory(error);
        TRY(gpu_text_match(run->hits, plan_leaf(plan, leaf), &run->texts[leaf], error));
        host_leaf(run, leaf)->bits = run->texts[leaf].memory;
    }
    return STATUS_OK;
}

static Status match(MatchRun *run, Error *error) {
    GpuHits *hits = run->hits;
    uint32_t columns = 0;
    TRY(find_columns(hits->job.plan, &columns, error));
    TRY(prepare(run, error));
    TRY(match_texts(run, error));
    Status status = gpu_begin(hits, columns, error);
    if (status == STATUS_OK)
        status = run_passes(run, error);
    if (status == STATUS_OK && run->has_rechecks) {
        TRY(gpu_end(hits->gpu, status, error));
        for (uint32_t i = 0; i < run->program.pass_count; i++)
            TRY(gpu_recheck_decide(hits, &run->program, i, &run->rechecks[i], error));
        status = gpu_begin(hits, 0, error);
    }
    if (status == STATUS_OK)
        status = run_filter(run, error);
    return gpu_end(hits->gpu, status, error);
}

static Status find_hits(GpuHits *hits, Error *error) {
    hits->resident = gpu_resident_find(hits->gpu, hits->job.snapshot);
    if (!hits->resident)
        return error_set(error, STATUS_UNAVAILABLE, "the snapshot is not on the GPU");
    hits->view = hits->resident->view;
    if (!hits->view.entries)
        return cancel_status(hits->job.cancel, error);
    MatchRun run = {.hits = hits};
    Status status = match(&run, error);
    for (size_t i = 0; run.rechecks && i < run.program.pass_count; i++)
        free(run.rechecks[i].ids);
    free(run.rechecks);
    gpu_memory_give_back(hits->gpu, &run.bitmaps);
    for (uint32_t leaf = 0; run.texts && leaf < plan_leaf_count(hits->job.plan); leaf++)
        gpu_memory_give_back(hits->gpu, &run.texts[leaf]);
    free(run.texts);
    gpu_program_free(&run.program);
    binding_free(hits->job.plan, run.bindings);
    buffer_free(&run.prefixes[0]);
    buffer_free(&run.prefixes[1]);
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
    gpu_columns_let_go(own);
    gpu_resident_drop(own->gpu, own->resident);
    free(own);
}
