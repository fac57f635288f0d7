// Each vector level's kernels, and the streamed automaton, against plain loops.
#include <stdlib.h>

#include "base/simd.h"
#include "engine/cpu/dfa_stream.h"
#include "engine/cpu/kernels.h"
#include "pattern/fuzzy_automaton.h"
#include "tests/engine/sample.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"

enum { MARGIN = 256, MAX_STRINGS = 64 * 200 };

// Fills up to 64 strings between random bytes, and notes where each starts.
static size_t make_strings(uint64_t *random, char *text, size_t *starts, uint32_t count) {
    static const char letters[] = "aAbB@`\xe1";
    for (size_t i = 0; i < MARGIN + MAX_STRINGS + MARGIN; i++)
        text[i] = letters[test_below(random, sizeof letters)];
    size_t at = MARGIN;
    text[at - 1] = 0;
    for (uint32_t i = 0; i < count; i++) {
        starts[i] = at;
        for (uint32_t size = test_below(random, test_below(random, 4) ? 12 : 199); size; size--)
            text[at++] = letters[test_below(random, sizeof letters - 1)];
        text[at++] = 0;
    }
    starts[count] = at;
    return at - MARGIN;
}

static bool probes_pass(const ProbeSet *set, const char *at) {
    bool all = true;
    for (const Probe *probe = set->probes; probe < set->probes + set->count; probe++)
        all &= ((uint8_t)at[probe->offset] | probe->fold) == probe->value;
    return all;
}

static void check_strings(const Kernels *kernels, uint64_t *random) {
    static const Probe choices[] = {{0, 32, 'a'}, {1, 32, 'b'}, {-1, 0, 0}, {2, 0, 0}, {1, 0, '@'}, {3, 0, 0xe1}};
    static char text[MARGIN + MAX_STRINGS + MARGIN];
    size_t starts[65];
    uint32_t count = test_below(random, 2) ? 64 : test_below(random, 64);
    size_t size = make_strings(random, text, starts, count);
    ProbeSet set = {LEADING_PROBES + test_below(random, 2), {choices[0], choices[0], choices[0], choices[0]}};
    for (int i = 0; i < 2; i++)
        set.probes[1 + test_below(random, set.count - 1)] = choices[test_below(random, COUNT_OF(choices))];
    uint64_t found = 0;
    uint64_t marked = 0;
    for (uint32_t i = 0; i < count; i++) {
        for (size_t at = starts[i]; text[at]; at++)
            found |= (uint64_t)probes_pass(&set, text + at) << i;
        marked |= (uint64_t)(text[starts[i + 1] - 2] == 'a') << i;
    }
    assert_int_equal(kernels->find(&set, text + MARGIN, size), found);
    assert_int_equal(kernels->marked(text + MARGIN, text + MARGIN - 1, size, 'a'), marked);
}

static void make_words(uint64_t *random, uint64_t *words, uint64_t *copy) {
    for (size_t i = 0; i < BLOCK_WORDS; i++) {
        words[i] = i % 5 ? test_random(random) : 0;
        for (uint32_t thinning = test_below(random, 3); thinning; thinning--)
            words[i] &= test_random(random);
        copy[i] = words[i];
    }
}

static void check_codes(const Kernels *kernels, uint64_t *random, unsigned width) {
    uint64_t codes[COLUMN_BLOCK];
    uint64_t words[BLOCK_WORDS];
    uint64_t expected[BLOCK_WORDS];
    for (size_t i = 0; i < COLUMN_BLOCK; i++)
        codes[i] = test_random(random);
    make_words(random, words, expected);
    CodeTest test = {test_random(random), test_random(random), test_random(random), test_random(random)};
    uint64_t all = bits_below(width * 8);
    if (test_below(random, 2))
        test.limit = ((column_code(codes, width, 100) + test.add) & test.mask) ^ test.flip;
    for (uint32_t i = 0; i < COLUMN_BLOCK; i++)
        if (((((column_code(codes, width, i) + test.add) & test.mask) ^ test.flip) & all) > (test.limit & all))
            expected[i / 64] &= ~(UINT64_C(1) << i % 64);
    kernels->keep_codes(codes, width, &test, words);
    assert_memory_equal(words, expected, sizeof words);
}

static void check_ids(const Kernels *kernels, uint64_t *random) {
    Error error;
    IdSet set;
    REQUIRE_OK(idset_make(&set, 1 + test_below(random, 9000), &error));
    uint32_t ids[COLUMN_BLOCK];
    uint64_t words[BLOCK_WORDS];
    uint64_t expected[BLOCK_WORDS];
    make_words(random, words, expected);
    for (uint32_t i = 0; i < COLUMN_BLOCK; i++) {
        ids[i] = test_below(random, set.limit);
        if (i % 2)
            idset_add(&set, ids[i]);
    }
    uint64_t spread = 0;
    for (uint32_t i = 0, taken = 0; i < 64; i++) {
        if (words[1] >> i & 1) {
            spread |= (words[2] >> taken++ & 1) << i;
        }
    }
    assert_int_equal(kernels->deposit(words[2], words[1]), spread);
    for (uint32_t i = 0; i < COLUMN_BLOCK; i++)
        expected[i / 64] &= ~((uint64_t)!idset_has(&set, ids[i]) << i % 64);
    kernels->keep_named(ids, &set, words);
    assert_memory_equal(words, expected, sizeof words);
    idset_free(&set);
}

