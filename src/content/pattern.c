// A term is searched in one of four ways, all of which give the same answer wherever the window's edges fall:
// - A string goes to the vector scan, and the next window overlaps by its length.
// - A string that is not ASCII goes to PCRE2 if it is caseless or has other Unicode forms, with an overlap as well.
// - A regex sees one line at a time, as in grep. An unfinished line waits for the next window.
// - A regex that spells a line end sees the whole text. PCRE2's partial matching says what must wait for the next
//   window. A very long line is searched in this way too, so that it need not fit in memory.
// A regex runs on the bytes as they are, and a second time on their usual spelling where that differs.
#include "content/pattern.h"

#include <stdlib.h>

#include "base/quote.h"
#include "base/text.h"
#include "content/spelling.h"
#include "pattern/literal.h"
#include "pattern/pcre.h"
#include "pattern/regex.h"
#include "pattern/required.h"

enum {
    LONG_LINE = 1024 * 1024,
    REQUIRED_STRIDE = 2048, // several required strings take turns, so that a rare one does not run far ahead in vain
    MAX_REQUIRED = 8,
    UTF8_MAX_BYTES = 4,
    NESTED_LOOKBEHIND = 256, // PCRE2 reports only the longest look-behind, and not the sum of nested ones
    JIT_STACK_START = 32 * 1024,
    JIT_STACK_MAX = 64 * 1024 * 1024,
    HEAP_LIMIT_KIB = 256 * 1024, // without the JIT
};

typedef enum { METHOD_STRING, METHOD_UNICODE_STRING, METHOD_LINES, METHOD_WHOLE } Method;

struct ContentPattern {
    Method method;
    Text text;
    bool confined; // a regex that can neither match nor see a newline
    bool respells; // a regex that may match more in the usual spelling
    Buffer source; // what PCRE2 compiles, if that is not the term as typed
    Buffer respelled;
    RequiredLiteral required[MAX_REQUIRED];
    Literal literals[MAX_REQUIRED]; // the string, or those that a regex requires one of
    size_t literal_count;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    bool jitted;
    uint32_t shortest; // no match has fewer bytes
    size_t lookbehind;
};

// One call of pattern_find(). Offsets count from the start of the window.
typedef struct {
    ContentPattern *pattern;
    const char *text;
    size_t size;
    bool at_end;
    bool is_usual; // the subjects are known to have the usual spelling
    size_t from;
    size_t end;
    bool found;
    Text name;
} Attempt;

static Status compile(ContentPattern *pattern, Text source, uint32_t options, Error *error) {
    TRY(pcre_compile_text(source, options, false, &pattern->code, NULL, error));
    size_t jit_size = 0;
    bool partial = pattern->method != METHOD_UNICODE_STRING;
    pattern->jitted =
        pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE | (partial ? PCRE2_JIT_PARTIAL_HARD : 0)) == 0 &&
        pcre2_pattern_info(pattern->code, PCRE2_INFO_JITSIZE, &jit_size) == 0 && jit_size;
    pattern->match = pcre2_match_data_create(1, NULL);
    pattern->context = pcre2_match_context_create(NULL);
    if (pattern->jitted)
        pattern->stack = pcre2_jit_stack_create(JIT_STACK_START, JIT_STACK_MAX, NULL);
    if (!pattern->match || !pattern->context || (pattern->jitted && !pattern->stack))
        return error_no_memory(error);
    pcre2_jit_stack_assign(pattern->context, NULL, pattern->stack);
    pcre2_set_heap_limit(pattern->context, HEAP_LIMIT_KIB);
    uint32_t lookbehind = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_MAXLOOKBEHIND, &lookbehind);
    pcre2_pattern_info(pattern->code, PCRE2_INFO_MINLENGTH, &pattern->shortest);
    pattern->lookbehind = (size_t)lookbehind * UTF8_MAX_BYTES + NESTED_LOOKBEHIND;
    return STATUS_OK;
}

// False only if the regex surely matches nothing but ASCII.
static bool may_match_beyond_ascii(Text regex) {
    static const char *const signs[] = {".", "\\", "[^", "[:"};
    bool may = !text_is_ascii(regex);
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        may |= memmem(regex.data, regex.size, signs[i], strlen(signs[i])) != NULL;
    return may;
}

