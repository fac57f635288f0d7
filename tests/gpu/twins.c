#include "tests/gpu/twins.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/binding.h"
#include "engine/cpu/cpu.h"
#include "query/query.h"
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

static void require_same(const Twins *twins, const char *what, uint64_t where, uint64_t gpu, uint64_t cpu) {
    if (gpu == cpu)
        return;
    char detail[512];
    snprintf(detail, sizeof detail, "at %zu is %zu on the GPU and %zu on the CPU, for '%.200s' by %s in %u entries",
             (size_t)where, (size_t)gpu, (size_t)cpu, twins->query, twins->order ? twins->order : "default",
             twins->job.snapshot->header.entries);
    test_fail(__FILE__, __LINE__, what, detail);
}

void twins_open(Twins *twins, const Engines *engines, EngineJob job, const char *query, const char *order) {
    Error error;
    SortOrder keys;
    if (order)
        REQUIRE_OK(query_parse_order(order, &keys, &error));
    *twins = (Twins){.query = query, .order = order, .job = job};
    REQUIRE_OK(query_compile(text_of(query), &(QueryOptions){.now = 1700000000, .order = order ? &keys : NULL},
                             &twins->plan, NULL, &error));
    twins->job.plan = twins->plan;
    REQUIRE_OK(gpu_engine_load(engines->gpu, job.snapshot, &error));
    REQUIRE_OK(engines->gpu->table->run(engines->gpu, &twins->job, &twins->gpu, &error));
    REQUIRE_OK(engines->cpu->table->run(engines->cpu, &twins->job, &twins->cpu, &error));
    REQUIRE(twins->gpu->on_gpu);
    require_same(twins, "the count", 0, twins->gpu->count, twins->cpu->count);
}

void twins_close(Twins *twins) {
    twins->gpu->engine->table->release(twins->gpu);
    twins->cpu->engine->table->release(twins->cpu);
    free(twins->plan);
}

void twins_check_page(const Twins *twins, uint32_t offset, uint32_t count) {
    Error error;
    offset = (uint32_t)min_u64(offset, twins->cpu->count);
    count = (uint32_t)min_u64(count, twins->cpu->count - offset);
    uint32_t *entries = calloc(2 * (size_t)count + 1, sizeof *entries);
    REQUIRE(entries);
    REQUIRE_OK(twins->gpu->engine->table->page(twins->gpu, offset, count, entries, &error));
    REQUIRE_OK(twins->cpu->engine->table->page(twins->cpu, offset, count, entries + count, &error));
    for (uint32_t i = 0; i < count; i++)
        require_same(twins, "the entry", offset + i, entries[i], entries[count + i]);
    free(entries);
}

static void check_bound(const Twins *twins, const Bound *bound, uint32_t entry) {
    Error error;
    uint32_t gpu = 0;
    uint32_t cpu = 0;
    REQUIRE_OK(twins->gpu->engine->table->before(twins->gpu, bound, &gpu, &error));
    REQUIRE_OK(twins->cpu->engine->table->before(twins->cpu, bound, &cpu, &error));
    require_same(twins, "the number before a bound", entry, gpu, cpu);
}

void twins_check_before(const Twins *twins, uint32_t entry) {
    const SortOrder *order = &twins->plan->order;
    Bound bound = {0};
    for (uint32_t i = 0; i < order->count; i++) {
        int64_t value = binding_sort_value(twins->job.snapshot, twins->plan, order->keys[i].field, entry);
        bound.keys[i] = order_encode(value, order->keys[i].descending);
    }
    check_bound(twins, &bound, entry);
    bound.keys[order->count - 1]++;
    check_bound(twins, &bound, entry);
    bound.keys[0] = entry % 2 ? 0 : UINT64_MAX;
    check_bound(twins, &bound, entry);
}

void twins_check_groups(const Twins *twins, GroupField field, uint32_t limit) {
    static const int64_t year_starts[] = {0, 1600000001, 1600000100, 1600030000, 2000000000};
    Error error;
    GroupRequest request = {field, year_starts, COUNT_OF(year_starts), limit};
    Group *gpu = NULL;
    Group *cpu = NULL;
    size_t gpu_count = 0;
    size_t cpu_count = 0;
    REQUIRE_OK(twins->gpu->engine->table->group(twins->gpu, &request, &gpu, &gpu_count, &error));
    REQUIRE_OK(twins->cpu->engine->table->group(twins->cpu, &request, &cpu, &cpu_count, &error));
    require_same(twins, "the number of groups", field, gpu_count, cpu_count);
    for (size_t i = 0; i < cpu_count; i++) {
        require_same(twins, "a group's key", i, (uint64_t)gpu[i].key, (uint64_t)cpu[i].key);
        require_same(twins, "a group's count", i, gpu[i].count, cpu[i].count);
        require_same(twins, "a group's bytes", i, gpu[i].bytes, cpu[i].bytes);
    }
    free(gpu);
    free(cpu);
}

void twins_check_all(const Engines *engines, EngineJob job, const char *query, const char *order) {
    Twins twins;
    twins_open(&twins, engines, job, query, order);
    twins_check_page(&twins, 0, UINT32_MAX);
    twins_close(&twins);
}
