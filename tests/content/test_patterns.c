// The content search against a plain one, with the text that matters at the edges of the window.
#include <stdlib.h>

#include "base/quote.h"
#include "content/window.h"
#include "pattern/literal.h"
#include "pattern/regex.h"
#include "pattern/required.h"
#include "query/plan.h"
#include "tests/support/content_oracle.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"

static void check(Text term, uint8_t flags, Text text) {
    const char *difference = content_oracle_check(term, flags, text);
    if (difference)
        fail_msg("%s for %s with flags %d in %zu bytes that end in %s", difference, quoted_text(term).text, flags,
                 text.size,
                 quoted_text((Text){text.data + text.size - min_u64(text.size, 40), min_u64(text.size, 40)}).text);
}

static void append_filler(Buffer *text, size_t size, size_t line_size) {
    REQUIRE(buffer_reserve(text, size));
    memset(text->data + text->size, '-', size);
    for (size_t at = line_size; at < size; at += line_size)
        text->data[text->size + at] = '\n';
    text->size += size;
}

static void matches_straddle_every_edge(void **state) {
    (void)state;
    static const struct {
        const char *term;
        uint8_t flags;
    } rows[] = {
        {"neédle", LEAF_HAS_CASE},
        {"DLE END", 0},
        {"absent|dle.end", LEAF_IS_REGEX},
        {"NEÉDLE", 0},
        {"end\nnext", 0},
        {"\\bne.dle\\b", LEAF_IS_REGEX},
        {"(?<=ne)é\\w+ end$", LEAF_IS_REGEX},
        {"end\\n^next$", LEAF_IS_REGEX},
        {"(?:neé|x)$|^dle", LEAF_IS_REGEX},
    };
    static const char planted[] = " neédle end\nnext";
    for (size_t before = 0; before <= sizeof planted; before++) {
        // The second is one line, up to an edge beyond where lines stop being held whole.
        for (size_t long_line = 0; long_line < 2; long_line++) {
            Buffer text = {0};
            append_filler(&text, (long_line ? 16 : 1) * WINDOW_STEP - before, long_line ? SIZE_MAX : 1000);
            buffer_append_string(&text, planted);
            for (size_t i = long_line ? 5 : 0; i < COUNT_OF(rows); i++)
                check(text_of(rows[i].term), rows[i].flags, buffer_text(&text));
            buffer_free(&text);
        }
    }
}

static void other_spellings_straddle_every_edge(void **state) {
    (void)state;
    static const char *const terms[] = {"é 5.\\w+$", "caf.\\n", "(?<=é) 5\\W", "^-* caf\\w 5", "é\\nnext"};
    static const char planted[] = " cafe\u0301 5\x80netto\ncafe\u0301\nnext";
    for (size_t before = 0; before <= sizeof planted; before++) {
        Buffer text = {0};
        append_filler(&text, WINDOW_STEP - before, 1000);
        buffer_append_string(&text, planted);
        for (size_t i = 0; i < COUNT_OF(terms); i++)
            check(text_of(terms[i]), LEAF_IS_REGEX, buffer_text(&text));
        buffer_free(&text);
    }
}