static Status analyse_regex(ContentPattern *pattern, bool has_case, SimdLevel level, Error *error) {
    if (text_is_utf8(pattern->text)) {
        spelling_append_usual(&pattern->source, pattern->text, SIZE_MAX);
        TRY(buffer_status(&pattern->source, error));
        pattern->text = buffer_text(&pattern->source);
        pattern->respells = may_match_beyond_ascii(pattern->text);
    }
    pattern->method = regex_spans_lines(pattern->text) ? METHOD_WHOLE : METHOD_LINES;
    Heap heap = {0};
    const Pattern *tree = regex_to_line_pattern(&heap, pattern->text, has_case, &pattern->confined);
    if (tree)
        pattern->literal_count = required_of_content(tree, pattern->required, MAX_REQUIRED);
    for (size_t i = 0; i < pattern->literal_count; i++)
        pattern->literals[i] = literal_make((Text){pattern->required[i].bytes, pattern->required[i].size}, true, level);
    arena_free(&heap.arena);
    return heap.failed ? error_no_memory(error) : STATUS_OK;
}

static Status prepare(ContentPattern *pattern, uint8_t flags, Error *error) {
    SimdLevel level;
    TRY(simd_choose(&level, error));
    bool caseless = !(flags & LEAF_HAS_CASE), utf8 = text_is_utf8(pattern->text);
    uint32_t options = (caseless ? PCRE2_CASELESS : 0) | (utf8 ? PCRE2_UTF | PCRE2_MATCH_INVALID_UTF : 0);
    if (flags & LEAF_IS_REGEX) {
        TRY(analyse_regex(pattern, !caseless, level, error));
        // Without the alternative ^, one after a newline at the window's edge would fail, and not even be partial.
        return compile(pattern, pattern->text,
                       options | PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX | (utf8 ? PCRE2_UCP : 0), error);
    }
    if (utf8 && !text_is_ascii(pattern->text) && spelling_append_forms(&pattern->source, pattern->text)) {
        pattern->method = METHOD_UNICODE_STRING;
        TRY(buffer_status(&pattern->source, error));
        // Only the forms of a very long string are more than PCRE2 can compile.
        Status status = compile(pattern, buffer_text(&pattern->source), options, error);
        if (status != STATUS_BAD_INPUT)
            return status;
    }
    if (pattern->text.size == 0 || (caseless && utf8 && !text_is_ascii(pattern->text))) {
        pattern->method = METHOD_UNICODE_STRING;
        return compile(pattern, pattern->text, options | PCRE2_LITERAL, error);
    }
    pattern->method = METHOD_STRING;
    pattern->literals[pattern->literal_count++] = literal_make(pattern->text, caseless, level);
    return STATUS_OK;
}

Status pattern_open(const Plan *plan, const PlanLeaf *leaf, ContentPattern **pattern, Error *error) {
    if (!(*pattern = calloc(1, sizeof **pattern)))
        return error_no_memory(error);
    (*pattern)->text = (Text){plan_at(plan, leaf->text), leaf->text.size};
    Status status = prepare(*pattern, leaf->flags, error);
    if (status != STATUS_OK) {
        pattern_close(*pattern);
        *pattern = NULL;
    }
    return status;
}

void pattern_close(ContentPattern *pattern) {
    if (!pattern)
        return;
    pcre2_code_free(pattern->code);
    pcre2_match_data_free(pattern->match);
    pcre2_match_context_free(pattern->context);
    pcre2_jit_stack_free(pattern->stack);
    buffer_free(&pattern->source);
    buffer_free(&pattern->respelled);
    free(pattern);
}

// Runs PCRE2 from `from` on the subject between `first` and `end`. Moves `from` to a match, to a partial one, or to
// `end`.
static Status run_on_bytes(Attempt *attempt, size_t first, size_t end, uint32_t options, Error *error) {
    const ContentPattern *pattern = attempt->pattern;
    int result = (pattern->jitted ? pcre2_jit_match : pcre2_match)(pattern->code, (PCRE2_SPTR)attempt->text + first,
                                                                   end - first, attempt->from - first, options,
                                                                   pattern->match, pattern->context);
    if (result == PCRE2_ERROR_NOMATCH) {
        attempt->from = end;
    } else if (result == PCRE2_ERROR_PARTIAL) {
        attempt->from = max_u64(attempt->from, first + pcre2_get_startchar(pattern->match));
    } else if (result < 0) {
        return pcre_match_error(result, pattern->text, attempt->name, error);
    } else {
        const PCRE2_SIZE *span = pcre2_get_ovector_pointer(pattern->match);
        attempt->from = max_u64(attempt->from, first + span[0]);
        attempt->end = max_u64(attempt->from, first + span[1]);
        attempt->found = true;
    }
    return STATUS_OK;
}

