// What a regex costs without automata: PCRE2's JIT on every name of a store's first snapshot, on all cores.
//
//     pcre_scan STORE PATTERN
//
// Prints the entries whose names match, and the median milliseconds. Names are read as bytes, which is PCRE2's fastest
// way.
#include "base/clock.h"
#include "bench/program.h"
#include "pattern/pcre.h"
#include "store/view.h"

enum { TASK_NAMES = 8192, RUNS = 5 };

typedef struct {
    pcre2_code *code;
    const char *bytes;
    const NameBlock *blocks;
    const uint32_t *offsets;
    const uint32_t *first;
    uint32_t names;
    uint64_t matches;
} Scan;

static void scan_names(void *context, size_t task, unsigned worker) {
    (void)worker;
    Scan *scan = context;
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    uint64_t matches = 0;
    for (size_t name = task * TASK_NAMES; name < min_u64((task + 1) * TASK_NAMES, scan->names); name++) {
        const char *text = scan->bytes + name_offset(&scan->blocks[name / NAME_BLOCK], scan->offsets[name]);
        if (pcre2_jit_match(scan->code, (PCRE2_SPTR)text, scan->offsets[name + 1] - scan->offsets[name] - 1, 0, 0,
                            match, NULL) >= 0)
            matches += scan->first[name + 1] - scan->first[name];
    }
    pcre2_match_data_free(match);
    __atomic_add_fetch(&scan->matches, matches, __ATOMIC_RELAXED);
}

int main(int count, char **arguments) {
    if (count != 3)
        stop("usage: pcre_scan STORE PATTERN");
    Error error;
    StoreView *view;
    MUST(view_open(arguments[1], NULL, &view, &error));
    if (!view->count)
        stop("the store is empty");
    const Snapshot *snapshot = view->roots[0].snapshot;
    Pool *pool = pool_create(0);
    Scan scan = {
        .bytes = snapshot_section(snapshot, SECTION_NAME_BYTES, pool),
        .blocks = snapshot_section(snapshot, SECTION_NAME_BLOCKS, pool),
        .offsets = snapshot_section(snapshot, SECTION_NAME_OFFSETS, pool),
        .first = snapshot_section(snapshot, SECTION_NAME_FIRST, pool),
        .names = snapshot->header.names,
    };
    MUST(snapshot_status(snapshot, &error));
    MUST(pcre_compile_text(text_of(arguments[2]), PCRE2_CASELESS | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY, true,
                           &scan.code, NULL, &error));
    double times[RUNS];
    for (int run = 0; run < RUNS; run++) {
        double start = clock_ms();
        scan.matches = 0;
        pool_run(pool, groups_of(scan.names, TASK_NAMES), scan_names, &scan);
        times[run] = clock_ms() - start;
    }
    printf("%zu\t%.4f\n", (size_t)scan.matches, median_of(times, RUNS));
    pcre2_code_free(scan.code);
    pool_destroy(pool);
    view_close(view);
    return 0;
}
