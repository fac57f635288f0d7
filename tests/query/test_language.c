// How queries are read: grammar, values, errors, hints and marks. test_examples.py runs the forms on real files.
#include <stdlib.h>

#include "base/file.h"
#include "base/quote.h"
#include "pattern/dfa.h"
#include "query/exclude_set.h"
#include "query/fields.h"
#include "query/query.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"

// 2026-03-15T14:30:05 UTC.
static const int64_t now = 1773585005;
static const int64_t lowest = VALUE_UNKNOWN + 1;
static const int64_t hour = 3600;
static const int64_t day = 86400;

static Plan *compile(const char *query, QueryReport *report) {
    Error error;
    Plan *plan = NULL;
    const Config config = {"config", &(ConfigSetting){"searches", "photos", "kind:image"}, 1};
    if (query_compile(text_of(query), &(QueryOptions){.now = now, .config = &config}, &plan, report, &error) !=
        STATUS_OK)
        test_fail(__FILE__, __LINE__, query, error.message);
    REQUIRE_OK(plan_validate(plan, plan->size, &error));
    return plan;
}

// The program in postfix, with each leaf's text in brackets.
static void expect_program(const char *query, const Plan *plan, const char *expected) {
    static const char *const operators[] = {"T", "F", "!", "&", "|"};
    Buffer text = {0};
    for (uint32_t i = 0; i < plan_step_count(plan); i++) {
        uint16_t step = plan_steps(plan)[i];
        if (step >= STEP_TRUE)
            buffer_append_string(&text, operators[step - STEP_TRUE]);
        else
            buffer_printf(&text, "[%s]", (const char *)plan_at(plan, plan_leaf(plan, step)->text));
    }
    if (strcmp(buffer_string(&text), expected) != 0)
        fail_msg("%s reads as %s, not %s", query, buffer_string(&text), expected);
    buffer_free(&text);
}

static void grammar(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"", "T"},
        {"  a  b ", "[a][b]&"},
        {"a AND b and c", "[a][b]&[and]&[c]&"},
        {"a b|c d", "[a][b][c]|&[d]&"},
        {"a | b OR c", "[a][b]|[c]|"},
        {"!a|b", "[a]![b]|"},
        {"NOT a not", "[a]![not]&"},
        {"!!a ! b c!", "[a][b]!&[c!]&"},
        {"!(a b)|c", "[a][b]&![c]|"},
        {"((a b)|(c d))", "[a][b]&[c][d]&|"},
        {"( a )", "[a]"},
        {"(a.b)", "[a.b]"},
        {"\"a b|(c)\" \"OR\" \"!d\"", "[a b|(c)][or]&[!d]&"},
        {"a\" \"b\"\"c \"d\"\"e\" \"\"\"\"", "[a bc][d\"e]&[\"]&"},
        {"\"size:1\" size\":\"1 \"*\"", "[size:1][size:1]&[*]&"},
        {"report (1).pdf", "[report][(1).pdf]&"},
        {"(x86) (é1) () f(x)", "[(x86)][(e1)]&[()]&[f(x)]&"},
        {"(a b).txt", "[(a][b).txt]&"},
        {"(f(x) b)", "[f(x)][b]&"},
        {"(a( b)", "[a(][b]&"},
        {"((1).pdf|b)", "[(1).pdf][b]|"},
        {"(a (b c).pdf)", "[a][(b]&[c).pdf]&"},
        {"a) :) (b \")\")", "[a)][:)]&[b]&[)]&"},
        {"12:30 std::vector", "[12:30][std::vector]&"},
        {"EXACT:A Case:PATH:B path:case:C", "[a][B]&[C]&"},
        {"re:a|b c", "[c][a|b]&"},
        {"(x re:(a|b))", "[x][(a|b)]&"},
        {"!((re:a\\)))", "[a\\)]!"},
        {"(re:[)(]) (re:[[:alpha:])]) (re:\\Q)\\E)", "[[)(]][[[:alpha:])]]&[\\Q)\\E]&"},
        {"re:\"a b\"|c", "[a b|c]"},
        {"content:re:a|b content:\"re:c\"|d", "[a|b][d][re:c]|&"},
        {"content:a re:b c", "[c][b]&[a]&"},
        {"a *", "[a]"},
        {"a|*", "T"},
        {"a !*", "F"},
        {"a\\*\"[b]\"", "[a\\\\*\\[b\\]]"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Plan *plan = compile(rows[i][0], NULL);
        expect_program(rows[i][0], plan, rows[i][1]);
        free(plan);
    }
}

