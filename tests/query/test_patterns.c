// Seeded patterns against their plain definitions, on names with accents and invalid bytes.
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "base/quote.h"
#include "base/text.h"
#include "pattern/automaton.h"
#include "pattern/fuzzy.h"
#include "pattern/pcre.h"
#include "query/exclude_set.h"
#include "query/locate.h"
#include "query/query.h"
#include "tests/support/naive_patterns.h"
#include "tests/support/plan_runner.h"
#include "tests/support/random_patterns.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"

enum { SUBJECTS = 60 };

// One query with its plan, and the subject that it is tried on.
typedef struct {
    Buffer query;
    Buffer subject;
    Plan *plan;
    PlanRunner runner;
    uint64_t hits;
} Trial;

static void end_plan(Trial *trial) {
    if (trial->plan)
        plan_runner_close(&trial->runner);
    free(trial->plan);
    trial->plan = NULL;
}

static void end_trial(Trial *trial) {
    end_plan(trial);
    buffer_free(&trial->query);
    buffer_free(&trial->subject);
}

static bool start_plan(Trial *trial, const char *fields, Text pattern) {
    end_plan(trial);
    trial->query.size = 0;
    buffer_append_string(&trial->query, fields);
    buffer_append_text(&trial->query, pattern);
    Error error;
    if (query_compile(buffer_text(&trial->query), &(QueryOptions){0}, &trial->plan, NULL, &error) != STATUS_OK)
        return false;
    trial->runner = plan_runner_open(trial->plan);
    return true;
}

static Text next_subject(Trial *trial, uint64_t *seed, bool on_path) {
    trial->subject.size = 0;
    (on_path ? random_path : random_name)(&trial->subject, seed);
    return text_of(buffer_string(&trial->subject));
}

static void expect(Trial *trial, Text subject, bool expected) {
    trial->hits += expected;
    if (plan_runner_matches(&trial->runner, subject) != expected)
        fail_msg("%s should %smatch %s", quoted_text(buffer_text(&trial->query)).text, expected ? "" : "not ",
                 quoted_text(subject).text);
}

static void regexes_equal_pcre2(void **state) {
    (void)state;
    static const char *const fields[] = {"re:", "case:re:", "path:re:", "path:case:re:"};
    Trial trial = {0};
    Buffer pattern = {0};
    uint64_t rounds = test_rounds(2000);
    for (uint64_t round = 0; round < rounds; round++) {
        uint64_t seed = round;
        bool has_case = test_below(&seed, 4) == 0;
        bool on_path = test_below(&seed, 4) == 0;
        bool regular = test_below(&seed, 3) == 0;
        pattern.size = 0;
        random_regex(&pattern, &seed, regular, on_path);
        NaiveRegex *naive = naive_regex_compile(buffer_text(&pattern), has_case);
        assert_int_equal(start_plan(&trial, fields[has_case + 2 * on_path], buffer_text(&pattern)), naive != NULL);
        for (size_t i = 0; naive && i < SUBJECTS; i++) {
            Text subject = next_subject(&trial, &seed, on_path);
            int expected = naive_regex_matches(naive, subject);
            uint64_t settled = trial.runner.settled;
            if (expected >= 0)
                expect(&trial, subject, expected);
            if (regular && pattern.size < 24 && text_is_ascii(subject) && trial.runner.settled != settled)
                fail_msg("%s leaves %s to PCRE2", buffer_string(&trial.query), subject.data);
        }
        naive_regex_free(naive);
    }
    assert_in_range(trial.hits, rounds * SUBJECTS / 20, rounds * SUBJECTS / 2);
    buffer_free(&pattern);
    end_trial(&trial);
}

