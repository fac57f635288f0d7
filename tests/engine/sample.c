#include "tests/engine/sample.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/simd.h"
#include "engine/cpu/cpu.h"
#include "index-format/path.h"
#include "query/query.h"
#include "tests/support/testing.h"

#define PICK(random, array) ((array)[test_below(random, COUNT_OF(array))])

Plan *sample_plan(const char *query, const char *sort) {
    Error error;
    SortOrder order;
    if (sort)
        REQUIRE_OK(query_parse_order(sort, &order, &error));
    Plan *plan = NULL;
    if (query_compile(text_of(query), &(QueryOptions){.order = sort ? &order : NULL}, &plan, NULL, &error) != STATUS_OK)
        test_fail(__FILE__, __LINE__, query, error.message);
    return plan;
}

static const char *const terms[] = {
    "e",
    "@",
    "li",
    "lib",
    "ssl17",
    "testtest",
    "é",
    "strasse",
    "本",
    "k",
    "nothing",
    "exact:lib",
    "*.c",
    "lib*",
    "stra?e*",
    "*[0-9][0-9][0-9]*",
    "re:^lib.*\\.[ch]$",
    "re:[0-9a-f]{4}",
    "re:(doc|main)[_-]?(src|ssl)",
    "re:(.)\\1",
    "re:\\w\\.$",
    "re:a.{10}$",
    "case:Doc",
    "case:É",
    "fuzzy:tset",
    "fuzzy:libtsetdoc",
    "fuzzy:straße",
    "ext:c",
    "ext:c,h,html,jpg,png,7",
    "ext:tar.gz",
    "kind:image",
    "type:dir",
    "type:file,link",
    "size:0",
    "size:>100",
    "size:3..60000",
    "size:>1G",
    "modified:<1970",
    "changed:>1970-01-01T12:00",
    "created:>2000",
    "user:5",
    "perm:644",
    "perm:-400",
    "perm:/4100",
    "depth:<=3",
    "is:empty",
    "is:exec",
    "is:offline",
    "path:ssl17",
    "path:e",
    "/",
    "lib/",
    "/lib",
    "doc/src",
    "/a/",
    "base/",
    "e/sample/",
    "17/e",
    "case:Doc/",
    "path:case:é",
    "src/*.c",
    "/**/a/**/*.h",
    "path:re:c/[^/]*7$",
    "path:re:(...)/\\1",
    "path:*lib*ssl*",
};

// A piece of a real name or path, or a real folder.
static void append_found_term(uint64_t *random, const Snapshot *snapshot, Buffer *query) {
    static const char *const fields[] = {"", "", "path:", "path:case:", "in:", "parent:"};
    PathBuilder paths = {.style = PATH_STORED};
    Text path = path_build(&paths, snapshot, test_below(random, snapshot->header.entries));
    uint32_t field = test_below(random, COUNT_OF(fields));
    size_t first = field ? test_below(random, path.size) : paths.name_start;
    size_t size = min_u64(path.size - first, 1 + test_below(random, 60));
    if (field >= 4) {
        first = 0;
        size = path.data[0] == '/' && paths.name_start < 1000 ? paths.name_start : 0;
    }
    // A leading dot could be taken for the current folder, and half of an accent for nothing at all.
    if (!size || path.data[first] == '.' || (uint8_t)path.data[first] >= 0x80)
        buffer_append_string(query, "lib");
    else
        buffer_printf(query, "%s\"%.*s\"", fields[field], (int)size, path.data + first);
    path_free(&paths);
}

static void append_expression(uint64_t *random, const Snapshot *snapshot, unsigned levels, Buffer *query) {
    if (!test_below(random, 6))
        buffer_append_byte(query, '!');
    if (levels && test_below(random, 3)) {
        buffer_append_string(query, "( ");
        append_expression(random, snapshot, levels - 1, query);
        buffer_append_string(query, test_below(random, 2) ? " " : " | ");
        append_expression(random, snapshot, levels - 1, query);
        buffer_append_string(query, " )");
    } else if (snapshot->header.entries && !test_below(random, 3)) {
        append_found_term(random, snapshot, query);
    } else {
        buffer_append_string(query, PICK(random, terms));
    }
}

