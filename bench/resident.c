// Times queries in a process that stays up, on both engines, and checks one's answers against the other's:
//
//     resident STORE GPU_BYTES < QUERIES
//
// A query is a line of tab-separated fields: the terms, the sort keys or nothing, and `first`, `middle`, `last` or `=`
// and the keys of groups. Each run goes from the query's text to the count and 100 formatted rows, and keeps nothing
// for the next. The output has a line for each query: the matches, then the median milliseconds on the GPU, on the CPU,
// and with the engine chosen automatically. A last line has the entries, the peak of device memory, and the card.
#include "base/clock.h"
#include "base/format.h"
#include "bench/program.h"
#include "index-format/path.h"
#include "query/query.h"
#include "search/search.h"

enum { ROWS = 100, MOST_RUNS = 21, PATIENCE_MS = 250, SYNTHETIC_NOW = 1767225600 };

typedef struct {
    const char *terms;
    const char *order;
    const char *page;
} Question;

typedef struct {
    SearchProgress progress;
    Buffer rows;
} Answer;

static void append_groups(Buffer *rows, Search *search, const char *keys) {
    Error error;
    GroupQuery query = {.now = SYNTHETIC_NOW, .limit = ROWS};
    GroupReport report;
    MUST(group_keys_parse(keys, &query, &error));
    MUST(search_groups(search, &query, &report, &error));
    for (const GroupRow *row = report.rows; row < report.rows + report.count; row++) {
        buffer_printf(rows, "%zu %zu", (size_t)row->count, (size_t)row->bytes);
        for (uint32_t i = 0; i < query.key_count; i++)
            buffer_printf(rows, " %s", row->labels[i]->text ? row->labels[i]->text : "");
        buffer_append_byte(rows, '\n');
    }
    group_report_free(&report);
}

static void append_page(Buffer *rows, Search *search, uint64_t offset) {
    Error error;
    Hit hits[ROWS];
    size_t count;
    PathBuilder path = {0};
    MUST(search_page(search, offset, ROWS, hits, &count, &error));
    for (const Hit *hit = hits; hit < hits + count; hit++) {
        format_append_number(rows, column_value(hit->snapshot, COLUMN_SIZE, hit->entry));
        buffer_append_byte(rows, ' ');
        buffer_append_string(rows, format_iso_time(column_value(hit->snapshot, COLUMN_MODIFIED, hit->entry)).text);
        buffer_append_byte(rows, ' ');
        buffer_append_text(rows, path_build(&path, hit->snapshot, hit->entry));
        buffer_append_byte(rows, '\n');
    }
    path_free(&path);
}

static void ask(Searcher *searcher, const StoreView *view, const Question *question, Answer *answer) {
    Error error;
    SortOrder order;
    QueryOptions options = {.now = SYNTHETIC_NOW, .order = *question->order ? &order : NULL};
    if (options.order)
        MUST(query_parse_order(question->order, &order, &error));
    Plan *plan;
    Search *search;
    MUST(query_compile(text_of(question->terms), &options, &plan, NULL, &error));
    MUST(search_start(searcher, view, plan, NULL, &search, &error));
    uint64_t count = search_progress(search).matches;
    answer->rows.size = 0;
    if (*question->page == '=')
        append_groups(&answer->rows, search, question->page + 1);
    else
        append_page(&answer->rows, search,
                    *question->page == 'm' ? count / 2 : (*question->page == 'l' ? count - min_u64(count, ROWS) : 0));
    MUST(search_status(search, &error));
    answer->progress = search_progress(search);
    search_close(search);
    free(plan);
}

// The first run warms up, and counts only if it is so slow that no other is made.
static double median_ms(Searcher *searcher, const StoreView *view, const Question *question, Answer *answer) {
    double times[MOST_RUNS + 1] = {0};
    size_t runs = 0;
    for (double begun = clock_ms();
         runs <= MOST_RUNS && (clock_ms() - begun < PATIENCE_MS || (runs < 2 && times[0] < 8 * PATIENCE_MS)); runs++) {
        double start = clock_ms();
        ask(searcher, view, question, answer);
        times[runs] = clock_ms() - start;
    }
    return runs < 2 ? times[0] : median_of(times + 1, runs - 1);
}

static void complain(void *context, const char *message) {
    (void)context;
    stop(message);
}

int main(int count, char **arguments) {
    if (count != 3)
        stop("usage: resident STORE GPU_BYTES < QUERIES");
    Error error;
    StoreView *view;
    Searcher *searcher;
    MUST(view_open(arguments[1], NULL, &view, &error));
    SearcherOptions options = {
        .engine = ENGINE_AUTO, .gpu.memory_limit = strtoull(arguments[2], NULL, 10), .notify = complain};
    MUST(searcher_open(&options, &searcher, &error));
    MUST(searcher_warm(searcher, view, &error));
    bool has_gpu = searcher_gpu(searcher, view).usable;
    static const EngineChoice choices[] = {ENGINE_GPU, ENGINE_CPU, ENGINE_AUTO};
    Answer answers[COUNT_OF(choices)] = {0};
    for (char line[QUERY_MAX_SIZE]; fgets(line, sizeof line, stdin);) {
        char *rest = line;
        Question question = {strsep(&rest, "\t")};
        question.order = strsep(&rest, "\t");
        question.page = strsep(&rest, "\n");
        if (!question.page)
            stop("a query needs three fields");
        double times[COUNT_OF(choices)] = {0};
        for (size_t i = 0; i < COUNT_OF(choices); i++) {
            searcher_choose(searcher, choices[i]);
            if (has_gpu || choices[i] == ENGINE_CPU)
                times[i] = median_ms(searcher, view, &question, &answers[i]);
        }
        if (has_gpu && (!answers[0].progress.on_gpu || answers[1].progress.on_gpu))
            stop("a query did not run on the engine that was chosen");
        if (has_gpu && (answers[0].progress.matches != answers[1].progress.matches ||
                        !text_equal(buffer_text(&answers[0].rows), buffer_text(&answers[1].rows)))) {
            fprintf(stderr, "%s: ", question.terms);
            stop("the engines disagree");
        }
        printf("%zu\t%.4f\t%.4f\t%.4f\n", (size_t)answers[1].progress.matches, times[0], times[1], times[2]);
        fflush(stdout);
    }
    SearcherGpu gpu = searcher_gpu(searcher, view);
    printf("%zu\t%zu\t%s\n", (size_t)answers[1].progress.entries, (size_t)gpu.info.memory_peak, gpu.info.name);
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        buffer_free(&answers[i].rows);
    searcher_close(searcher);
    view_close(view);
    return 0;
}
