// One step of an automaton waits for the load of the step before. So a stretch of text is cut into six lanes that are
// walked side by side, each from the automaton's entry state, and each lane's true state is then carried into the next
// until the two agree. See pattern/text_automaton.h.
//
// In text that is all ASCII, a phrase can start only where its first word stands. Vectors find those places several
// times as fast as the lanes walk.
#include "engine/text_matcher.h"

#include <stdlib.h>

#include "base/text.h"
#include "index-format/text/fold.h"
#include "pattern/dfa.h"
#include "pattern/literal.h"
#include "pattern/pcre.h"
#include "pattern/regex.h"

enum {
    LANES = 6,
    SHORTEST_WORD = 2,
    SHORTEST_LANE = 24,
    LONGEST_LANE = 4168,   // a block in one go
    MOST_WIDE_STATES = 64, // a larger table would take longer to widen than a rare word takes to find
    JIT_STACK_START = 32 << 10,
    JIT_STACK_MAX = 64 << 20,
};

struct TextMatcher {
    Text source;
    unsigned flags;
    bool needs_whole;
    uint32_t start;
    uint32_t entry;
    Literal word; // the first of a phrase; empty if it is of no use
    // PCRE2's, from their first use.
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    const Dfa *dfa;
    uint16_t *wide; // a quicker table, or NULL: 256 cells a state, each with the place of a row
};

Status text_matcher_open(const Plan *plan, const PlanLeaf *leaf, TextMatcher **matcher, Error *error) {
    const Dfa *dfa = plan_at(plan, leaf->automaton);
    SimdLevel level = SIMD_SCALAR;
    *matcher = NULL;
    TRY(simd_choose(&level, error));
    size_t wide_states = dfa->states <= MOST_WIDE_STATES ? dfa->states : 0;
    TextMatcher *made = *matcher = malloc(sizeof *made + wide_states * 256 * sizeof(uint16_t));
    if (!made)
        return error_no_memory(error);
    *made = (TextMatcher){.source = {plan_at(plan, leaf->text), leaf->text.size},
                          .flags = leaf->flags,
                          .start = dfa->start,
                          .entry = (uint32_t)leaf->low,
                          .dfa = dfa,
                          .wide = wide_states ? (uint16_t *)(made + 1) : NULL};
    made->needs_whole = (leaf->flags & LEAF_IS_REGEX) && regex_spans_lines(made->source);
    Text word = {made->source.data, strcspn(made->source.data, " ")};
    if (!(leaf->flags & LEAF_IS_REGEX) && word.size >= SHORTEST_WORD)
        made->word = literal_make(word, !(leaf->flags & LEAF_HAS_CASE), level);
    for (uint32_t cell = 0; cell < wide_states * 256; cell++)
        made->wide[cell] = (uint16_t)(256 * dfa_step(dfa, cell / 256, (uint8_t)cell));
    return STATUS_OK;
}

void text_matcher_close(TextMatcher *matcher) {
    if (!matcher)
        return;
    pcre2_code_free(matcher->code);
    pcre2_match_data_free(matcher->match);
    pcre2_match_context_free(matcher->context);
    pcre2_jit_stack_free(matcher->stack);
    free(matcher);
}

bool text_matcher_needs_whole(const TextMatcher *matcher) {
    return matcher->needs_whole;
}

static inline size_t step(const TextMatcher *matcher, size_t state, char byte) {
    return matcher->wide ? matcher->wide[state * 256 + (uint8_t)byte] / 256
                         : dfa_step(matcher->dfa, (uint32_t)state, (uint8_t)byte);
}

// Runs from `*at` until the state is settled or `end` is reached.
static size_t run(const TextMatcher *matcher, size_t state, const char *text, size_t *at, size_t end) {
    size_t place = *at;
    while (place < end && state >= DFA_SETTLED_STATES)
        state = step(matcher, state, text[place++]);
    *at = place;
    return state;
}

// Runs `*state` beside a run from the entry state. True as soon as the two agree.
static bool converges(const TextMatcher *matcher, size_t *state, Text text) {
    size_t other = matcher->entry;
    for (size_t at = 0; at < text.size && *state != other && *state >= DFA_SETTLED_STATES; at++) {
        *state = step(matcher, *state, text.data[at]);
        other = step(matcher, other, text.data[at]);
    }
    return *state == other;
}

// Inlined once for each kind of table. With the wide one, the lanes hold the places of their states' rows.
static inline __attribute__((always_inline)) size_t run_lanes(const TextMatcher *matcher, bool is_wide, size_t state,
                                                              const char *text, size_t length) {
    const size_t scale = is_wide ? 256 : 1;
    size_t lanes[LANES] = {state * scale};
    for (size_t lane = 1; lane < LANES; lane++)
        lanes[lane] = matcher->entry * scale;
    for (size_t at = 0; at < length; at++) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) {
            uint8_t byte = (uint8_t)text[lane * length + at];
            lanes[lane] =
                is_wide ? matcher->wide[lanes[lane] + byte] : dfa_step(matcher->dfa, (uint32_t)lanes[lane], byte);
        }
    }
    state = lanes[0] / scale;
#pragma GCC unroll 8
    for (size_t lane = 1; lane < LANES; lane++)
        if (lanes[lane] / scale == DFA_YES || converges(matcher, &state, (Text){text + lane * length, length}))
            state = lanes[lane] / scale;
    return state;
}