static void leading_look_aheads_equal_pcre2_and_need_none(void **state) {
    (void)state;
    Trial trial = {0};
    Buffer pattern = {0};
    for (uint64_t round = 0; round < test_rounds(600); round++) {
        uint64_t seed = round;
        bool on_path = test_below(&seed, 4) == 0;
        pattern.size = 0;
        buffer_append_byte(&pattern, '^');
        for (uint32_t count = 1 + test_below(&seed, 3); count; count--) {
            buffer_printf(&pattern, "(?%c%s", "=!"[test_below(&seed, 2)], test_below(&seed, 2) ? ".*" : "");
            random_regex(&pattern, &seed, round % 2, on_path);
            buffer_append_string(&pattern, test_below(&seed, 20) ? ")" : ")?");
        }
        if (test_below(&seed, 2))
            random_regex(&pattern, &seed, round % 2, on_path);
        NaiveRegex *naive = naive_regex_compile(buffer_text(&pattern), false);
        assert_int_equal(start_plan(&trial, on_path ? "path:re:" : "re:", buffer_text(&pattern)), naive != NULL);
        for (size_t i = 0; naive && i < SUBJECTS; i++) {
            Text subject = next_subject(&trial, &seed, on_path);
            int expected = naive_regex_matches(naive, subject);
            if (expected >= 0)
                expect(&trial, subject, expected);
        }
        naive_regex_free(naive);
    }
    assert_true(trial.hits > 1000);
    REQUIRE(start_plan(&trial, "re:", text_of("^(?=.*_)(?!test).*\\.py$")));
    expect(&trial, text_of("a_test.py"), true);
    expect(&trial, text_of("test_a.py"), false);
    assert_int_equal(trial.runner.settled, 0);
    buffer_free(&pattern);
    end_trial(&trial);
}

// Whatever PCRE2 takes as another case of a character, the automaton must not rule out.
static void caseless_regexes_know_every_case(void **state) {
    (void)state;
    enum { LAST_CASED = 0x1ffff };
    Buffer all = {0};
    for (utf8proc_int32_t code = 'A'; code <= LAST_CASED; code++) {
        utf8proc_category_t category = utf8proc_category(code);
        if ((category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT &&
             (code < 0x1d400 || code > 0x1d7ff)) ||
            utf8proc_toupper(code) != code || utf8proc_tolower(code) != code)
            text_append_character(&all, (uint32_t)code);
    }
    Trial trial = {0};
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    for (size_t at = 0, start = 0; at < all.size; start = at) {
        utf8_next(all.data, all.size, &at);
        Text letter = {all.data + start, at - start};
        pcre2_code *code = NULL;
        Error error;
        REQUIRE(start_plan(&trial, "re:", letter));
        REQUIRE_OK(pcre_compile_text(letter, PCRE2_UTF | PCRE2_UCP | PCRE2_CASELESS, true, &code, NULL, &error));
        const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(match);
        for (size_t from = 0;
             pcre2_match(code, (PCRE2_SPTR)all.data, all.size, from, PCRE2_NO_UTF_CHECK, match, NULL) > 0;
             from = ends[1])
            expect(&trial, (Text){all.data + ends[0], ends[1] - ends[0]}, true);
        pcre2_code_free(code);
    }
    assert_true(trial.hits > 5000);
    pcre2_match_data_free(match);
    buffer_free(&all);
    end_trial(&trial);
}

static void globs_equal_the_naive_matcher(void **state) {
    (void)state;
    static const char *const fields[] = {"glob:", "case:glob:", "path:glob:", "case:path:glob:"};
    Trial trial = {0};
    Buffer glob = {0};
    uint64_t rounds = test_rounds(1500);
    for (uint64_t round = 0; round < rounds; round++) {
        uint64_t seed = round;
        bool slashes = test_below(&seed, 3) == 0;
        NaiveGlob how = {.has_case = test_below(&seed, 4) == 0};
        how.star_crosses = test_below(&seed, 6) == 0;
        how.on_path = slashes || how.star_crosses;
        glob.size = 0;
        random_glob(&glob, &seed, slashes);
        REQUIRE(start_plan(&trial, fields[how.has_case + 2 * how.star_crosses], buffer_text(&glob)));
        for (size_t i = 0; i < SUBJECTS; i++) {
            Text subject = next_subject(&trial, &seed, how.on_path);
            uint64_t settled = trial.runner.settled;
            expect(&trial, subject, naive_glob_matches(buffer_text(&glob), subject, how));
            REQUIRE(!text_is_ascii(subject) || trial.runner.settled == settled);
        }
    }
    assert_in_range(trial.hits, rounds * SUBJECTS / 20, rounds * SUBJECTS / 2);
    buffer_free(&glob);
    end_trial(&trial);
}