// The same on the usual spelling of the subject. The offsets that it leaves are those of the bytes.
static Status run_respelled(Attempt *attempt, size_t first, size_t end, uint32_t options, Error *error) {
    Buffer *usual = &attempt->pattern->respelled;
    Text rest = {attempt->text + attempt->from, end - attempt->from};
    usual->size = 0;
    spelling_append_usual(usual, (Text){attempt->text + first, attempt->from - first}, SIZE_MAX);
    size_t context = usual->size;
    spelling_append_usual(usual, rest, SIZE_MAX);
    Attempt inner = {attempt->pattern, buffer_string(usual), usual->size, .from = context, .name = attempt->name};
    TRY(buffer_status(usual, error));
    TRY(run_on_bytes(&inner, 0, inner.size, options, error));
    size_t from = attempt->from;
    attempt->found = inner.found && !((options & PCRE2_PARTIAL_HARD) && inner.from == inner.size);
    usual->size = 0;
    attempt->from += inner.from == inner.size ? rest.size : spelling_append_usual(usual, rest, inner.from - context);
    if (inner.found)
        attempt->end = from + spelling_append_usual(usual, rest, inner.end - context);
    return buffer_status(usual, error);
}

// As run_on_bytes(), with whichever spelling of the subject matches first.
static Status run(Attempt *attempt, size_t first, size_t end, uint32_t options, Error *error) {
    Attempt second = *attempt;
    TRY(run_on_bytes(attempt, first, end, options, error));
    if (!attempt->pattern->respells || attempt->is_usual || (attempt->found && attempt->from == second.from))
        return STATUS_OK;
    first = max_u64(first, second.from - min_u64(second.from, attempt->pattern->lookbehind));
    if (spelling_is_usual((Text){attempt->text + first, end - first}))
        return STATUS_OK;
    TRY(run_respelled(&second, first, end, options, error));
    // An unfinished match holds back one that is there only as long as that costs little memory.
    bool may_wait = second.found || !attempt->found || end - second.from < LONG_LINE;
    bool comes_first = second.from < attempt->from || (second.found && second.from == attempt->from);
    if (comes_first && may_wait)
        *attempt = second;
    return STATUS_OK;
}

// Runs PCRE2 on a subject that goes on beyond the window. The last character stays out, as it may be cut.
static Status run_unfinished(Attempt *attempt, size_t first, Error *error) {
    size_t end = attempt->size;
    for (size_t back = 1; back < UTF8_MAX_BYTES && back <= attempt->size; back++) {
        if ((uint8_t)attempt->text[attempt->size - back] >= 0xc0)
            end = attempt->size - back;
    }
    if (attempt->pattern->respells) // marks may yet come for the last letter
        end = spelling_last_letter((Text){attempt->text, end});
    if (end <= attempt->from)
        return STATUS_OK;
    TRY(run(attempt, first, end, PCRE2_PARTIAL_HARD, error));
    // What matches at the very edge has not seen what follows, which may be the end of the text.
    attempt->found &= attempt->from < end;
    return STATUS_OK;
}

// Leaves the last `overlap` bytes for the next window.
static void hold_back(Attempt *attempt, size_t from, size_t overlap) {
    attempt->from = max_u64(from, attempt->size > overlap ? attempt->size - overlap : 0);
}

static void find_string(Attempt *attempt) {
    const Literal *literal = attempt->pattern->literals;
    const char *place = literal_find(literal, attempt->text + attempt->from, attempt->text + attempt->size);
    if (!place) {
        hold_back(attempt, attempt->from, literal->text.size - 1);
        return;
    }
    attempt->from = (size_t)(place - attempt->text);
    attempt->end = attempt->from + literal->text.size;
    attempt->found = true;
}

static Status find_unicode_string(Attempt *attempt, Error *error) {
    size_t from = attempt->from;
    TRY(run(attempt, 0, attempt->size, 0, error));
    if (!attempt->found)
        hold_back(attempt, from, attempt->pattern->text.size * UTF8_MAX_BYTES);
    return STATUS_OK;
}

static size_t line_start(const Attempt *attempt, size_t at) {
    const char *newline = memrchr(attempt->text, '\n', at);
    return newline ? (size_t)(newline - attempt->text) + 1 : 0;
}

// The first place of any required string, or NULL.
static const char *find_required(const ContentPattern *pattern, const char *from, const char *end) {
    if (pattern->literal_count == 1)
        return literal_find(pattern->literals, from, end);
    for (const char *stop; from < end; from = stop) {
        const char *first = stop = from + min_u64(REQUIRED_STRIDE, (size_t)(end - from));
        for (const Literal *literal = pattern->literals; literal < pattern->literals + pattern->literal_count;
             literal++) {
            const char *place =
                literal_find(literal, from, first + min_u64(literal->text.size - 1, (size_t)(end - first)));
            first = place ? place : first;
        }
        if (first < stop)
            return first;
    }
    return NULL;
}

