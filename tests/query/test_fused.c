// The automata that let the GPU decide several terms in one pass, each against the plain Dfa or PCRE2.
#include "base/text.h"
#include "pattern/ascii_table_build.h"
#include "pattern/automaton.h"
#include "pattern/dfa_product.h"
#include "pattern/regex.h"
#include "pattern/shift_and_build.h"
#include "tests/support/naive_patterns.h"
#include "tests/support/random_patterns.h"
#include "tests/support/rounds.h"
#include "tests/support/testing.h"

enum { NAMES = 60 };

typedef struct {
    Heap heap;
    Buffer text;
    ParsedPattern parsed;
    Buffer automaton;
} Regex;

static const Dfa *dfa_in(const Buffer *automaton) {
    return (const Dfa *)(const void *)automaton->data;
}

static Regex regex_at_random(uint64_t *seed, bool regular) {
    Regex regex = {0};
    Error error;
    do {
        regex.text.size = 0;
        random_regex(&regex.text, seed, regular, false);
    } while (regex_to_pattern(&regex.heap, buffer_text(&regex.text), false, &regex.parsed, &(size_t){0}, &error));
    automaton_of_pattern(&regex.automaton, &regex.parsed, false);
    return regex;
}

static void regex_free(Regex *regex) {
    arena_free(&regex->heap.arena);
    buffer_free(&regex->text);
    buffer_free(&regex->automaton);
}

static Text name_at_random(Buffer *name, uint64_t *seed, bool ascii) {
    do {
        name->size = 0;
        random_name(name, seed);
    } while (ascii && !text_is_ascii(buffer_text(name)));
    return text_of(buffer_string(name));
}

static DfaOutcome outcome_of(DfaOperand operand, Text name) {
    DfaOutcome outcome = dfa_outcome(operand.dfa, dfa_run(operand.dfa, operand.dfa->start, name.data, name.size));
    if (!operand.negated || outcome == DFA_MAYBE)
        return outcome;
    return outcome == DFA_YES ? DFA_NO : DFA_YES;
}

static void a_product_is_the_and_or_the_or_of_its_operands(void **state) {
    (void)state;
    Buffer name = {0};
    uint64_t made = 0;
    for (uint64_t round = 0; round < test_rounds(300); round++) {
        uint64_t seed = round;
        Regex left = regex_at_random(&seed, round % 3), right = regex_at_random(&seed, true);
        DfaOperand operands[] = {{dfa_in(&left.automaton), round & 1}, {dfa_in(&right.automaton), round & 2}};
        bool is_and = round & 4;
        DfaOutcome deciding = is_and ? DFA_NO : DFA_YES;
        Buffer product = {0};
        made += dfa_product(&product, operands[0], operands[1], is_and, 4096);
        for (size_t i = 0; product.size && i < NAMES; i++) {
            Text subject = name_at_random(&name, &seed, false);
            DfaOutcome first = outcome_of(operands[0], subject), second = outcome_of(operands[1], subject);
            DfaOutcome expected = first == second ? first : DFA_MAYBE;
            expected = first == deciding || second == deciding ? deciding : expected;
            assert_int_equal(outcome_of((DfaOperand){dfa_in(&product)}, subject), expected);
        }
        buffer_free(&product);
        regex_free(&left);
        regex_free(&right);
    }
    assert_true(made > 250);
    buffer_free(&name);
}

static void a_table_gives_its_automatons_outcome(void **state) {
    (void)state;
    Buffer name = {0};
    for (uint64_t round = 0; round < test_rounds(300); round++) {
        uint64_t seed = round;
        Regex regex = regex_at_random(&seed, round % 3);
        Buffer bytes = {0};
        AsciiTableTraits traits = ascii_table_build(&bytes, dfa_in(&regex.automaton), false);
        const AsciiTable *table = (const void *)bytes.data;
        for (size_t i = 0; i < NAMES; i++) {
            Text subject = name_at_random(&name, &seed, true);
            uint32_t at = table->start;
            for (size_t place = 0; place <= subject.size; place++)
                at = ascii_table_next(table)[at * ASCII_TABLE_INPUTS + (uint8_t)subject.data[place]];
            if (at != ASCII_UNKNOWN || traits.complete)
                assert_int_equal(at, outcome_of((DfaOperand){dfa_in(&regex.automaton)}, subject));
        }
        buffer_free(&bytes);
        regex_free(&regex);
    }
    buffer_free(&name);
}

static void shift_and_equals_pcre2(void **state) {
    (void)state;
    Buffer name = {0};
    uint64_t made = 0;
    for (uint64_t round = 0; round < test_rounds(1000); round++) {
        uint64_t seed = round;
        Regex regex = regex_at_random(&seed, round % 3);
        NaiveRegex *naive = naive_regex_compile(buffer_text(&regex.text), false);
        ShiftAnd nfa;
        bool fits = shift_and_build(regex.parsed.trees[0], &nfa);
        made += fits;
        for (size_t i = 0; fits && i < NAMES; i++) {
            Text subject = name_at_random(&name, &seed, true);
            if (shift_and_matches(&nfa, subject.data, subject.size) != naive_regex_matches(naive, subject))
                fail_msg("%s on %s", buffer_string(&regex.text), subject.data);
        }
        naive_regex_free(naive);
        regex_free(&regex);
    }
    assert_true(made > 200);
    buffer_free(&name);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_product_is_the_and_or_the_or_of_its_operands),
        cmocka_unit_test(a_table_gives_its_automatons_outcome),
        cmocka_unit_test(shift_and_equals_pcre2),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