static void exclusions_equal_the_naive_matcher(void **state) {
    (void)state;
    Trial trial = {0};
    Error error;
    for (uint64_t round = 0; round < test_rounds(600); round++) {
        uint64_t seed = round;
        NaiveGlob how = {.has_case = true, .on_path = round % 2};
        trial.query.size = 0;
        random_glob(&trial.query, &seed, how.on_path);
        const char *glob = buffer_string(&trial.query);
        ExcludeSet *filter = NULL;
        REQUIRE_OK(exclude_set_compile(&glob, 1, &filter, &error));
        assert_int_equal(exclude_set_needs_path(filter), how.on_path);
        for (size_t i = 0; i < SUBJECTS; i++) {
            Text path = next_subject(&trial, &seed, true);
            Text name = text_of(strrchr(path.data, '/') + 1);
            Text parent = {path.data, exclude_set_needs_path(filter) ? max_u64(path.size - name.size - 1, 1) : 0};
            Text subject = how.on_path ? path : name;
            bool expected = naive_glob_matches(text_of(glob), subject, how);
            bool excluded = exclude_set_matches(filter, parent, name);
            // Another Unicode form of a letter is excluded too.
            if (excluded != expected && (expected || text_is_ascii(text_of(glob))))
                fail_msg("excluding %s is wrong for %s", quoted(glob).text, quoted_text(path).text);
        }
        exclude_set_free(filter);
    }
    end_trial(&trial);
}

static void literals_equal_a_search(void **state) {
    (void)state;
    static const char *const fields[] = {"case:", "case:exact:", "case:ext:.", "path:case:"};
    Trial trial = {0};
    for (uint64_t round = 0; round < test_rounds(200); round++) {
        uint64_t seed = round;
        char literal[8] = {0};
        size_t size = 1 + test_below(&seed, 5);
        for (size_t i = 0; i < size; i++)
            literal[i] = "aab."[test_below(&seed, 4)];
        REQUIRE(start_plan(&trial, fields[round % 4], text_of(literal)));
        for (size_t i = 0; i < 4 * SUBJECTS; i++) {
            char name[12] = {0};
            size_t length = 1 + test_below(&seed, 10);
            for (size_t j = 0; j < length; j++)
                name[j] = "aaab..A"[test_below(&seed, 7)];
            bool ends = length > size + 1 && name[length - size - 1] == '.' && !strcmp(name + length - size, literal);
            bool expected[] = {strstr(name, literal), !strcmp(name, literal), ends, strstr(name, literal)};
            expect(&trial, text_of(name), expected[round % 4]);
        }
    }
    end_trial(&trial);
}