void sample_query(uint64_t *random, const Snapshot *snapshot, Buffer *query) {
    append_expression(random, snapshot, test_below(random, 3), query);
}

const char *sample_sort(uint64_t *random) {
    static const char *const sorts[] = {
        "path",
        "-path",
        "name",
        "-name",
        "ext",
        "-ext",
        "size",
        "-size",
        "modified",
        "-modified",
        "changed",
        "-changed",
        "created",
        "rank",
        "-rank",
        "ext,-size",
        "-ext,name,-path",
        "created,-name",
        "size,-path",
        "rank,-modified",
        "best",
        "best",
        "-best",
        "ext,best",
    };
    return PICK(random, sorts);
}

IdRange *sample_hidden(uint64_t *random, const Snapshot *snapshot, uint32_t longest, uint32_t *count) {
    IdRange *ranges = calloc(*count + 1, sizeof *ranges);
    REQUIRE(ranges);
    uint32_t entries = snapshot->header.entries;
    uint32_t made = 0;
    for (uint32_t at = 0; made < *count && (at += test_below(random, 2 * entries / *count + 1)) < entries; made++) {
        ranges[made] = (IdRange){at, (uint32_t)min_u64(at + 1 + test_below(random, longest), entries)};
        at = ranges[made].end;
    }
    *count = made;
    return ranges;
}

Engine *sample_engine(Pool *pool, unsigned turn) {
    Error error;
    Engine *engine = NULL;
    REQUIRE(setenv("WARPFIND_SIMD", simd_name((SimdLevel)(turn % (simd_best() + 1))), 1) == 0);
    REQUIRE_OK(cpu_engine_open(pool, &engine, &error));
    return engine;
}

int answer_compare(const void *a, const void *b) {
    int order = 0;
    for (size_t key = 0; key < PLAN_MAX_SORT_KEYS && !order; key++)
        order = compare_u64(((const Bound *)a)->keys[key], ((const Bound *)b)->keys[key]);
    return order;
}

Answer answer_make(const EngineJob *job) {
    Error error;
    const SortOrder *order = &job->plan->order;
    uint32_t entries = job->snapshot->header.entries;
    Answer answer = {calloc(entries + 1, sizeof(Bound)), calloc(entries + 1, sizeof(uint32_t)), 0};
    Evaluator *evaluator = NULL;
    REQUIRE(answer.keys && answer.entries);
    REQUIRE_OK(evaluator_open(job, &evaluator, &error));
    for (uint32_t entry = 0, range = 0; entry < entries; entry++) {
        range += range < job->hidden_count && job->hidden[range].end <= entry;
        bool matches = false;
        if (range == job->hidden_count || entry < job->hidden[range].first)
            REQUIRE_OK(evaluator_entry(evaluator, entry, &matches, &error));
        for (uint32_t key = 0; matches && key < order->count; key++)
            answer.keys[answer.count].keys[key] =
                order_encode(binding_sort_value(job->snapshot, job->plan, order->keys[key].field, entry),
                             order->keys[key].descending);
        answer.count += matches;
    }
    evaluator_close(evaluator);
    qsort(answer.keys, answer.count, sizeof(Bound), answer_compare);
    bool descending = order->keys[order->count - 1].descending;
    for (uint32_t i = 0; i < answer.count; i++) {
        uint64_t steps = answer.keys[i].keys[order->count - 1] - order_encode(0, descending);
        answer.entries[i] = (uint32_t)(descending ? -steps : steps);
    }
    return answer;
}

void answer_free(Answer *answer) {
    free(answer->keys);
    free(answer->entries);
}
