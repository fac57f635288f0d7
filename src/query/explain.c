// A plan in words: its leaves, numbered from 1, each with how and where it runs; then the program and the order.
#include <inttypes.h>
#include <time.h>

#include "base/quote.h"
#include "index-format/entry.h"
#include "pattern/dfa.h"
#include "pattern/fuzzy.h"
#include "query/path_trie.h"
#include "query/term.h"

static Text span_text(const Plan *plan, PlanSpan span) {
    return (Text){plan_at(plan, span), span.size};
}

static void append_value(Buffer *out, Column column, int64_t value) {
    time_t moment = value;
    struct tm local;
    char date[64];
    bool is_time = column_table[column].kind == VALUES_TIME;
    if (is_time && localtime_r(&moment, &local) && strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", &local))
        buffer_append_string(out, date);
    else
        buffer_printf(out, "%" PRId64, value);
}

static void describe_range(Buffer *out, const PlanLeaf *leaf) {
    bool has_low = leaf->low > VALUE_UNKNOWN + 1;
    bool has_high = leaf->high < INT64_MAX && leaf->high != leaf->low;
    const char *low_words = leaf->high == leaf->low ? "" : "at least ";
    buffer_printf(out, "%s is %s", column_table[leaf->column].name, has_low ? low_words : "");
    if (has_low)
        append_value(out, (Column)leaf->column, leaf->low);
    if (has_high) {
        buffer_append_string(out, has_low ? " and at most " : "at most ");
        append_value(out, (Column)leaf->column, leaf->high);
    }
}

static void describe_bits(Buffer *out, const PlanLeaf *leaf) {
    const char *negation = leaf->kind == LEAF_BITS_EQUAL ? "" : "not ";
    if (leaf->column != COLUMN_FLAGS)
        buffer_printf(out, "%s & %04" PRIo64 " is %s%04" PRIo64, column_table[leaf->column].name, leaf->high, negation,
                      leaf->low);
    else if (leaf->high == TEXT_COVERAGE_MASK)
        buffer_append_string(out, "is a file, and neither clutter nor a member");
    else if (leaf->high == ENTRY_TYPE_MASK)
        buffer_printf(out, "type is %s%s", negation, type_name((EntryType)leaf->low));
    else
        buffer_printf(out, "is %s%s%s", leaf->low && !*negation ? "" : "not ", leaf->high == ENTRY_MEMBER ? "a " : "",
                      term_flag_name(leaf->high));
}

static const char *verb_of(const PlanLeaf *leaf) {
    if ((leaf->flags & LEAF_IS_IMPLIED) && leaf_is_name(leaf))
        return leaf->flags & LEAF_IS_GLOB ? "could fit the glob" : "could match the regex";
    if (leaf->flags & (LEAF_IS_GLOB | LEAF_IS_REGEX))
        return leaf->flags & LEAF_IS_GLOB ? "fits the glob" : "matches the regex";
    if (leaf->flags & (LEAF_IS_WHOLE | LEAF_IS_ENDING))
        return leaf->flags & LEAF_IS_WHOLE ? "is" : "ends in";
    return "contains";
}

static void describe_text(Buffer *out, const Plan *plan, const PlanLeaf *leaf) {
    const char *subject = leaf_is_path(leaf) ? "path" : "name";
    if (leaf_reads_text(leaf))
        buffer_append_string(out, "text");
    else if (leaf->kind == LEAF_CONTENT)
        buffer_append_string(out, leaf_is_link(leaf) ? "link's target" : "content");
    else if (leaf->subject == SUBJECT_KEY)
        buffer_printf(out, "%s's key", subject);
    else
        buffer_printf(out, "%s%s", leaf->subject == SUBJECT_NON_ASCII ? "non-ASCII " : "", subject);
    buffer_printf(out, " %s %s", verb_of(leaf), quoted_text(span_text(plan, leaf->text)).text);
    if (leaf->flags & LEAF_HAS_CASE)
        buffer_append_string(out, ", in this case");
    if (leaf->kind == LEAF_FUZZY)
        buffer_printf(out, ", edits at most %u", ((const FuzzyWord *)plan_at(plan, leaf->automaton))->limit);
}

static void describe_leaf(Buffer *out, const Plan *plan, const PlanLeaf *leaf) {
    Text text = span_text(plan, leaf->text);
    if (leaf->kind == LEAF_RANGE && text.size) {
        buffer_printf(out, "%s is %s", column_table[leaf->column].name, quoted_text(text).text);
    } else if (leaf->kind == LEAF_RANGE) {
        describe_range(out, leaf);
    } else if (leaf_is_column(leaf)) {
        describe_bits(out, leaf);
    } else if (leaf->kind == LEAF_BENEATH || leaf->kind == LEAF_CHILD) {
        buffer_printf(out, "lies %s %s", leaf->kind == LEAF_CHILD ? "directly in" : "beneath", quoted_text(text).text);
    } else if (leaf->subject == SUBJECT_BROKEN_LINK) {
        buffer_append_string(out, "leads nowhere");
    } else if (leaf_is_status(leaf)) {
        buffer_printf(out, "is %s %s", leaf->subject == SUBJECT_NEWER ? "newer than" : "on the device of",
                      quoted_text(text).text);
    } else if (leaf->kind == LEAF_LISTED) {
        const PathTrie *trie = plan_at(plan, leaf->automaton);
        buffer_printf(out, "is or lies beneath one of the %u paths in %s", trie->path_count, quoted_text(text).text);
    } else if (leaf->kind == LEAF_OFFLINE) {
        buffer_append_string(out, "is offline");
    } else if (leaf->kind == LEAF_EXTENSION) {
        for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1)
            buffer_printf(out, "%s%s", at ? ", " : "extension is ", quoted(text.data + at).text);
    } else {
        describe_text(out, plan, leaf);
    }
}