static void narrowing_keeps_every_possible_match(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"a content:x", "[a]"},        {"a !content:x", "[a]"},     {"a|content:x", "T"},
        {"!(a|content:x)", "[a]!"},    {"!(a content:x) b", "[b]"}, {"(a content:x)|b", "[b][a]|"},
        {"fuzzy:word|content:x", "T"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Error error;
        Plan *plan = compile(rows[i][0], NULL);
        Plan *narrowing = NULL;
        REQUIRE_OK(plan_without_content(plan, &narrowing, &error));
        REQUIRE_OK(plan_validate(narrowing, narrowing->size, &error));
        expect_program(rows[i][0], narrowing, rows[i][1]);
        assert_true(plan_has_content(plan) && !plan_has_content(narrowing));
        assert_memory_equal(&plan->order, &narrowing->order, sizeof plan->order);
        assert_int_equal(plan->rank_leaf == NO_ID, narrowing->rank_leaf == NO_ID);
        free(plan);
        free(narrowing);
    }
}

typedef struct {
    const char *query;
    int64_t low;
    int64_t high;
} RangeRow;

static void expect_ranges(const char *zone, const RangeRow *rows, size_t count) {
    setenv("TZ", zone, 1);
    for (size_t i = 0; i < count; i++) {
        Plan *plan = compile(rows[i].query, NULL);
        const PlanLeaf *leaf = plan_leaf(plan, 0);
        REQUIRE(plan_leaf_count(plan) == 1 && leaf_is_column(leaf));
        if (leaf->low != rows[i].low || leaf->high != rows[i].high)
            fail_msg("%s is %lld..%lld", rows[i].query, (long long)leaf->low, (long long)leaf->high);
        free(plan);
    }
}

static void numbers(void **state) {
    (void)state;
    const RangeRow rows[] = {
        {"size:0", 0, 0},
        {"size:=2kB", 2048, 2048},
        {"size:>1.5G", (3LL << 29) + 1, INT64_MAX},
        {"size:>=1TiB", 1LL << 40, INT64_MAX},
        {"size:<10b", lowest, 9},
        {"size:<=.5m", lowest, 1 << 19},
        {"size:<1.1K", lowest, 1126},
        {"size:>1.1K", 1127, INT64_MAX},
        {"size:>=1.1K", 1127, INT64_MAX},
        {"size:1M..2M", 1 << 20, 2 << 20},
        {"size:1.5K..", 1536, INT64_MAX},
        {"size:..7", lowest, 7},
        {"depth:<=2", lowest, 2},
        {"user:root", 0, 0},
        {"group:4294967294", 4294967294, 4294967294},
        {"perm:644", 0644, 07777},
        {"perm:-4000", 04000, 04000},
        {"perm:/022", 0, 022},
        {"perm:u=rw,go+r", 0644, 07777},
        {"perm:-u+s", 04000, 04000},
    };
    expect_ranges("UTC", rows, COUNT_OF(rows));
}