static void fuzzy_equals_the_table(void **state) {
    (void)state;
    Trial trial = {0};
    Buffer word = {0};
    Buffer keys[2] = {0};
    uint64_t rounds = test_rounds(600);
    for (uint64_t round = 0; round < rounds; round++) {
        uint64_t seed = round;
        word.size = keys[0].size = 0;
        for (uint32_t parts = 1 + test_below(&seed, round % 8 ? 3 : 20); parts; parts--)
            random_name(&word, &seed);
        text_append_key(&keys[0], buffer_text(&word));
        uint32_t length = utf8_length(keys[0].data, keys[0].size);
        assert_int_equal(start_plan(&trial, "fuzzy:", buffer_text(&word)), length <= FUZZY_MAX_LENGTH);
        uint32_t limit = length < 4 ? 0 : (length < 8 ? 1 : 2);
        for (size_t i = 0; trial.plan && i < SUBJECTS; i++) {
            trial.subject.size = keys[1].size = 0;
            buffer_append_string(&trial.subject, i % 2 ? "" : "aB");
            random_typo(&trial.subject, &seed, buffer_text(&word));
            buffer_append_string(&trial.subject, i % 3 ? "" : "sé");
            text_append_key(&keys[1], buffer_text(&trial.subject));
            uint32_t edits = naive_edits(buffer_text(&keys[0]), buffer_text(&keys[1]));
            const FuzzyWord *compiled = plan_at(trial.plan, plan_leaf(trial.plan, trial.plan->rank_leaf)->automaton);
            assert_int_equal(fuzzy_edits(compiled, keys[1].data, keys[1].size), min_u64(edits, limit + 1));
            expect(&trial, buffer_text(&trial.subject), edits <= limit);
        }
    }
    assert_in_range(trial.hits, rounds * SUBJECTS / 4, rounds * SUBJECTS * 9 / 10);
    buffer_free(&word);
    buffer_free(&keys[0]);
    buffer_free(&keys[1]);
    end_trial(&trial);
}

static void write_posix_regex(Buffer *out, uint64_t *seed) {
    static const char *const parts[] = {
        "a",           "a",
        "b",           "B",
        ".",           "*",
        "+",           "?",
        "\\+",         "\\?",
        "(",           ")",
        "\\(",         "\\)",
        "|",           "\\|",
        "^",           "$",
        "\\.",         "\\w",
        "\\<",         "\\>",
        "{1,2}",       "\\{2\\}",
        "{,1}",        "[ab]",
        "[^a-]",       "[]\\]",
        "-",           "\\a",
        "(a)",         "\\(b\\)",
        "[[:upper:]]", "[[:digit:]_]",
        "[[.-.]]",
    };
    for (uint32_t left = 1 + test_below(seed, 5); left; left--)
        buffer_append_string(out, parts[test_below(seed, COUNT_OF(parts))]);
}

static void posix_regexes_equal_the_c_library(void **state) {
    (void)state;
#ifndef __GLIBC__
    skip();
#endif
    Trial trial = {0};
    Error error;
    for (uint64_t round = 0; round < test_rounds(1500); round++) {
        uint64_t seed = round;
        LocateOptions options = {round % 2 ? LOCATE_BASIC : LOCATE_EXTENDED, round % 5 == 0, true};
        end_plan(&trial);
        trial.query.size = 0;
        write_posix_regex(&trial.query, &seed);
        const char *pattern = buffer_string(&trial.query);
        regex_t regex;
        // With REG_ICASE, the library lets an escaped lower-case letter match nothing.
        if ((options.ignore_case && strstr(pattern, "\\a")) ||
            regcomp(&regex, pattern,
                    REG_NOSUB | (round % 2 ? 0 : REG_EXTENDED) | (options.ignore_case ? REG_ICASE : 0)))
            continue;
        REQUIRE_OK(locate_compile(&pattern, 1, &options, &trial.plan, &error));
        trial.runner = plan_runner_open(trial.plan);
        for (size_t i = 0; i < SUBJECTS / 2; i++) {
            char name[8] = {0};
            for (size_t j = 1 + test_below(&seed, 5); j--;)
                name[j] = "aaaabbAB.*+?()|^$\\-]7{"[test_below(&seed, i % 2 ? 8 : 22)];
            expect(&trial, text_of(name), !regexec(&regex, name, 0, NULL, 0));
        }
        regfree(&regex);
    }
    end_trial(&trial);
}

