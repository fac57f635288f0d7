// What a regex costs without automata: PCRE2's JIT on every name of a store's first snapshot, on all cores.
//
//     pcre_scan STORE PATTERN
//
// Prints the entries whose names match, and the median milliseconds. ASCII names are read as bytes, which is PCRE2's
// fastest way.
#include "base/clock.h"
#include "base/text.h"
#include "bench/program.h"
#include "index-format/entry.h"
#include "pattern/pcre.h"
#include "store/view.h"

enum { TASK_NAMES = 8192, RUNS = 5 };

typedef struct {
    pcre2_code *bytes;
    pcre2_code *unicode;
    const Snapshot *snapshot;
    uint64_t matches;
} Scan;

static void scan_names(void *context, size_t task, unsigned worker) {
    (void)worker;
    Scan *scan = context;
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    uint64_t matches = 0;
    const Snapshot *snapshot = scan->snapshot;
    uint32_t first = (uint32_t)task * TASK_NAMES;
    uint32_t end = (uint32_t)min_u64(first + TASK_NAMES, snapshot->header.names);
    for (uint32_t name = first; name < end; name++) {
        Text text = name_text(snapshot, name);
        const pcre2_code *code = text_is_ascii(text) || !text_is_utf8(text) ? scan->bytes : scan->unicode;
        if (pcre2_jit_match(code, (PCRE2_SPTR)text.data, text.size, 0, 0, match, NULL) >= 0) {
            IdRange places = name_places(snapshot, name);
            matches += places.end - places.first;
        }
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
    Scan scan = {.snapshot = snapshot};
    MUST(snapshot_verify(snapshot, pool, &error));
    uint32_t options = PCRE2_CASELESS | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY;
    MUST(pcre_compile_text(text_of(arguments[2]), options, true, &scan.bytes, NULL, &error));
    MUST(pcre_compile_text(text_of(arguments[2]), options | PCRE2_UTF | PCRE2_UCP, true, &scan.unicode, NULL, &error));
    double times[RUNS];
    for (int run = 0; run < RUNS; run++) {
        double start = clock_ms();
        scan.matches = 0;
        pool_run(pool, groups_of(snapshot->header.names, TASK_NAMES), scan_names, &scan);
        times[run] = clock_ms() - start;
    }
    printf("%zu\t%.4f\n", (size_t)scan.matches, median_of(times, RUNS));
    pcre2_code_free(scan.bytes);
    pcre2_code_free(scan.unicode);
    pool_destroy(pool);
    view_close(view);
    return 0;
}
