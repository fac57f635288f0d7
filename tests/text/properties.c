// Each tree has two stores, one with its text and one without. A question goes to the first on every searcher, and now
// and then to the second, which reads the files.
#include "tests/text/properties.h"

#include <fcntl.h>
#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/simd.h"
#include "pattern/regex.h"
#include "query/query.h"
#include "refresh/refresh.h"
#include "search/search.h"
#include "store/files.h"
#include "tests/support/random_patterns.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"
#include "text/cache.h"
#include "text/extractor.h"

enum { MAX_FILES = 200, GPU_SLICE = 4096, READ_NOW_EVERY = 8 };

typedef struct {
    Buffer text;     // as extracted
    Buffer forms[2]; // as a phrase sees it, without and with case
} ModelFile;

typedef struct {
    Searcher *searchers[SIMD_AVX512 + 1];
    size_t searcher_count;
    bool on_gpu;
    bool brief;
    uint64_t seed;
    char *folder;
    StoreView *views[2]; // without and with text
    ModelFile files[MAX_FILES];
    size_t file_count;
    size_t asked;
    size_t matched; // questions that some file matched
} TextWorld;

static void append_form(Buffer *out, Text text, bool has_case) {
    Buffer key = {0};
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        utf8_next(text.data, text.size, &at);
        key.size = 0;
        (has_case ? buffer_append_text : text_append_key)(&key, (Text){text.data + start, at - start});
        for (size_t i = 0; i < key.size; i++) {
            if (!strchr(" \t\n\v\f", key.data[i]))
                buffer_append_byte(out, key.data[i]);
            else if (!out->size || out->data[out->size - 1] != ' ')
                buffer_append_byte(out, ' ');
        }
    }
    buffer_free(&key);
}

static FilePath path_of_file(const TextWorld *world, size_t index) {
    char name[32];
    snprintf(name, sizeof name, "tree/%03zu.%c", index, "ab"[index % 2]);
    return files_path(world->folder, name);
}

static void put_file(TextWorld *world, size_t index, Text bytes) {
    Error error;
    FilePath path = path_of_file(world, index);
    int fd = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    REQUIRE_OK(file_write_all(fd, bytes.data, bytes.size, path.text, &error));
    close(fd);
    Extractor extractor = {0};
    Document document = {0};
    REQUIRE_OK(extractor_read_path(&extractor, text_of(path.text), &document, &error));
    REQUIRE(!document.problem.size && !document.text.size == !bytes.size);
    extractor_close(&extractor);
    ModelFile *file = &world->files[index];
    buffer_free(&file->text);
    file->text = document.text;
    for (int has_case = 0; has_case < 2; has_case++) {
        file->forms[has_case].size = 0;
        append_form(&file->forms[has_case], buffer_text(&file->text), has_case);
    }
    world->file_count = max_u64(world->file_count, index + 1);
}

static void index_tree(TextWorld *world) {
    Error error;
    FilePath tree = files_path(world->folder, "tree");
    for (int text = 0; text < 2; text++) {
        FilePath store = files_path(world->folder, text ? "with" : "without");
        IndexRequest request = {(const char *[]){tree.text}, 1, {.text = text}, GIVEN_TEXT};
        RefreshReport report = {0};
        REQUIRE_OK(refresh_index(&(RefreshOptions){store.text, searcher_pool(world->searchers[0])}, &request, &report,
                                 &error));
        REQUIRE(report.count == 1 && report.roots[0].outcome == ROOT_WRITTEN);
        refresh_report_free(&report);
        view_close(world->views[text]);
        REQUIRE_OK(view_open(store.text, NULL, &world->views[text], &error));
    }
    REQUIRE_OK(searcher_warm(world->searchers[0], world->views[1], &error));
}

static void check_on(const TextWorld *world, Searcher *searcher, bool stored, const Plan *plan, const char *query,
                     const bool *expected) {
    Error error;
    Search *search = NULL;
    Hit hits[MAX_FILES + 1];
    size_t count = 0;
    REQUIRE_OK(search_start(searcher, world->views[stored], plan, NULL, &search, &error));
    SearchProgress progress = search_progress(search);
    REQUIRE(progress.filtered != stored && (!stored || progress.on_gpu == world->on_gpu));
    REQUIRE_OK(search_page(search, 0, COUNT_OF(hits), hits, &count, &error));
    search_close(search);
    size_t next = 0;
    for (size_t file = 0; file < world->file_count; file++) {
        bool found = next < count && hits[next].entry == file + 1; // the root comes first
        next += found;
        if (found != expected[file])
            fail_msg("%s %s file %zu, %s the index", query, found ? "finds" : "misses", file,
                     stored ? "with" : "without");
    }
    REQUIRE(next == count);
}

