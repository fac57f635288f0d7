#include "tests/engine/sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/simd.h"
#include "builder/builder.h"
#include "engine/cpu/cpu.h"
#include "index-format/path.h"
#include "query/query.h"
#include "tests/support/testing.h"

#define PICK(random, array) ((array)[test_below(random, COUNT_OF(array))])

static const char *const syllables[] = {"lib", "Doc", "src", "a", "e",  "test", "MAIN",
                                        "_",   "-",   "x",   "0", "17", "ssl",  "@"};
static const char *const foreign[] = {"É", "e\xcc\x81", "Straße", "日本", "\xe9", "ı", "\xcc\x81", "\xe2\x84\xaa"};
static const char *const extensions[] = {"", "", ".c", ".H", ".html", ".tar.gz", ".jpg", ".png", ".é", ".7", "."};

static void make_name(uint64_t *random, unsigned foreign_percent, Buffer *name) {
    name->size = 0;
    bool rich = test_below(random, 2);
    for (uint32_t parts = 1 + test_below(random, test_below(random, 400) ? 3 : 200); parts; parts--)
        buffer_append_string(name, PICK(random, syllables));
    if (test_below(random, 100) < foreign_percent)
        buffer_append_string(name, PICK(random, foreign));
    if (rich)
        buffer_printf(name, "%x", test_below(random, 5000));
    buffer_append_string(name, PICK(random, extensions));
}

// Each stretch of entries has its own spread of values, so that blocks get every width.
static int64_t make_value(uint64_t *random, uint32_t serial, bool is_signed) {
    static const unsigned bits[] = {0, 2, 8, 9, 16, 20, 32, 45};
    unsigned stretch = serial / 3000;
    if (stretch % 3 == 1 && !test_below(random, 20))
        return VALUE_UNKNOWN;
    uint64_t value = test_random(random) & ((UINT64_C(1) << bits[stretch % COUNT_OF(bits)]) - 1);
    return is_signed && stretch % 2 ? -(int64_t)value : (int64_t)value;
}

static EntryFacts make_facts(uint64_t *random, uint32_t serial, EntryType type) {
    static const int64_t modes[] = {0644, 0755, 0600, 0377, 0400, 04755, VALUE_UNKNOWN};
    EntryFacts facts = facts_unknown(type);
    facts.value[COLUMN_SIZE] = make_value(random, serial, false);
    facts.value[COLUMN_MODIFIED] = make_value(random, serial + 6000, true);
    facts.value[COLUMN_CHANGED] = serial % 1000 ? serial : (int64_t)(test_random(random) | 1);
    facts.value[COLUMN_MODE] = modes[test_below(random, 1 + serial / 2000 % COUNT_OF(modes))];
    facts.value[COLUMN_USER] = test_below(random, 9) ? test_below(random, 700) : VALUE_UNKNOWN;
    return facts;
}

// Children go to the newest folders, so entries that are added together mostly stay together.
static void add_entries(BuilderInput *input, SampleShape shape) {
    Error error;
    uint64_t random = shape.seed;
    Buffer name = {0};
    uint32_t open[12];
    size_t depth = 0;
    for (uint32_t serial = 0; serial < shape.entries; serial++) {
        while (depth > (shape.root ? 1 : 0) &&
               !test_below(&random, depth > 2 ? 8 : 30000 / (depth * depth * depth * 9)))
            depth--;
        bool folder = !depth || (depth < COUNT_OF(open) && !test_below(&random, 9));
        EntryFacts facts = make_facts(&random, serial, folder ? TYPE_DIR : (serial % 13 ? TYPE_FILE : TYPE_LINK));
        make_name(&random, shape.foreign, &name);
        if (!shape.root && !depth && serial % 2)
            facts.value[COLUMN_FLAGS] |= ENTRY_WINDOWS;
        if (depth <= 2)
            buffer_printf(&name, "%u", serial);
        Text text = shape.root && !depth ? text_of(strrchr(shape.root, '/') + 1) : buffer_text(&name);
        uint32_t node = 0;
        REQUIRE_OK(builder_add(input, depth ? open[depth - 1] : NO_ID, text, &facts, &node, &error));
        if (folder)
            open[depth++] = node;
    }
    buffer_free(&name);
}

Snapshot *sample_snapshot(SampleShape shape) {
    Error error;
    Builder *builder = NULL;
    REQUIRE_OK(builder_create(BUILDER_DERIVE, &builder, &error));
    BuilderInput *input = builder_input(builder);
    REQUIRE(input);
    add_entries(input, shape);
    SnapshotOutput output = {memfd_create("sample", MFD_CLOEXEC), "sample", NULL, NULL};
    REQUIRE(output.fd >= 0);
    REQUIRE_OK(builder_finish(builder, &(SnapshotLabel){.root = shape.root}, &output, NULL, &error));
    builder_destroy(builder);
    Snapshot *snapshot = NULL;
    REQUIRE_OK(snapshot_open_fd(output.fd, "sample", &snapshot, &error));
    return snapshot;
}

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
