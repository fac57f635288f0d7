#include "query/exact_matcher.h"

#include <stdlib.h>

#include "base/text.h"
#include "pattern/glob.h"
#include "pattern/pcre.h"
#include "pattern/regex.h"
#include "query/leaves.h"

// The JIT takes as long to compile as the interpreter for about this many names.
enum { MATCHES_BEFORE_JIT = 64 };

enum { STRANGERS_HEAP_KIB = 16 << 10 };

typedef struct {
    bool tried;
    pcre2_code *code; // NULL if the pattern needs Unicode and this reading has none
    uint64_t matches;
} Compiled;

struct ExactMatcher {
    const PlanLeaf *leaf;
    Text pattern;
    bool pattern_is_utf8;
    Compiled readings[READING_BYTES + 1];
    pcre2_match_data *match;
    pcre2_match_context *limits; // or NULL for PCRE2's own
    Heap heap;
    Glob glob;
};

Status exact_matcher_open(const Plan *plan, const PlanLeaf *leaf, ExactMatcher **matcher, Error *error) {
    if (!(*matcher = calloc(1, sizeof **matcher)))
        return error_no_memory(error);
    (*matcher)->leaf = leaf;
    (*matcher)->pattern = (Text){plan_at(plan, leaf->text), leaf->text.size};
    (*matcher)->pattern_is_utf8 = text_is_utf8((*matcher)->pattern);
    return STATUS_OK;
}

static Status match_glob(ExactMatcher *matcher, Text subject, bool *matches, Error *error) {
    const PlanLeaf *leaf = matcher->leaf;
    if (!matcher->glob.items) {
        LeafSubject reads = (LeafSubject)leaf->subject;
        if (leaf_is_link(leaf))
            reads = leaf->flags & LEAF_HAS_CASE ? SUBJECT_STORED : SUBJECT_KEY;
        unsigned options = leaves_glob_options(leaf_is_path(leaf) || leaf_is_link(leaf), reads, leaf->flags);
        TRY(glob_parse(&matcher->heap, matcher->pattern, options, &matcher->glob, NULL, error));
    }
    *matches = glob_matches(matcher->glob, &subject, 1);
    return STATUS_OK;
}

static RegexLimitOutcome limit_outcome(const ExactMatcher *matcher) {
    return matcher->leaf->kind == LEAF_CONTENT ? REGEX_LIMIT_USUAL : (RegexLimitOutcome)matcher->leaf->low;
}

static Status prepare(ExactMatcher *matcher, Reading reading, Error *error) {
    Compiled *compiled = &matcher->readings[reading];
    if (!matcher->match && !(matcher->match = pcre2_match_data_create(1, NULL)))
        return error_no_memory(error);
    if (limit_outcome(matcher) != REGEX_LIMIT_USUAL && !matcher->limits) {
        if (!(matcher->limits = pcre2_match_context_create(NULL)))
            return error_no_memory(error);
        pcre2_set_heap_limit(matcher->limits, STRANGERS_HEAP_KIB);
    }
    if (!compiled->tried) {
        uint32_t options = regex_options(reading, matcher->leaf->flags & LEAF_HAS_CASE);
        Status status = pcre_compile_text(matcher->pattern, options, false, &compiled->code, NULL, error);
        bool needs_unicode = status == STATUS_BAD_INPUT && reading == READING_BYTES && matcher->pattern_is_utf8;
        if (status != STATUS_OK && !needs_unicode)
            return status;
        compiled->tried = true;
    }
    if (compiled->code && ++compiled->matches == (matcher->limits ? 1 : MATCHES_BEFORE_JIT))
        pcre2_jit_compile(compiled->code, PCRE2_JIT_COMPLETE);
    return STATUS_OK;
}

static Status match_regex(ExactMatcher *matcher, Text subject, bool *matches, Error *error) {
    Reading reading = matcher->pattern_is_utf8 && text_is_utf8(subject) ? READING_UNICODE : READING_BYTES;
    TRY(prepare(matcher, reading, error));
    const pcre2_code *code = matcher->readings[reading].code;
    PCRE2_SPTR bytes = (PCRE2_SPTR)subject.data;
    int result = PCRE2_ERROR_NOMATCH;
    if (code)
        result = pcre2_match(code, bytes, subject.size, 0, PCRE2_NO_UTF_CHECK, matcher->match, matcher->limits);
    // The JIT's stack is small, and the interpreter's is on the heap.
    if (result == PCRE2_ERROR_JIT_STACKLIMIT)
        result = pcre2_match(code, bytes, subject.size, 0, PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT, matcher->match,
                             matcher->limits);
    *matches = result >= 0;
    if (result >= PCRE2_ERROR_NOMATCH)
        return STATUS_OK;
    *matches = limit_outcome(matcher) == REGEX_LIMIT_MATCHES;
    bool fails = limit_outcome(matcher) <= REGEX_LIMIT_FAILS || result == PCRE2_ERROR_NOMEMORY;
    return fails ? pcre_match_error(result, matcher->pattern, subject, error) : STATUS_OK;
}

Status exact_matcher_match(ExactMatcher *matcher, Text subject, bool *matches, Error *error) {
    if (matcher->leaf->flags & LEAF_IS_GLOB)
        return match_glob(matcher, subject, matches, error);
    return match_regex(matcher, subject, matches, error);
}

Text exact_matcher_last_match(const ExactMatcher *matcher, Text subject) {
    const PCRE2_SIZE *ends = matcher->match ? pcre2_get_ovector_pointer(matcher->match) : NULL;
    if (!ends || ends[0] > ends[1] || ends[1] > subject.size)
        return (Text){subject.data, 0};
    return (Text){subject.data + ends[0], ends[1] - ends[0]};
}

void exact_matcher_close(ExactMatcher *matcher) {
    if (!matcher)
        return;
    for (size_t i = 0; i < COUNT_OF(matcher->readings); i++)
        pcre2_code_free(matcher->readings[i].code);
    pcre2_match_data_free(matcher->match);
    pcre2_match_context_free(matcher->limits);
    arena_free(&matcher->heap.arena);
    free(matcher);
}
