#include "tests/gpu/engine_pair.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/binding.h"
#include "engine/cpu/cpu.h"
#include "query/query.h"
#include "tests/support/random_groups.h"
#include "tests/support/testing.h"

Engines engines_open(GpuOptions options) {
    Error error;
    Engines engines = {.pool = pool_create(4)};
    if (gpu_engine_open(&options, engines.pool, &engines.gpu, &error) != STATUS_OK) {
        printf("skipped: %s\n", error.message);
        pool_destroy(engines.pool);
        exit(TEST_SKIPPED);
    }
    REQUIRE_OK(cpu_engine_open(engines.pool, &engines.cpu, &error));
    return engines;
}

void engines_close(Engines *engines) {
    engines->gpu->table->close(engines->gpu);
    engines->cpu->table->close(engines->cpu);
    pool_destroy(engines->pool);
}

static void require_same(const EnginePair *pair, const char *what, uint64_t where, uint64_t gpu, uint64_t cpu) {
    if (gpu == cpu)
        return;
    char detail[512];
    snprintf(detail, sizeof detail, "at %zu is %zu on the GPU and %zu on the CPU, for '%.200s' by %s in %u entries",
             (size_t)where, (size_t)gpu, (size_t)cpu, pair->query, pair->order ? pair->order : "default",
             pair->job.snapshot->header.entries);
    test_fail(__FILE__, __LINE__, what, detail);
}

void engine_pair_open(EnginePair *pair, const Engines *engines, EngineJob job, const char *query, const char *order) {
    Error error;
    SortOrder keys;
    if (order)
        REQUIRE_OK(query_parse_order(order, &keys, &error));
    *pair = (EnginePair){.query = query, .order = order, .job = job};
    REQUIRE_OK(query_compile(text_of(query), &(QueryOptions){.now = 1700000000, .order = order ? &keys : NULL},
                             &pair->plan, NULL, &error));
    pair->job.plan = pair->plan;
    REQUIRE_OK(gpu_engine_load(engines->gpu, job.snapshot, &error));
    REQUIRE_OK(engines->gpu->table->run(engines->gpu, &pair->job, &pair->gpu, &error));
    REQUIRE_OK(engines->cpu->table->run(engines->cpu, &pair->job, &pair->cpu, &error));
    REQUIRE(pair->gpu->on_gpu);
    require_same(pair, "the count", 0, pair->gpu->count, pair->cpu->count);
}

void engine_pair_close(EnginePair *pair) {
    pair->gpu->engine->table->release(pair->gpu);
    pair->cpu->engine->table->release(pair->cpu);
    free(pair->plan);
}

void engine_pair_check_page(const EnginePair *pair, uint32_t offset, uint32_t count) {
    Error error;
    offset = (uint32_t)min_u64(offset, pair->cpu->count);
    count = (uint32_t)min_u64(count, pair->cpu->count - offset);
    uint32_t *entries = calloc(2 * (size_t)count + 1, sizeof *entries);
    REQUIRE(entries);
    REQUIRE_OK(pair->gpu->engine->table->page(pair->gpu, offset, count, entries, &error));
    REQUIRE_OK(pair->cpu->engine->table->page(pair->cpu, offset, count, entries + count, &error));
    for (uint32_t i = 0; i < count; i++)
        require_same(pair, "the entry", offset + i, entries[i], entries[count + i]);
    free(entries);
}

static void check_bound(const EnginePair *pair, const Bound *bound, uint32_t entry) {
    Error error;
    uint32_t gpu = 0;
    uint32_t cpu = 0;
    REQUIRE_OK(pair->gpu->engine->table->before(pair->gpu, bound, &gpu, &error));
    REQUIRE_OK(pair->cpu->engine->table->before(pair->cpu, bound, &cpu, &error));
    require_same(pair, "the number before a bound", entry, gpu, cpu);
}

void engine_pair_check_before(const EnginePair *pair, uint32_t entry) {
    const SortOrder *order = &pair->plan->order;
    Bound bound = {0};
    for (uint32_t i = 0; i < order->count; i++) {
        int64_t value = binding_sort_value(pair->job.snapshot, pair->plan, order->keys[i].field, entry);
        bound.keys[i] = order_encode(value, order->keys[i].descending);
    }
    check_bound(pair, &bound, entry);
    bound.keys[order->count - 1]++;
    check_bound(pair, &bound, entry);
    bound.keys[0] = entry % 2 ? 0 : UINT64_MAX;
    check_bound(pair, &bound, entry);
}

void engine_pair_check_groups(const EnginePair *pair, uint64_t seed) {
    Error error;
    GroupRequest request = random_groups_request(&seed);
    Group *gpu = NULL;
    Group *cpu = NULL;
    size_t gpu_count = 0;
    size_t cpu_count = 0;
    REQUIRE_OK(pair->gpu->engine->table->group(pair->gpu, &request, &gpu, &gpu_count, &error));
    REQUIRE_OK(pair->cpu->engine->table->group(pair->cpu, &request, &cpu, &cpu_count, &error));
    require_same(pair, "the number of groups", request.shape.limit, gpu_count, cpu_count);
    if (cpu_count) {
        qsort(gpu, gpu_count, sizeof *gpu, random_groups_compare_keys);
        qsort(cpu, cpu_count, sizeof *cpu, random_groups_compare_keys);
    }
    for (size_t i = 0; i < cpu_count; i++) {
        for (size_t key = 0; key < GROUP_MAX_KEYS; key++)
            require_same(pair, "a group's key", i, (uint64_t)gpu[i].keys[key], (uint64_t)cpu[i].keys[key]);
        require_same(pair, "a group's count", i, gpu[i].count, cpu[i].count);
        require_same(pair, "a group's bytes", i, gpu[i].bytes, cpu[i].bytes);
    }
    free(gpu);
    free(cpu);
}

void engine_pair_check_all(const Engines *engines, EngineJob job, const char *query, const char *order) {
    EnginePair pair;
    engine_pair_open(&pair, engines, job, query, order);
    engine_pair_check_page(&pair, 0, UINT32_MAX);
    engine_pair_close(&pair);
}