static void exploding_patterns_stay_small_and_right(void **state) {
    (void)state;
    static const struct {
        const char *query;
        const char *hit;
        const char *miss;
    } rows[] = {
        {"re:a.{20}b$", "xa01234567890123456789b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"},
        {"re:[ab]*a[ab]{30}$", "abbbbbbbbbbbbbbbbbbbbbbbbbbbbbb", "bbaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"},
        {"re:x(a{1000}){60}|^y", "y", "xaaa"},
        {"re:^(((){99}){9}b?){3}$", "bb", "bbbb"},
        {"*a????????????????????", "aaaaaaaaaaaaaaaaaaaaaa", "aaaaaaaabaaaaaaaaaaaaaaaaaaaa"},
        {"**/a*/*/*a????????????????", "/a/b/aaaaaaaaaaaaaaaaaa", "/a/b/aabaaaaaaaaaaaaaaaa"},
    };
    Trial trial = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        REQUIRE(start_plan(&trial, "", text_of(rows[i].query)));
        for (uint32_t leaf = 0; leaf < plan_leaf_count(trial.plan); leaf++) {
            const Dfa *dfa = plan_at(trial.plan, plan_leaf(trial.plan, leaf)->automaton);
            assert_in_range(dfa->states * dfa->classes, 1, AUTOMATON_MAX_CELLS);
        }
        expect(&trial, text_of(rows[i].hit), true);
        expect(&trial, text_of(rows[i].miss), false);
    }
    end_trial(&trial);
}

static void a_long_list_of_words_is_decided_by_its_automaton(void **state) {
    (void)state;
    enum { WORDS = 580, LETTERS = 6 };
    char words[WORDS][LETTERS + 1] = {0};
    uint64_t random = 1;
    Buffer query = {0};
    for (size_t i = 0; i < WORDS; i++) {
        for (size_t at = 0; at < LETTERS; at++)
            words[i][at] = (char)('a' + test_below(&random, 26));
        buffer_printf(&query, "%s%s", i ? "|" : "re:", words[i]);
    }
    Trial trial = {0};
    REQUIRE(start_plan(&trial, "", buffer_text(&query)));
    const Dfa *dfa = plan_at(trial.plan, plan_leaf(trial.plan, 0)->automaton);
    for (size_t i = 0; i < WORDS; i++) {
        char name[32];
        int size = snprintf(name, sizeof name, "%.3s%s.c", words[(i + 1) % WORDS], words[i]);
        assert_int_equal(dfa_outcome(dfa, dfa_run(dfa, dfa->start, name, (size_t)size)), DFA_YES);
        assert_int_equal(dfa_outcome(dfa, dfa_run(dfa, dfa->start, words[i], LETTERS - 1)), DFA_NO);
    }
    end_trial(&trial);
    buffer_free(&query);
}

static void everyday_patterns_need_no_exact_matcher(void **state) {
    (void)state;
    static const char *const queries[] = {
        "re:^lib.*\\.so(\\.[0-9]+)+$",
        "re:[0-9a-f]{16}",
        "re:(read|write|open)[_-]?(file|dir)",
        "*.tar.*",
        "img_????.jp[eg]*",
        "/usr/**/lib*.a",
        "re:日本.*語",
    };
    static const char *const names[] = {"/usr/é/libé.so.1", "/usr/日本/libж.a", "/é.tar.ж", "/IMG_日本語é.jpg",
                                        "/日本の語"};
    Trial trial = {0};
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        REQUIRE(start_plan(&trial, "", text_of(queries[i])));
        for (size_t j = 0; j < COUNT_OF(names); j++)
            trial.hits += plan_runner_matches(&trial.runner, text_of(names[j]));
        assert_int_equal(trial.runner.settled, 0);
    }
    assert_int_equal(trial.hits, 6);
    end_trial(&trial);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regexes_equal_pcre2),
        cmocka_unit_test(leading_look_aheads_equal_pcre2_and_need_none),
        cmocka_unit_test(caseless_regexes_know_every_case),
        cmocka_unit_test(globs_equal_the_naive_matcher),
        cmocka_unit_test(exclusions_equal_the_naive_matcher),
        cmocka_unit_test(literals_equal_a_search),
        cmocka_unit_test(fuzzy_equals_the_table),
        cmocka_unit_test(posix_regexes_equal_the_c_library),
        cmocka_unit_test(exploding_patterns_stay_small_and_right),
        cmocka_unit_test(a_long_list_of_words_is_decided_by_its_automaton),
        cmocka_unit_test(everyday_patterns_need_no_exact_matcher),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