static void random_regexes_agree(void **state) {
    (void)state;
    static const char *const items[] = {
        "a",       "b",     "ab",   "ba",    "S",       "é",      ".",           "^",        "$",
        "\\b",     "\\s",   "\\w",  "\\n",   "\\x00",   "[ab]",   "[^a]",        "*",        "+",
        "?",       "{0,2}", "*+",   "|",     "(a|b)",   "(?:ab)", "(?!b)",       "(?<=a)",   "\\A",
        "\\z",     "\\.",   "(?i)", "\\x61", "[\\t-a]", "\\S",    "[]a]",        "\\Qa.\\E", "\\pL",
        "(?!\\s)", "\\R",   "(?s)", "{2}",   "(?=ab)",  "(?>a*)", "[[:space:]]", "\\B",      "\\h"};
    static const char *const pieces[] = {"a", "b", "ab", "A",  "s",    "ſ",    "é", "É",
                                         " ", ".", "\n", "\n", "\r\n", "\xff", "",  "e\u0301"};
    uint64_t seed = 6;
    for (size_t round = 0; round < test_rounds(3000); round++) {
        Buffer term = {0}, text = {0};
        for (size_t i = 1 + test_below(&seed, 5); i--;)
            buffer_append_string(&term, items[test_below(&seed, COUNT_OF(items))]);
        if (round % 32 == 0)
            append_filler(&text, WINDOW_STEP - test_below(&seed, 16), 700);
        for (size_t i = test_below(&seed, 16); i--;) {
            const char *piece = pieces[test_below(&seed, COUNT_OF(pieces))];
            // Next to an invalid byte, \b in PCRE2 10.42's JIT depends on where the subject lies.
            if (*piece != '\xff' || !strcasestr(buffer_string(&term), "\\b"))
                buffer_append(&text, piece, max_u64(1, strlen(piece)));
        }
        check(buffer_text(&term), LEAF_IS_REGEX | (round % 3 ? 0 : LEAF_HAS_CASE), buffer_text(&text));
        buffer_free(&term);
        buffer_free(&text);
    }
}

static void every_vector_level_finds_the_first_place(void **state) {
    (void)state;
    static const char alphabet[] = "aAb@`\xc1\xe1";
    uint64_t seed = 7;
    for (size_t round = 0; round < test_rounds(3000); round++) {
        size_t size = test_below(&seed, 300), needle_size = 1 + test_below(&seed, 5);
        char *text = calloc(size + 1, 1), needle[6] = {0};
        REQUIRE(text);
        for (size_t i = 0; i < size + needle_size; i++)
            *(i < size ? &text[i] : &needle[i - size]) = alphabet[test_below(&seed, sizeof alphabet - 1)];
        bool caseless = round % 2;
        for (SimdLevel level = SIMD_SCALAR; level <= simd_best(); level++) {
            Literal literal = literal_make(text_of(needle), caseless, level);
            assert_ptr_equal(literal_find(&literal, text, text + size), (caseless ? strcasestr : strstr)(text, needle));
        }
        free(text);
    }
}

static void trees_give_literals_and_line_limits(void **state) {
    (void)state;
    static const struct {
        const char *pattern, *required;
        bool confined, spans_lines;
    } rows[] = {
        {"foo.*barbar", "barbar", true},
        {"abcd?e", "abce|abcde", true},
        {"ab{0,2}\\.cd", ".cd", true},
        {"foo|ba+r", "ar|foo", true},
        {"foo|b", "", true},
        {"(foobar|x)yz+", "yz", true},
        {"int\\s+main", "main", false},
        {"(?x) f o o", "foo", false},
        {"ab[^\\n]*", "ab", true},
        {"a\\nb", "a\nb", false, true},
        {"ELF[\\0-\\x07]", "elf", true, true},
        {"\\p{Greek}ab", "ab", true},
        {"(?<!x)ab", "ab", false},
        {"a{,3}\\n", "", false, true},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Heap heap = {0};
        bool confined = false;
        const Pattern *tree = regex_to_line_pattern(&heap, text_of(rows[i].pattern), true, &confined);
        RequiredLiteral literals[8];
        size_t count = required_of_content(tree, literals, COUNT_OF(literals));
        Buffer required = {0};
        for (size_t k = 0; k < count; k++)
            buffer_printf(&required, "%s%.*s", k ? "|" : "", (int)literals[k].size, literals[k].bytes);
        if (strcmp(buffer_string(&required), rows[i].required) != 0 || confined != rows[i].confined ||
            regex_spans_lines(text_of(rows[i].pattern)) != rows[i].spans_lines)
            fail_msg("the traits of %s", rows[i].pattern);
        arena_free(&heap.arena);
        buffer_free(&required);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_straddle_every_edge),
        cmocka_unit_test(other_spellings_straddle_every_edge),
        cmocka_unit_test(random_regexes_agree),
        cmocka_unit_test(every_vector_level_finds_the_first_place),
        cmocka_unit_test(trees_give_literals_and_line_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