static void times(void **state) {
    (void)state;
    const int64_t year = 1767225600;
    const int64_t march = year + 59 * day;
    const int64_t today = march + 14 * day;
    const RangeRow rows[] = {
        {"modified:2026", year, year + 365 * day - 1},
        {"modified:2026-03", march, march + 31 * day - 1},
        {"dm:>2025", year, INT64_MAX},
        {"dc:>=2026/3", march, INT64_MAX},
        {"changed:<2026.03.15", lowest, today - 1},
        {"created:<=2026-03-15T14", lowest, today + 15 * hour - 1},
        {"modified:2026-01..2026-03-15", year, today + day - 1},
        {"modified:2026.03..2026", march, year + 365 * day - 1},
        {"modified:\"2026-03-15 14:30\"", now - 5, now + 54},
        {"modified:2026-03-15T14:30:05", now, now},
        {"modified:TODAY", today, today + day - 1},
        {"modified:yesterday..", today - day, INT64_MAX},
        {"modified:1960", -315619200, -283996801},
        {"modified:7d", now - 7 * day + 1, INT64_MAX},
        {"modified:<2h", now - 2 * hour + 1, INT64_MAX},
        {"modified:<=1.5min", now - 90, INT64_MAX},
        {"modified:>1y", lowest, now - 365 * day - 1},
        {"modified:>=1mo", lowest, now - 30 * day},
        {"modified:1d..1w", now - 7 * day, now - day},
        {"modified:30s..", lowest, now - 30},
        {"modified:..30s", now - 30, INT64_MAX},
        {"modified:2026..1d", year, now - day},
    };
    expect_ranges("UTC", rows, COUNT_OF(rows));

    // Days of 23 and 25 hours, an hour that comes twice, and a day that has no midnight.
    const int64_t spring = march + 28 * day;
    const int64_t autumn = spring + 210 * day;
    const RangeRow shifting[] = {
        {"modified:2026-03-29", spring - hour, spring + 22 * hour - 1},
        {"modified:2026-03-29T03", spring + hour, spring + 2 * hour - 1},
        {"modified:2026-10-25", autumn - 2 * hour, autumn + 23 * hour - 1},
        {"modified:2026-10-25T02", autumn, autumn + 2 * hour - 1},
    };
    expect_ranges("CET-1CEST,M3.5.0,M10.5.0/3", shifting, COUNT_OF(shifting));
    expect_ranges("AAA0BBB,M3.5.0/0,M10.5.0", &(RangeRow){"modified:2026-03-29", spring, spring + 23 * hour - 1}, 1);
    expect_ranges("AAA-10", &(RangeRow){"modified:today", today + 14 * hour, today + 38 * hour - 1}, 1);
}

static void expect_error(Text query, size_t at, size_t size, const char *words) {
    Error error;
    QueryReport report = {0};
    Plan *plan = NULL;
    if (query_compile(query, &(QueryOptions){.now = now}, &plan, &report, &error) != STATUS_BAD_INPUT)
        fail_msg("%s is accepted", quoted_text(query).text);
    if (report.error_at != at || report.error_size != size || !strstr(error.message, words))
        fail_msg("%s fails at %zu+%zu: %s", quoted_text(query).text, report.error_at, report.error_size, error.message);
    buffer_free(&report.hints);
}