static void check_query(TextWorld *world, const char *query, const bool *expected) {
    Error error;
    Plan *plan = NULL;
    REQUIRE_OK(query_compile(text_of(query), &(QueryOptions){0}, &plan, NULL, &error));
    for (size_t i = 0; i < world->searcher_count; i++)
        check_on(world, world->searchers[i], true, plan, query, expected);
    if (world->asked++ % READ_NOW_EVERY == 0)
        check_on(world, world->searchers[0], false, plan, query, expected);
    world->matched += memchr(expected, true, world->file_count) != NULL;
    free(plan);
}

static void append_term(Buffer *query, const char *field, Text value, bool has_case) {
    buffer_printf(query, "%s%s", has_case ? "case:" : "", field);
    query_append_quoted(query, value);
}

// False for a phrase of which nothing is compared.
static bool expect_phrase(const TextWorld *world, Text phrase, bool has_case, bool *expected) {
    Buffer form = {0};
    append_form(&form, phrase, has_case);
    for (size_t i = 0; i < world->file_count; i++) {
        Text text = buffer_text(&world->files[i].forms[has_case]);
        expected[i] = form.size && memmem(text.data, text.size, form.data, form.size);
    }
    bool is_valid = form.size;
    buffer_free(&form);
    return is_valid;
}

static void check_phrase(TextWorld *world, Text phrase, bool has_case) {
    bool expected[MAX_FILES];
    Buffer query = {0};
    append_term(&query, "text:", phrase, has_case);
    if (expect_phrase(world, phrase, has_case, expected))
        check_query(world, buffer_string(&query), expected);
    buffer_free(&query);
}

// PCRE2's result.
static int match_regex(const pcre2_code *code, pcre2_match_data *match, Text text, bool whole) {
    for (size_t at = 0, size; at < text.size; at += size + 1) {
        size =
            whole ? text.size : (size_t)((const char *)memchr(text.data + at, '\n', text.size - at) - text.data) - at;
        int result = pcre2_match(code, (PCRE2_SPTR)text.data + at, size, 0, PCRE2_NO_UTF_CHECK, match, NULL);
        if (result != PCRE2_ERROR_NOMATCH)
            return result;
    }
    return PCRE2_ERROR_NOMATCH;
}

static void check_regex(TextWorld *world, const char *regex, bool has_case) {
    int code_of_error;
    PCRE2_SIZE offset;
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | (has_case ? 0 : PCRE2_CASELESS);
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)regex, PCRE2_ZERO_TERMINATED, options, &code_of_error, &offset, NULL);
    if (!code)
        return;
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    bool expected[MAX_FILES];
    int result = 0;
    for (size_t i = 0; i < world->file_count && result >= PCRE2_ERROR_NOMATCH; i++) {
        result = match_regex(code, match, buffer_text(&world->files[i].text), regex_spans_lines(text_of(regex)));
        expected[i] = result >= 0;
    }
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    if (result == PCRE2_ERROR_MATCHLIMIT || result == PCRE2_ERROR_RECURSELOOP)
        return;
    if (result < PCRE2_ERROR_NOMATCH)
        fail_msg("PCRE2 fails with %d on %s", result, regex);
    Buffer query = {0};
    append_term(&query, "text:re:", text_of(regex), has_case);
    check_query(world, buffer_string(&query), expected);
    buffer_free(&query);
}

static void append_words(TextWorld *world, Buffer *out, size_t size) {
    static const char *const gaps[] = {" ", " ", "\n", "\n", "\r\n", "\t", " \n\n  ", "\xc2\xad", "\xc2\xa0"};
    while (out->size < size) {
        size_t start = out->size;
        random_name(out, &world->seed);
        if (!text_is_utf8((Text){out->data + start, out->size - start}))
            out->size = start;
        buffer_append_string(out, gaps[test_below(&world->seed, COUNT_OF(gaps))]);
    }
}

static void put_random_file(TextWorld *world, size_t index) {
    static const size_t sizes[] = {1, 20, 20, 60, 60, 300, 300, 5000};
    size_t size = index % 50 == 7 ? 70000 : test_below(&world->seed, sizes[test_below(&world->seed, COUNT_OF(sizes))]);
    Buffer bytes = {0};
    if (index % 10 == 9) // a copy, whose text is stored once
        buffer_append_text(&bytes, buffer_text(&world->files[test_below(&world->seed, index)].text));
    else
        append_words(world, &bytes, size);
    put_file(world, index, buffer_text(&bytes));
    buffer_free(&bytes);
}