static Status prepare_pcre(TextMatcher *matcher, Error *error) {
    if (matcher->match && matcher->context)
        return STATUS_OK;
    // Stored text is valid, but a damaged file must not take PCRE2 out of bounds.
    uint32_t options = PCRE2_MULTILINE | PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF;
    options |= matcher->flags & LEAF_HAS_CASE ? 0 : PCRE2_CASELESS;
    TRY(pcre_compile_text(matcher->source, options, true, &matcher->code, NULL, error));
    matcher->match = pcre2_match_data_create(1, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    if (!matcher->match || !matcher->context)
        return error_no_memory(error);
    // A PCRE2 without the JIT gives no stack, and needs none.
    matcher->stack = pcre2_jit_stack_create(JIT_STACK_START, JIT_STACK_MAX, NULL);
    pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
    return STATUS_OK;
}

// Searches the subject from `first` up to `end`, starting at `from`.
static Status run_pcre(TextMatcher *matcher, Text text, size_t first, size_t from, size_t end, TextMatch *match,
                       Error *error) {
    TRY(prepare_pcre(matcher, error));
    int result = pcre2_match(matcher->code, (PCRE2_SPTR)text.data + first, end - first, from - first, 0, matcher->match,
                             matcher->context);
    if (result < PCRE2_ERROR_NOMATCH)
        return pcre_match_error(result, matcher->source, text_of("the text of a file"), error);
    if (result >= 0 && from < text.size) {
        const PCRE2_SIZE *span = pcre2_get_ovector_pointer(matcher->match);
        // No line starts after the closing newline, so a match there counts for the last one.
        size_t start = min_u64(max_u64(from, first + span[0]), text.size - 1);
        *match = (TextMatch){start, max_u64(start, first + span[1]), true};
    }
    return STATUS_OK;
}

static Status find_in_lines(TextMatcher *matcher, Text text, size_t from, TextMatch *match, Error *error) {
    for (size_t at = from;
         !match->found && run(matcher, matcher->start, text.data, &at, text.size) < DFA_SETTLED_STATES;) {
        const char *before = memrchr(text.data + from, '\n', at - 1 - from);
        const char *after = memchr(text.data + at - 1, '\n', text.size - at + 1);
        size_t first = before ? (size_t)(before - text.data) + 1 : from;
        size_t end = after ? (size_t)(after - text.data) : text.size;
        TRY(run_pcre(matcher, text, first, first, end, match, error));
        from = at = end + 1;
    }
    return STATUS_OK;
}

// The automaton says only where a phrase ends. Its start lies as many folded bytes before that as the phrase has.
static Status find_phrase(const TextMatcher *matcher, Text text, size_t from, TextMatch *match, Error *error) {
    match->end = from;
    match->found = run(matcher, matcher->start, text.data, &match->end, text.size) == DFA_YES;
    void (*fold)(Buffer *, Text) = matcher->flags & LEAF_HAS_CASE ? fold_append_spaces : fold_append;
    Buffer folded = {0}; // the characters' keys, from the last on
    match->start = match->end;
    while (match->found && match->start > from && folded.size < matcher->source.size) {
        size_t end = match->start--;
        while (match->start > from && ((uint8_t)text.data[match->start] & 0xc0) == 0x80)
            match->start--;
        fold(&folded, (Text){text.data + match->start, end - match->start});
    }
    Status status = buffer_status(&folded, error);
    buffer_free(&folded);
    return status;
}

Status text_matcher_find(TextMatcher *matcher, Text text, size_t from, TextMatch *match, Error *error) {
    *match = (TextMatch){0};
    if (matcher->needs_whole)
        return run_pcre(matcher, text, 0, from, text.size, match, error);
    if (matcher->flags & LEAF_IS_REGEX)
        return find_in_lines(matcher, text, from, match, error);
    return find_phrase(matcher, text, from, match, error);
}

static size_t run_from_words(const TextMatcher *matcher, Text lines) {
    const char *end = lines.data + lines.size;
    size_t state = matcher->start;
    for (const char *at = lines.data; state == matcher->start && (at = literal_find(&matcher->word, at, end));) {
        do
            state = step(matcher, state, *at++);
        while (at < end && state != matcher->start && state >= DFA_SETTLED_STATES);
    }
    return state;
}

static size_t run_all(const TextMatcher *matcher, Text lines) {
    size_t state = matcher->start;
    size_t at = 0;
    for (size_t length; state >= DFA_SETTLED_STATES && (length = (lines.size - at) / LANES) >= SHORTEST_LANE;) {
        length = min_u64(length, LONGEST_LANE);
        state = matcher->wide ? run_lanes(matcher, true, state, lines.data + at, length)
                              : run_lanes(matcher, false, state, lines.data + at, length);
        at += LANES * length;
    }
    return run(matcher, state, lines.data, &at, lines.size);
}

Status text_matcher_scan(TextMatcher *matcher, Text lines, TextScan *scan, Error *error) {
    size_t state = matcher->word.text.size ? run_from_words(matcher, lines) : matcher->start;
    if (state != DFA_YES && !(matcher->word.text.size && text_is_ascii(lines)))
        state = run_all(matcher, lines);
    bool is_open = state >= DFA_SETTLED_STATES && state != matcher->start;
    *scan = (TextScan){state == DFA_YES, is_open, (uint32_t)state};
    if (state != DFA_MAYBE)
        return STATUS_OK;
    TextMatch match;
    TRY(text_matcher_find(matcher, lines, 0, &match, error));
    scan->found = match.found;
    return STATUS_OK;
}

void text_matcher_resume(const TextMatcher *matcher, Text lines, TextScan *scan) {
    size_t state = scan->state;
    bool ended = converges(matcher, &state, lines) || state < DFA_SETTLED_STATES;
    *scan = (TextScan){state == DFA_YES, !ended, (uint32_t)state};
}