// Searches the lines before `limit` one by one: all that are long enough, or only those with the required text.
static Status find_in_each_line(Attempt *attempt, size_t limit, Error *error) {
    const ContentPattern *pattern = attempt->pattern;
    const char *text = attempt->text;
    for (size_t first = line_start(attempt, attempt->from); attempt->from < limit; attempt->from = first) {
        size_t inside = attempt->from;
        if (pattern->literal_count) {
            const char *place = find_required(pattern, text + inside, text + limit);
            if (!place)
                break;
            inside = (size_t)(place - text);
            first = line_start(attempt, inside);
            attempt->from = max_u64(attempt->from, first);
        }
        const char *newline = text[inside] == '\n' ? text + inside : memchr(text + inside, '\n', limit - inside);
        size_t end = newline ? (size_t)(newline - text) : limit;
        if (end - first >= pattern->shortest)
            TRY(run(attempt, first, end, 0, error));
        if (attempt->found)
            return STATUS_OK;
        first = end + 1;
    }
    attempt->from = limit;
    return STATUS_OK;
}

// Searches up to `limit`, where the text or a line ends. No line starts after a closing newline.
static Status find_before(Attempt *attempt, size_t limit, Error *error) {
    TRY(run(attempt, 0, limit, 0, error));
    attempt->found &= attempt->from < limit || (limit && attempt->text[limit - 1] != '\n');
    return STATUS_OK;
}

static Status find_in_lines(Attempt *attempt, Error *error) {
    const ContentPattern *pattern = attempt->pattern;
    size_t limit = attempt->at_end ? attempt->size : line_start(attempt, attempt->size);
    bool at_once = pattern->confined && !pattern->literal_count && (attempt->is_usual || !pattern->respells);
    if (attempt->from < limit)
        TRY(at_once ? find_before(attempt, limit, error) : find_in_each_line(attempt, limit, error));
    if (attempt->found || attempt->at_end || attempt->size - attempt->from < LONG_LINE)
        return STATUS_OK;
    attempt->is_usual = false;
    TRY(run_unfinished(attempt, limit, error));
    // An empty match at the line's end is found only if some of the line is left.
    if (!attempt->found && attempt->from == attempt->size)
        attempt->from--;
    return STATUS_OK;
}

static Status find(Attempt *attempt, Window *window, Error *error) {
    const ContentPattern *pattern = attempt->pattern;
    switch (pattern->method) {
    case METHOD_STRING:
        find_string(attempt);
        return STATUS_OK;
    case METHOD_UNICODE_STRING:
        return find_unicode_string(attempt, error);
    case METHOD_LINES:
        attempt->is_usual = pattern->respells && !pattern->literal_count && window_lines_are_usual(window);
        return (attempt->text = window_lines(window)) ? find_in_lines(attempt, error) : error_no_memory(error);
    default:
        attempt->is_usual = pattern->respells && attempt->at_end && window_lines_are_usual(window);
        return attempt->at_end ? find_before(attempt, attempt->size, error) : run_unfinished(attempt, 0, error);
    }
}

// Bounds the memory that an unfinished match holds. A shorter match may still be found, and the want of the required
// text still proves that there is none. Otherwise the answer is unknown.
static Status limit_pending(const ContentPattern *pattern, const Window *window, PatternCursor *cursor, Text name,
                            Error *error) {
    if (!window->at_end && window_end(window) - cursor->from > PATTERN_MAX_PENDING) {
        cursor->from = window_end(window) - PATTERN_MAX_PENDING / 2;
        cursor->gave_up = true;
    }
    if (cursor->gave_up && !cursor->saw_required)
        cursor->saw_required =
            !pattern->literal_count || find_required(pattern, window->text.data, window->text.data + window->text.size);
    if (window->at_end && cursor->saw_required)
        return error_set(error, STATUS_BAD_INPUT,
                         "a match of the regex %s in %s may be longer than the limit of %d MiB; "
                         "bound its repeats, or leave the file out",
                         quoted_text(pattern->text).text, quoted_text(name).text, PATTERN_MAX_PENDING >> 20);
    return STATUS_OK;
}

Status pattern_find(ContentPattern *pattern, Window *window, PatternCursor *cursor, Text name, Error *error) {
    Attempt attempt = {.pattern = pattern,
                       .text = window->text.data,
                       .size = window->text.size,
                       .at_end = window->at_end,
                       .from = cursor->from - window->start,
                       .name = name};
    TRY(find(&attempt, window, error));
    cursor->from = window->start + attempt.from;
    cursor->end = window->start + attempt.end;
    cursor->found = attempt.found;
    return attempt.found ? STATUS_OK : limit_pending(pattern, window, cursor, name, error);
}

uint64_t pattern_keep(const ContentPattern *pattern, const PatternCursor *cursor) {
    return cursor->from - min_u64(cursor->from, pattern->lookbehind);
}