// The whole characters around a part of a text.
static Text widen(Text text, size_t start, size_t end) {
    end = min_u64(end, text.size);
    while (start && (text.data[start] & 0xc0) == 0x80)
        start--;
    while (end < text.size && (text.data[end] & 0xc0) == 0x80)
        end++;
    return (Text){text.data + start, end - start};
}

static Text random_phrase(TextWorld *world) {
    for (;;) {
        Text text = buffer_text(&world->files[test_below(&world->seed, world->file_count)].text);
        size_t start = text.size ? test_below(&world->seed, text.size) : 0;
        if (text.size)
            return widen(text, start, start + 1 + test_below(&world->seed, test_below(&world->seed, 4) ? 8 : 100));
    }
}

// The engines scan only the texts that the other terms leave open.
static void check_combination(TextWorld *world) {
    bool first[MAX_FILES] = {0};
    bool second[MAX_FILES] = {0};
    Text phrases[] = {random_phrase(world), random_phrase(world)};
    if (!expect_phrase(world, phrases[0], false, first) || !expect_phrase(world, phrases[1], true, second))
        return;
    Buffer query = {0};
    bool either = test_below(&world->seed, 2);
    buffer_append_string(&query, "type:file (ext:a ");
    append_term(&query, "text:", phrases[0], false);
    buffer_append_string(&query, either ? ")|(!" : ")|ext:b (!");
    append_term(&query, "text:", phrases[1], true);
    buffer_append_string(&query, ")");
    for (size_t i = 0; i < world->file_count; i++)
        first[i] = either ? (i % 2 == 0 && first[i]) || !second[i] : (i % 2 || first[i]) && !second[i];
    check_query(world, buffer_string(&query), first);
    buffer_free(&query);
}

static void random_questions_before_and_after_edits(void **state) {
    TextWorld *world = *state;
    Buffer regex = {0};
    for (uint64_t round = 0; round < test_rounds(3); round++) {
        for (size_t i = 0; i < MAX_FILES; i++)
            if (round == 0 || test_below(&world->seed, 5) == 0)
                put_random_file(world, i);
        index_tree(world);
        // Automata of the two larger kinds that the GPU tells apart.
        check_regex(world, "a[a-z ]{8}b", false);
        check_regex(world, "[ab].{12}[a-c]$", true);
        for (size_t i = 0; i < (world->brief ? 3 : 40); i++) {
            check_phrase(world, random_phrase(world), i % 3 == 0);
            check_combination(world);
            regex.size = 0;
            random_regex(&regex, &world->seed, i % 2, false);
            if (!strstr(buffer_string(&regex), "){0}")) // PCRE2 10.42 may anchor the pattern by what such a group holds
                check_regex(world, buffer_string(&regex), i % 3 == 0);
        }
    }
    buffer_free(&regex);
    REQUIRE(world->matched > world->asked / 2);
}

// Asks for the bytes around a place in a segment's stream, as a phrase and as a regex, even if two files share them.
static void check_edge(TextWorld *world, Text stream, size_t edge) {
    Buffer phrase = {0};
    Buffer regex = {0};
    size_t end = min_u64(edge + 1 + test_below(&world->seed, 30), stream.size);
    for (size_t at = edge - 10 - test_below(&world->seed, 20); at < end; at++)
        if (stream.data[at])
            buffer_append_byte(&phrase, stream.data[at]);
    check_phrase(world, buffer_text(&phrase), false);
    // The whole line that holds the place, with a class for each letter.
    size_t start = edge;
    while (start && stream.data[start - 1] && stream.data[start - 1] != '\n')
        start--;
    buffer_append_byte(&regex, '^');
    for (; start < stream.size && stream.data[start] && stream.data[start] != '\n'; start++)
        buffer_printf(&regex, stream.data[start] == 'w' ? "[%c-z]" : "%c", stream.data[start]);
    buffer_append_byte(&regex, '$');
    check_regex(world, buffer_string(&regex), false);
    buffer_free(&phrase);
    buffer_free(&regex);
}

static void check_edges_of(TextWorld *world, const Segment *segment) {
    Error error;
    SegmentCursor cursor = {0};
    Buffer stream = {0};
    for (uint32_t block = 0; block < segment->header.block_count; block++) {
        Text bytes;
        REQUIRE_OK(segment_read_block(segment, block, &cursor, &bytes, &error));
        buffer_append_text(&stream, bytes);
    }
    REQUIRE(segment->header.block_count > 4);
    for (uint32_t block = 1; block < segment->header.block_count; block++) {
        REQUIRE_OK(segment_find_block(segment, block, &cursor, &error));
        check_edge(world, buffer_text(&stream), cursor.span.start.position);
    }
    for (size_t edge = GPU_SLICE; edge < stream.size; edge += world->brief ? 16 * GPU_SLICE : GPU_SLICE)
        check_edge(world, buffer_text(&stream), edge);
    for (size_t edge = 1; edge < stream.size && !world->brief; edge++)
        if (!stream.data[edge - 1] && stream.data[edge])
            check_edge(world, buffer_text(&stream), edge);
    segment_cursor_free(&cursor);
    buffer_free(&stream);
}