static void errors_have_places(void **state) {
    (void)state;
    static const struct {
        const char *query;
        size_t at;
        size_t size;
        const char *words;
    } rows[] = {
        {"a size:big", 7, 3, "not a size"},
        {"size:1..\"2X\"", 9, 2, "not a size"},
        {"size:99999999999T", 5, 12, "not a size"},
        {"size:1.2.3", 5, 5, "not a size"},
        {"size:2M..1M", 5, 6, "backwards"},
        {"size:..", 5, 2, "at least one end"},
        {"size:>", 5, 1, "must follow"},
        {"size: >1G", 0, 5, "needs a value"},
        {"depth:1k", 6, 2, "whole number"},
        {"re:(", 4, 0, "missing closing parenthesis"},
        {"re:a)", 4, 1, "unmatched"},
        {"x content:re:*a", 13, 1, "bad regular expression"},
        {"a \"open \"\" b", 2, 10, "never closed"},
        {"\"\"", 0, 2, "empty"},
        {"x (a b", 2, 1, "never closed"},
        {"(a (b c)", 0, 1, "never closed"},
        {"( )", 2, 1, "missing before ')'"},
        {"(", 0, 1, "missing after '('"},
        {"a |", 2, 1, "missing after '|'"},
        {"| a", 0, 1, "missing before '|'"},
        {"a||b", 1, 1, "missing after"},
        {"a AND", 2, 3, "missing after 'AND'"},
        {"(a !)", 3, 1, "missing after '!'"},
        {"modified:3m", 9, 2, "min or mo"},
        {"modified:03/04/2026", 9, 10, "year first"},
        {"modified:2026-02-29", 9, 10, "calendar"},
        {"modified:2026-03-15T24", 9, 13, "calendar"},
        {"modified:7", 9, 1, "not a date or age"},
        {"modified:7d..1d", 9, 6, "backwards"},
        {"modified:2026..2025", 9, 10, "backwards"},
        {"user:no-such-user", 5, 12, "no user"},
        {"group:0,no-such-group", 8, 13, "no group"},
        {"type:file,x", 10, 1, "not a type"},
        {"type:image", 5, 5, "or kind:"},
        {"kind:", 0, 5, "needs a value"},
        {"kind:photo", 5, 5, "not a kind"},
        {"is:big", 3, 3, "empty, exec"},
        {"ext:a,", 6, 0, "empty"},
        {"ext:.", 4, 1, "empty"},
        {"perm:888", 5, 3, "octal"},
        {"perm:-17777", 6, 5, "octal"},
        {"path:", 0, 5, "needs a value"},
        {"path:size:1", 0, 11, "path: does not apply to size:"},
        {"case:fuzzy:word", 0, 15, "case: does not apply"},
        {"\"*\"*[z-a]", 5, 3, "backwards"},
        {"~/*[[:big:]]", 4, 7, "no class"},
        {"glob:a\\", 6, 1, "backslash"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_error(text_of(rows[i].query), rows[i].at, rows[i].size, rows[i].words);
    expect_error((Text){"a\0b", 3}, 1, 1, "NUL");
}

static const char *repeated(Buffer *text, const char *head, const char *part, size_t count, const char *tail) {
    text->size = 0;
    buffer_append_string(text, head);
    for (size_t i = 0; i < count; i++)
        buffer_append_string(text, part);
    for (size_t i = 0; i < count; i++)
        buffer_append_string(text, tail);
    return buffer_string(text);
}

static void limits(void **state) {
    (void)state;
    Buffer text = {0};
    free(compile(repeated(&text, "", "/a", 2048, ""), NULL));
    expect_error(text_of(repeated(&text, "", "a", 4097, "")), 4096, 1, "4,096 bytes");
    free(compile(repeated(&text, "", "a? ", 256, ""), NULL));
    expect_error(text_of(repeated(&text, "", "a ", 257, "")), 512, 1, "256 terms");
    free(compile(repeated(&text, "", "a b|!(c/* ", 32, ")"), NULL));
    expect_error(text_of(repeated(&text, "", "(a ", 33, " )")), 96, 1, "32 levels");
    free(compile(repeated(&text, "fuzzy:", "ж", 64, ""), NULL));
    expect_error(text_of(repeated(&text, "fuzzy:", "a", 65, "")), 6, 65, "64 characters");
    free(compile(repeated(&text, "re:", "(a", 200, ")"), NULL));
    free(compile(repeated(&text, "", "!", 2000, "a"), NULL));
    buffer_free(&text);
}

static void named_periods(void **state) {
    (void)state;
    setenv("TZ", "UTC", 1); // where the present is a Sunday
    static const char *const rows[][2] = {
        {"dm:thisweek", "dm:2026-03-09..2026-03-15"},
        {"dm:LastWeek", "dm:2026-03-02..2026-03-08"},
        {"dm:thismonth", "dm:2026-03"},
        {"dm:<lastmonth", "dm:<2026-02"},
        {"dm:thisyear", "dm:2026"},
        {"dm:lastyear..lastmonth", "dm:2025..2026-02"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Plan *named = compile(rows[i][0], NULL);
        Plan *dated = compile(rows[i][1], NULL);
        assert_memory_equal(plan_leaf(named, 0), plan_leaf(dated, 0), sizeof(PlanLeaf));
        free(named);
        free(dated);
    }
}

static void hints(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"szie:1G", "did you mean size:1G?"},
        {"path:regexp:a", "did you mean path:re:a?"},
        {"modifed:7d", "did you mean modified:7d?"},
        {"size>1M", "did you mean size:>1M?"},
        {"dm<=2025", "did you mean dm:<=2025?"},
        {"ext:jpg|pdf", "did you mean ext:jpg,pdf?"},
        {"NOT(a b)", "space after the operator"},
        {"C:\\Users", "write slashes"},
        {"*.{c,h}", "did you mean (*.c|*.h)?"},
        {"re:src/main", "path:re:"},
        {"ext:*.c", "no wildcards"},
        {"!note:a", "note: is not a field"},
        {"12:30 std::vector pat::x type=a a>b note:a \"szie:1G\" ext:a|ext:b ext:a | b re:[^/]", ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        QueryReport report = {0};
        free(compile(rows[i][0], &report));
        if (*rows[i][1] ? !strstr(buffer_string(&report.hints), rows[i][1]) : report.hints.size)
            fail_msg("%s hints: %s", rows[i][0], buffer_string(&report.hints));
        buffer_free(&report.hints);
    }
}

static void pointers_count_columns(void **state) {
    (void)state;
    Buffer out = {0};
    query_append_pointer(&out, text_of("日本\n size:big"), &(QueryReport){.error_at = 13, .error_size = 3});
    assert_string_equal(buffer_string(&out), "  日本\\n size:big\n              ^~~\n");
    buffer_free(&out);
}

static void sort_orders(void **state) {
    (void)state;
    Error error;
    SortOrder order;
    REQUIRE_OK(query_parse_order("-size,Name,size", &order, &error));
    assert_memory_equal(&order, (&(SortOrder){3, {{SORT_SIZE, 1}, {SORT_NAME}, {SORT_PATH}}}), sizeof order);
    REQUIRE_OK(query_parse_order("-path,ext", &order, &error));
    assert_memory_equal(&order, (&(SortOrder){1, {{SORT_PATH, 1}}}), sizeof order);
    assert_int_equal(query_parse_order("size,", &order, &error), STATUS_BAD_INPUT);
    assert_int_equal(query_parse_order("date", &order, &error), STATUS_BAD_INPUT);
    assert_non_null(
        strstr(error.message,
               "use path, name, ext, size, allocated, modified, changed, created, accessed, entries, rank or best"));
}

static void marks(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {"ab", "/ab/xAbab", "/ab/x[Abab]"},
        {"cafe !x", "/x/Cafe\xcc\x81s", "/x/[Cafe\xcc\x81]s"},
        {"ss", "/é/Straße", "/é/Stra[ß]e"},
        {"c/m !(a !n)", "/src/main", "/sr[c/m]ai[n]"},
        {"ext:gz,tar.xz", "/a.tar.GZ", "/a.tar[.GZ]"},
        {"ext:gz,tar.xz", "/a.tar.xz", "/a[.tar.xz]"},
        {"*.t?r.*", "/a.b.tar.gz", "/a.b[.tar.]gz"},
        {"src/*.c", "/src/x/src/a.c.c", "/src/x/[src/]a.c[.c]"},
        {"re:\\d+|exact:b", "/1/a23b", "/1/a[23]b"},
        {"fuzzy:archvie", "/libarchive.so", "/lib[archive].so"},
        {"case:B size:1", "/B/abB", "/B/ab[B]"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Error error;
        Plan *plan = compile(rows[i][0], NULL);
        Marker *marker = NULL;
        REQUIRE_OK(marker_open(plan, &marker, &error));
        Text path = text_of(rows[i][1]);
        bool marked[32] = {false};
        marker_mark(marker, path, (size_t)(strrchr(path.data, '/') + 1 - path.data), marked + 1);
        Buffer shown = {0};
        for (size_t at = 0; at <= path.size; at++)
            buffer_printf(&shown, "%s%.1s", marked[at] == marked[at + 1] ? "" : (marked[at] ? "]" : "["),
                          path.data + at);
        assert_string_equal(buffer_string(&shown), rows[i][2]);
        buffer_free(&shown);
        marker_close(marker);
        free(plan);
    }
}

static void every_row_of_the_tables_compiles(void **state) {
    (void)state;
    Buffer text = {0};
    for (size_t i = 0; query_form(i); i++)
        free(compile(query_form(i)->example, NULL));
    for (size_t i = 0; query_field(i); i++) {
        const QueryField *field = query_field(i);
        free(compile(field->example, NULL));
        assert_in_range(strlen(field->summary), 1, 56);
        for (size_t j = 0; field->value && field->value(j); j++) {
            text.size = 0;
            buffer_printf(&text, "%s:%s", field->name, field->value(j));
            free(compile(buffer_string(&text), NULL));
        }
    }
    buffer_free(&text);
    assert_string_equal(query_kind_of("JPG", 3), "image");
    assert_string_equal(query_kind_of("vim", 3), "code");
    assert_null(query_kind_of("jp", 2));
    assert_null(query_kind_of("", 0));
}

static void expect_in_manual(const char *manual, const char *before, const char *word, const char *after) {
    Buffer text = {0};
    buffer_printf(&text, "%s%s%s", before, word, after);
    if (!strstr(manual, buffer_string(&text)))
        fail_msg("warpfind-query(7) lacks %s", buffer_string(&text));
    buffer_free(&text);
}

static void the_manual_has_every_field(void **state) {
    (void)state;
    Error error;
    Buffer page = {0};
    REQUIRE_OK(file_read(QUERY_MANUAL, &page, &error));
    const char *manual = buffer_string(&page);
    for (size_t i = 0; query_field(i); i++) {
        const QueryField *field = query_field(i);
        expect_in_manual(manual, "\\fB", field->name, ":");
        expect_in_manual(manual, "\\fB", field->alias ? field->alias : field->name, ":");
        for (size_t j = 0; field->value && field->value(j); j++)
            expect_in_manual(manual, "", field->value(j), "\\fR");
    }
    for (size_t i = 0; query_spelling(i); i++)
        expect_in_manual(manual, "\\fB", query_spelling(i)->name, ":");
    for (SortField key = 0; key < SORT_FIELD_COUNT; key++)
        if (query_sort_name(key))
            expect_in_manual(manual, "\\fB", query_sort_name(key), "\\fR");
    buffer_free(&page);
}

static void exclusions(void **state) {
    (void)state;
    static const struct {
        const char *glob;
        const char *parent;
        const char *name;
        bool excluded;
    } rows[] = {
        {"cache", "/a", "cache", true},  {"cache", "/a", "caches", false},
        {"cache", "/a", "Cache", false}, {"build/", "/a", "build", true},
        {"[ab].o", "/", "b.o", true},    {"\\*", "/", "a", false},
        {"~/x", "/h[1]", "x", true},     {"~/x", "/h1", "x", false},
        {"/a/*", "/a/b", "c", false},    {".git/objects", "/p/.git", "objects", true},
        {"/tmp", "/", "tmp", true},      {"/tmp", "/var", "tmp", false},
    };
    Error error;
    ExcludeSet *filter = NULL;
    setenv("HOME", "/h[1]", 1);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Buffer resolved = {0};
        REQUIRE_OK(exclude_set_append_resolved(&resolved, rows[i].glob, &error));
        REQUIRE_OK(exclude_set_compile((const char *[]){"other", buffer_string(&resolved)}, 2, &filter, &error));
        assert_int_equal(exclude_set_matches(filter, text_of(rows[i].parent), text_of(rows[i].name)), rows[i].excluded);
        exclude_set_free(filter);
        buffer_free(&resolved);
    }
    assert_int_equal(exclude_set_compile((const char *[]){""}, 1, &filter, &error), STATUS_BAD_INPUT);
    assert_int_equal(exclude_set_compile((const char *[]){"[z-a]"}, 1, &filter, &error), STATUS_BAD_INPUT);
}

// Under the sanitizers, this shows that what passes validation can be read.
static void damaged_plans_are_refused_or_safe(void **state) {
    (void)state;
    Plan *plan = compile("a|ext:b !re:c$ d/*e size:1 in:/f", NULL);
    Plan *copy = malloc(plan->size);
    REQUIRE(copy);
    Error error;
    size_t refused = 0;
    uint64_t seed = 1;
    for (uint64_t round = 0; round < test_rounds(4000); round++) {
        memcpy(copy, plan, plan->size);
        ((uint8_t *)copy)[test_below(&seed, plan->size)] ^= (uint8_t)(1 << test_below(&seed, 8));
        if (plan_validate(copy, plan->size, &error) != STATUS_OK) {
            refused++;
            continue;
        }
        for (uint32_t i = 0; i < plan_leaf_count(copy); i++) {
            const PlanLeaf *leaf = plan_leaf(copy, i);
            const Dfa *dfa = plan_at(copy, leaf->automaton);
            if (leaf->kind == LEAF_NAME_DFA || leaf_is_path(leaf))
                assert_in_range(dfa_outcome(dfa, dfa_run(dfa, dfa->start, "/d/ce\xff", 6)), DFA_NO, DFA_MAYBE);
        }
    }
    assert_true(refused > test_rounds(4000) / 3);
    assert_int_equal(plan_validate(plan, plan->size - 8, &error), STATUS_BAD_INPUT);
    free(copy);
    free(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grammar),
        cmocka_unit_test(narrowing_keeps_every_possible_match),
        cmocka_unit_test(numbers),
        cmocka_unit_test(times),
        cmocka_unit_test(errors_have_places),
        cmocka_unit_test(limits),
        cmocka_unit_test(named_periods),
        cmocka_unit_test(hints),
        cmocka_unit_test(pointers_count_columns),
        cmocka_unit_test(sort_orders),
        cmocka_unit_test(marks),
        cmocka_unit_test(every_row_of_the_tables_compiles),
        cmocka_unit_test(exclusions),
        cmocka_unit_test(damaged_plans_are_refused_or_safe),
        cmocka_unit_test(the_manual_has_every_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
