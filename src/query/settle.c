#include "query/settle.h"

#include <stdlib.h>

#include "base/text.h"
#include "pattern/glob.h"
#include "pattern/pcre.h"
#include "pattern/regex.h"
#include "query/leaves.h"

// The JIT takes as long to compile as the interpreter for about this many names.
enum { MATCHES_BEFORE_JIT = 64 };

typedef struct {
    bool tried;
    pcre2_code *code; // NULL if the pattern needs Unicode and this reading has none
    uint64_t matches;
} Compiled;

struct Settler {
    const PlanLeaf *leaf;
    Text pattern;
    bool pattern_is_utf8;
    Compiled readings[READING_BYTES + 1];
    pcre2_match_data *match;
    Heap heap;
    Glob glob;
};

Status settler_open(const Plan *plan, const PlanLeaf *leaf, Settler **settler, Error *error) {
    if (!(*settler = calloc(1, sizeof **settler)))
        return error_no_memory(error);
    (*settler)->leaf = leaf;
    (*settler)->pattern = (Text){plan_at(plan, leaf->text), leaf->text.size};
    (*settler)->pattern_is_utf8 = text_is_utf8((*settler)->pattern);
    return STATUS_OK;
}

static Status match_glob(Settler *settler, Text subject, bool *matches, Error *error) {
    const PlanLeaf *leaf = settler->leaf;
    if (!settler->glob.items) {
        unsigned options = leaves_glob_options(leaf_is_path(leaf), (LeafSubject)leaf->subject, leaf->flags);
        TRY(glob_parse(&settler->heap, settler->pattern, options, &settler->glob, NULL, error));
    }
    *matches = glob_matches(settler->glob, &subject, 1);
    return STATUS_OK;
}

static Status prepare(Settler *settler, Reading reading, Error *error) {
    Compiled *compiled = &settler->readings[reading];
    if (!settler->match && !(settler->match = pcre2_match_data_create(1, NULL)))
        return error_no_memory(error);
    if (!compiled->tried) {
        uint32_t options = regex_options(reading, settler->leaf->flags & LEAF_HAS_CASE);
        Status status = pcre_compile_text(settler->pattern, options, false, &compiled->code, NULL, error);
        bool needs_unicode = status == STATUS_BAD_INPUT && reading == READING_BYTES && settler->pattern_is_utf8;
        if (status != STATUS_OK && !needs_unicode)
            return status;
        compiled->tried = true;
    }
    if (compiled->code && ++compiled->matches == MATCHES_BEFORE_JIT)
        pcre2_jit_compile(compiled->code, PCRE2_JIT_COMPLETE);
    return STATUS_OK;
}

static Status match_regex(Settler *settler, Text subject, bool *matches, Error *error) {
    Reading reading = settler->pattern_is_utf8 && text_is_utf8(subject) ? READING_UNICODE : READING_BYTES;
    TRY(prepare(settler, reading, error));
    const pcre2_code *code = settler->readings[reading].code;
    PCRE2_SPTR bytes = (PCRE2_SPTR)subject.data;
    int result = PCRE2_ERROR_NOMATCH;
    if (code)
        result = pcre2_match(code, bytes, subject.size, 0, PCRE2_NO_UTF_CHECK, settler->match, NULL);
    // The JIT's stack is small, and the interpreter's is on the heap.
    if (result == PCRE2_ERROR_JIT_STACKLIMIT)
        result = pcre2_match(code, bytes, subject.size, 0, PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT, settler->match, NULL);
    *matches = result >= 0;
    return result < PCRE2_ERROR_NOMATCH ? pcre_match_error(result, settler->pattern, subject, error) : STATUS_OK;
}

Status settler_match(Settler *settler, Text subject, bool *matches, Error *error) {
    if (settler->leaf->flags & LEAF_IS_GLOB)
        return match_glob(settler, subject, matches, error);
    return match_regex(settler, subject, matches, error);
}

Text settler_last_match(const Settler *settler, Text subject) {
    const PCRE2_SIZE *ends = settler->match ? pcre2_get_ovector_pointer(settler->match) : NULL;
    if (!ends || ends[0] > ends[1] || ends[1] > subject.size)
        return (Text){subject.data, 0};
    return (Text){subject.data + ends[0], ends[1] - ends[0]};
}

void settler_close(Settler *settler) {
    if (!settler)
        return;
    for (size_t i = 0; i < COUNT_OF(settler->readings); i++)
        pcre2_code_free(settler->readings[i].code);
    pcre2_match_data_free(settler->match);
    arena_free(&settler->heap.arena);
    free(settler);
}