// No word comes twice, so a match that an edge hides has no other to stand in for it.
static void matches_across_every_edge_and_none_across_files(void **state) {
    TextWorld *world = *state;
    Buffer bytes = {0};
    for (size_t file = 0, word = 0; file < 12; file++) {
        size_t size = file % 4 ? 100 + test_below(&world->seed, 5000) : 60000;
        for (bytes.size = 0; bytes.size < size;)
            buffer_printf(&bytes, "w%zu%c", word++, test_below(&world->seed, 4) ? ' ' : '\n');
        put_file(world, file, buffer_text(&bytes));
    }
    buffer_free(&bytes);
    index_tree(world);
    Error error;
    StoredText *texts = NULL;
    TextCache cache = TEXT_CACHE_EMPTY;
    REQUIRE_OK(text_cache_get(&cache, world->views[1], world->views[1]->layers, &texts, &error));
    REQUIRE(texts && texts->segment_count == 1);
    REQUIRE(texts->link_count == 1); // the texts are in the order of the files, whichever thread read them
    check_edges_of(world, texts->segments[0]);
    stored_text_close(texts);
    text_cache_free(&cache);
}

static void put_padded_file(TextWorld *world, size_t index, const char *start, char filler, size_t size,
                            const char *end) {
    Buffer bytes = {0};
    buffer_append_string(&bytes, start);
    REQUIRE(buffer_reserve(&bytes, size));
    memset(bytes.data + bytes.size, filler, size);
    bytes.size += size;
    buffer_append_string(&bytes, end);
    put_file(world, index, buffer_text(&bytes));
    buffer_free(&bytes);
}

static void long_lines_and_long_gaps(void **state) {
    TextWorld *world = *state;
    put_padded_file(world, 0, "before\nalpha", '-', world->brief ? 200000 : 5 << 20, "omega\nafter");
    put_padded_file(world, 1, "alpha", '\n', 100000, "omega");
    put_padded_file(world, 2, "alpha", ' ', 20000, "omega");
    put_padded_file(world, 3, "alpha", '-', 20000, "\nomega");
    put_padded_file(world, 4, "beta", '-', 100000, "omega alpha");
    index_tree(world);
    static const char *const phrases[] = {"alpha omega", "-omega after", "before alpha--",
                                          "omega alpha", "a o",          "- omega"};
    static const char *const regexes[] = {"alpha.*omega", "^alpha-+omega$", "^omega",        "^-",         "-$",
                                          "^$",           "omega\\nafter",  "(?<=-)o(m)ega", "^(b)e.*\\1", "q\\n|\\z"};
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        check_phrase(world, text_of(phrases[i]), false);
    for (size_t i = 0; i < COUNT_OF(regexes); i++)
        check_regex(world, regexes[i], false);
}

// What a regex has seen of a line must reach its end, through many slices in which nothing happens.
static void words_far_apart_in_long_lines(void **state) {
    static const char *const words[] = {"alpha", "beta", "gamma", "alpha", "beta", "al", "\n"};
    TextWorld *world = *state;
    Buffer bytes = {0};
    for (size_t file = 0; file < (world->brief ? 8 : 60); file++) {
        bytes.size = 0;
        for (int i = 0; i < 8; i++) {
            buffer_printf(&bytes, "%*s", (int)test_below(&world->seed, file % 10 ? 12000 : 200000), "");
            buffer_append_string(&bytes, words[test_below(&world->seed, COUNT_OF(words))]);
        }
        put_file(world, file, buffer_text(&bytes));
    }
    buffer_free(&bytes);
    index_tree(world);
    static const char *const regexes[] = {"alpha.*beta.*gamma", "gamma[^b]*alpha$", "^ *beta", "beta(  )*alpha",
                                          "^(   )*al"};
    for (size_t i = 0; i < COUNT_OF(regexes); i++)
        check_regex(world, regexes[i], false);
    check_phrase(world, text_of("alpha beta"), false);
    check_phrase(world, text_of("beta al gamma"), true);
}