static void check_level(SimdLevel level) {
    if (level > simd_best())
        skip();
    const Kernels *kernels = kernels_of(level);
    uint64_t random = 31;
    for (unsigned round = 0; round < test_rounds(400); round++) {
        check_strings(kernels, &random);
        check_codes(kernels, &random, 1U << round % 4);
        check_ids(kernels, &random);
    }
}

static void scalar(void **state) {
    (void)state;
    check_level(SIMD_SCALAR);
}

static void avx2(void **state) {
    (void)state;
    check_level(SIMD_AVX2);
}

static void avx512(void **state) {
    (void)state;
    check_level(SIMD_AVX512);
}

static Dfa *make_automaton(uint64_t *random, uint16_t states) {
    enum { CLASSES = 3 };
    Dfa *dfa = calloc(1, dfa_size(states, CLASSES));
    REQUIRE(dfa);
    *dfa = (Dfa){states, CLASSES, DFA_SETTLED_STATES, 0};
    for (size_t byte = 0; byte < 256; byte++)
        dfa->class_of[byte] = (uint8_t)(byte % CLASSES);
    uint16_t *next = (uint16_t *)(dfa + 1);
    uint8_t *outcomes = (uint8_t *)(next + states * CLASSES);
    for (uint16_t state = 0; state < states; state++) {
        outcomes[state] = (uint8_t)(state % 3);
        for (size_t i = 0; i < CLASSES; i++)
            next[state * CLASSES + i] =
                state < DFA_SETTLED_STATES ? state : (uint16_t)(3 + test_below(random, states - 3));
    }
    return dfa;
}

// Some strings are longer than a lane, and than a whole piece.
static void a_stream_equals_single_runs(void **state) {
    (void)state;
    enum { MOST = 30000 };
    static char strings[MOST + DFA_STREAM_PADDING];
    static char trace[MOST + DFA_STREAM_PADDING];
    uint64_t random = 32;
    for (unsigned round = 0; round < test_rounds(100); round++) {
        Dfa *dfa = make_automaton(&random, round % 10 ? 20 : DFA_STREAM_MAX_STATES);
        DfaStream *stream = dfa_stream_make(dfa);
        REQUIRE(stream);
        size_t size = 1 + test_below(&random, round % 2 ? MOST : 1200);
        memset(strings, 0, sizeof strings);
        for (size_t at = 0; at + 1 < size; at++)
            strings[at] = (char)(test_below(&random, round % 3 ? 20 : 3000) ? 1 + test_below(&random, 255) : 0);
        dfa_stream_run(stream, strings, size, trace);
        for (size_t at = 0; at < size; at += strlen(strings + at) + 1) {
            size_t length = strlen(strings + at);
            DfaOutcome outcome = dfa_outcome(dfa, dfa_run(dfa, dfa->start, strings + at, length));
            assert_int_equal((uint8_t)trace[at + length], dfa_stream_mark(outcome));
        }
        free(stream);
        free(dfa);
    }
}

// Copies a word with about two random edits, into room for twice its size.
static size_t make_typo(uint64_t *random, Text word, uint32_t letters, char *typo) {
    enum { INSERT, CHANGE, DROP, SWAP };
    size_t size = 0;
    for (size_t at = 0; at < word.size; at++) {
        uint32_t edit = test_below(random, 2 * word.size + 2);
        if (edit == INSERT || edit == CHANGE)
            typo[size++] = (char)('a' + test_below(random, letters));
        if (edit != CHANGE && edit != DROP)
            typo[size++] = word.data[at];
        if (edit == SWAP && size > 1) {
            typo[size - 1] = typo[size - 2];
            typo[size - 2] = word.data[at];
        }
    }
    return size;
}

static void a_fuzzy_automaton_equals_the_distance(void **state) {
    (void)state;
    Error error;
    uint64_t random = 33;
    unsigned made = 0;
    for (unsigned round = 0; round < test_rounds(150); round++) {
        FuzzyWord word = {.length = 1 + test_below(&random, round % 4 ? 11 : 33)};
        word.limit = test_below(&random, min_u64(word.length, 3));
        uint32_t letters = 2 + test_below(&random, 4);
        char text[FUZZY_MAX_LENGTH];
        for (uint32_t i = 0; i < word.length; i++) {
            text[i] = (char)('a' + test_below(&random, letters));
            word.ascii[(uint8_t)text[i]] |= UINT64_C(1) << i;
        }
        Dfa *dfa = NULL;
        REQUIRE_OK(fuzzy_automaton_make(&word, DFA_STREAM_MAX_STATES, &dfa, &error));
        made += dfa != NULL;
        for (unsigned trial = 0; dfa && trial < 200; trial++) {
            char key[2 * FUZZY_MAX_LENGTH];
            size_t size = make_typo(&random, (Text){text, word.length}, letters + 1, key);
            bool near = fuzzy_edits(&word, key, size) <= word.limit;
            assert_int_equal(dfa_outcome(dfa, dfa_run(dfa, dfa->start, key, size)), near ? DFA_YES : DFA_NO);
        }
        if (dfa)
            assert_int_equal(dfa_outcome(dfa, dfa_run(dfa, dfa->start, "\xc3\xa9", 2)), DFA_MAYBE);
        free(dfa);
    }
    assert_true(made > test_rounds(100));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalar),
        cmocka_unit_test(avx2),
        cmocka_unit_test(avx512),
        cmocka_unit_test(a_stream_equals_single_runs),
        cmocka_unit_test(a_fuzzy_automaton_equals_the_distance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