static void describe_method(Buffer *out, const Plan *plan, const PlanLeaf *leaf, bool on_gpu) {
    static const char *const methods[LEAF_KIND_COUNT] = {
        [LEAF_TEXT] = "scan of the names",
        [LEAF_NAME_DFA] = "automaton over the names",
        [LEAF_FUZZY] = "bit-parallel edit distance over the names",
        [LEAF_EXTENSION] = "ranks of the extensions",
        [LEAF_PATH_TEXT] = "names along the tree",
        [LEAF_PATH_DFA] = "automaton down the tree",
        [LEAF_RANGE] = "column filter",
        [LEAF_BITS_EQUAL] = "column filter",
        [LEAF_BITS_UNEQUAL] = "column filter",
        [LEAF_BENEATH] = "range of entries",
        [LEAF_CHILD] = "range of entries",
        [LEAF_LISTED] = "ranges of entries",
        [LEAF_OFFLINE] = "whole snapshots",
        [LEAF_CONTENT] = "reads the files that the other tests leave",
    };
    bool is_text = leaf_reads_text(leaf);
    buffer_printf(out, "     %s: %s", on_gpu && (is_text || leaf->kind != LEAF_CONTENT) ? "GPU" : "CPU",
                  is_text ? "automaton over the text" : methods[leaf->kind]);
    if (leaf->kind == LEAF_NAME_DFA || leaf->kind == LEAF_PATH_DFA || is_text) {
        const Dfa *dfa = plan_at(plan, leaf->automaton);
        buffer_printf(out, ", %u states by %u classes", dfa->states, dfa->classes);
        if (leaf->pattern.size)
            buffer_printf(out, "\n     CPU: %s settles %s", leaf->flags & LEAF_IS_GLOB ? "the glob itself" : "PCRE2",
                          dfa->start == DFA_MAYBE ? "everything" : "what the automaton leaves open");
    }
    buffer_append_byte(out, '\n');
}

static void describe_literals(Buffer *out, const Plan *plan, const PlanLeaf *leaf) {
    const RequiredLiteral *literals = plan_at(plan, leaf->required);
    size_t count = leaf->required.size / sizeof *literals;
    for (size_t i = 0; i < count; i++) {
        const RequiredLiteral *literal = &literals[i];
        size_t at_start = !literal->bytes[0];
        size_t at_end = literal->size > 1 && !literal->bytes[literal->size - 1];
        buffer_printf(out, "%s%s%s%s%s", i && literal[-1].clause == literal->clause ? " or " : "     requires ",
                      at_start ? "^" : "",
                      quoted_text((Text){literal->bytes + at_start, literal->size - at_start - at_end}).text,
                      at_end ? "$" : "", i + 1 < count && literal[1].clause == literal->clause ? "" : "\n");
    }
}

typedef struct {
    Buffer text;
    uint16_t step; // its last
} Phrase;

static void append_operand(Buffer *out, Phrase *operand, uint16_t step) {
    bool wrapped = operand->step >= STEP_AND && operand->step != step;
    buffer_printf(out, wrapped ? "(%s)" : "%s", buffer_string(&operand->text));
    out->failed |= operand->text.failed;
    buffer_free(&operand->text);
}

static void describe_program(Buffer *out, const Plan *plan) {
    Phrase stack[PLAN_MAX_STACK + 1] = {0};
    Phrase *top = stack;
    for (uint32_t i = 0; i < plan_step_count(plan); i++) {
        Phrase phrase = {.step = plan_steps(plan)[i]};
        if (phrase.step >= STEP_AND) {
            append_operand(&phrase.text, top - 1, phrase.step);
            buffer_append_string(&phrase.text, phrase.step == STEP_AND ? " AND " : " OR ");
            append_operand(&phrase.text, top, phrase.step);
            top -= 2;
        } else if (phrase.step == STEP_NOT) {
            buffer_append_string(&phrase.text, "NOT ");
            append_operand(&phrase.text, top--, phrase.step);
        } else if (phrase.step >= STEP_TRUE) {
            buffer_append_string(&phrase.text, phrase.step == STEP_TRUE ? "everything" : "nothing");
        } else {
            buffer_printf(&phrase.text, "%u", phrase.step + 1U);
        }
        *++top = phrase;
    }
    append_operand(out, top, top->step);
}

void plan_explain(Buffer *out, const Plan *plan, bool on_gpu) {
    tzset();
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++) {
        buffer_printf(out, "%3u. ", i + 1);
        describe_leaf(out, plan, plan_leaf(plan, i));
        buffer_append_byte(out, '\n');
        describe_method(out, plan, plan_leaf(plan, i), on_gpu);
        describe_literals(out, plan, plan_leaf(plan, i));
    }
    buffer_append_string(out, "match: ");
    describe_program(out, plan);
    for (uint32_t i = 0; i < plan->order.count; i++)
        buffer_printf(out, "%s%s%s", i ? "," : "\norder: ", plan->order.keys[i].descending ? "-" : "",
                      query_sort_name(plan->order.keys[i].field));
    buffer_printf(out, ", on the %s\n", on_gpu ? "GPU" : "CPU");
}