// A run that starts within a line must not take that place for a line's start, or a word's.
static void assertions_within_long_lines(void **state) {
    static const char *const fillers[] = {"xab", "ab ", " abx", "éab", "-ab-x", "ab"};
    static const char *const regexes[] = {"^ab",  "\\bab", "\\bab\\b", "\\Bab",    "\\bb",  "\\Bx",
                                          "^ *b", "a$",    "(^|y)b",   "\\by.*b$", "(?m)^b"};
    TextWorld *world = *state;
    Buffer bytes = {0};
    for (size_t file = 0; file < 2 * COUNT_OF(fillers); file++) {
        bytes.size = 0;
        buffer_append_string(&bytes, file % 2 ? "y" : "zz");
        while (bytes.size < 5 * (size_t)GPU_SLICE + file)
            buffer_append_string(&bytes, fillers[file / 2]);
        put_file(world, file, buffer_text(&bytes));
    }
    buffer_free(&bytes);
    index_tree(world);
    for (size_t i = 0; i < COUNT_OF(regexes); i++)
        check_regex(world, regexes[i], false);
}

// On the GPU, the first run's segment fits, and the second's does not.
static void two_segments_and_little_device_memory(void **state) {
    TextWorld *world = *state;
    put_padded_file(world, 0, "alpha\n", '-', 6 << 20, "omega");
    index_tree(world);
    put_padded_file(world, 1, "beta\n", '-', 4 << 20, "omega");
    index_tree(world);
    Error error;
    Searcher *roomy = world->searchers[0];
    REQUIRE_OK(searcher_open(&(SearcherOptions){world->on_gpu ? ENGINE_GPU : ENGINE_CPU, {.memory_limit = 9 << 20}},
                             &world->searchers[0], &error));
    REQUIRE_OK(searcher_warm(world->searchers[0], world->views[1], &error));
    check_phrase(world, text_of("omega"), false);
    check_phrase(world, text_of("beta"), false);
    check_regex(world, "^alpha$", false);
    searcher_close(world->searchers[0]);
    world->searchers[0] = roomy;
}

static int make_world(void **state) {
    TextWorld *world = *state;
    world->folder = test_folder_create();
    return mkdir(files_path(world->folder, "tree").text, 0700);
}

static int free_world(void **state) {
    TextWorld *world = *state;
    for (int i = 0; i < 2; i++) {
        view_close(world->views[i]);
        world->views[i] = NULL;
    }
    for (ModelFile *file = world->files; file < world->files + world->file_count; file++) {
        buffer_free(&file->text);
        buffer_free(&file->forms[0]);
        buffer_free(&file->forms[1]);
    }
    world->file_count = world->asked = world->matched = 0;
    test_folder_remove(world->folder);
    return 0;
}

static void refuse_fallback(void *context, const char *message) {
    (void)context;
    test_fail(__FILE__, __LINE__, "the GPU gave up", message);
}

int properties_run(EngineChoice engine) {
    static TextWorld world;
    world = (TextWorld){.on_gpu = engine == ENGINE_GPU, .brief = getenv("WARPFIND_TEST_BRIEF") != NULL, .seed = 14};
    Error error;
    for (SimdLevel level = world.on_gpu ? simd_best() : SIMD_SCALAR; level <= simd_best(); level++) {
        setenv("WARPFIND_SIMD", simd_name(level), 1);
        SearcherOptions options = {.engine = engine, .notify = refuse_fallback};
        REQUIRE_OK(searcher_open(&options, &world.searchers[world.searcher_count++], &error));
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate_setup_teardown(random_questions_before_and_after_edits, make_world, free_world,
                                                 &world),
        cmocka_unit_test_prestate_setup_teardown(matches_across_every_edge_and_none_across_files, make_world,
                                                 free_world, &world),
        cmocka_unit_test_prestate_setup_teardown(long_lines_and_long_gaps, make_world, free_world, &world),
        cmocka_unit_test_prestate_setup_teardown(assertions_within_long_lines, make_world, free_world, &world),
        cmocka_unit_test_prestate_setup_teardown(two_segments_and_little_device_memory, make_world, free_world, &world),
        cmocka_unit_test_prestate_setup_teardown(words_far_apart_in_long_lines, make_world, free_world, &world),
    };
    int result = TEST_SKIPPED;
    if (searcher_warm(world.searchers[0], &(StoreView){0}, &error) == STATUS_OK)
        result = cmocka_run_group_tests_name("text", tests, NULL, NULL);
    else
        printf("skipped: %s\n", error.message);
    // A failed test may leave its search open.
    for (size_t i = 0; i < world.searcher_count && (result == 0 || result == TEST_SKIPPED); i++)
        searcher_close(world.searchers[i]);
    return result;
}
