// text: terms. Each is a content leaf with an automaton, and a test that the entry is a file that has a text.
#include "base/normal_text.h"
#include "base/text.h"
#include "index-format/text/fold.h"
#include "pattern/dfa_table.h"
#include "pattern/regex.h"
#include "pattern/required.h"
#include "pattern/text_automaton.h"
#include "query/term.h"

typedef struct {
    DraftLeaf leaf;
    Buffer normal;
    Buffer folded;
    Buffer automaton;
    Buffer required;
    Heap heap;
} TextTerm;

static Status read_phrase(const Term *term, TextTerm *made) {
    bool has_case = made->leaf.flags & LEAF_HAS_CASE;
    normal_text_append(&made->normal, term->value, SIZE_MAX);
    (has_case ? fold_append_spaces : fold_append)(&made->folded, buffer_text(&made->normal));
    if (made->normal.failed || made->folded.failed)
        return error_no_memory(term->error);
    if (!made->folded.size)
        return term_fail(term, term->value, "text: ignores accents and invisible characters; try case:text:");
    if (made->folded.size > PHRASE_MAX_SIZE)
        return term_fail(term, term->value, "a phrase has at most %d bytes; search for a part of it", PHRASE_MAX_SIZE);
    made->leaf.text = buffer_text(&made->folded);
    text_automaton_of_phrase(&made->automaton, made->leaf.text, has_case);
    made->leaf.low = made->automaton.failed ? 0 : ((const Dfa *)made->automaton.data)->start;
    return STATUS_OK;
}

static Status read_regex(const Term *term, TextTerm *made) {
    Text regex = made->leaf.text = term->value;
    ParsedPattern parsed = {0};
    size_t at = 0;
    Status status = regex_to_pattern(&made->heap, regex, made->leaf.flags & LEAF_HAS_CASE, &parsed, &at, term->error);
    TRY(term_place(term, (Text){regex.data + at, at < regex.size}, status));
    parsed.count = 1; // the other tree is for subjects that are not UTF-8
    bool spans_lines = regex_spans_lines(regex);
    made->leaf.flags |= LEAF_IS_REGEX;
    made->leaf.low = text_automaton_of_lines(&made->automaton, spans_lines ? NULL : &parsed);
    if (!spans_lines)
        required_of_pattern(&made->required, &parsed, false);
    return STATUS_OK;
}

Status term_read_text(const Term *term, DraftNode *node) {
    if (!text_is_utf8(term->value))
        return term_fail(term, term->value, "text: takes UTF-8, whatever the files are in; content: finds other bytes");
    TextTerm made = {
        .leaf = {LEAF_CONTENT, SUBJECT_TEXT, .flags = term->modifiers & TERM_HAS_CASE ? LEAF_HAS_CASE : 0}};
    Status status = term->modifiers & TERM_IS_REGEX ? read_regex(term, &made) : read_phrase(term, &made);
    if (status == STATUS_OK && (made.automaton.failed || made.required.failed))
        status = error_no_memory(term->error);
    if (status == STATUS_OK) {
        made.leaf.automaton = buffer_text(&made.automaton);
        made.leaf.required = buffer_text(&made.required);
        made.leaf.unsettled =
            (made.leaf.flags & LEAF_IS_REGEX) && dfa_is_unsettled((const Dfa *)made.leaf.automaton.data);
        DraftNode covered = draft_bits(term->draft, COLUMN_FLAGS, TEXT_COVERAGE_MASK, TYPE_FILE, true);
        *node = draft_and(term->draft, covered, draft_leaf(term->draft, &made.leaf));
    }
    buffer_free(&made.normal);
    buffer_free(&made.folded);
    buffer_free(&made.automaton);
    buffer_free(&made.required);
    arena_free(&made.heap.arena);
    return status;
}
