// The passes of a program: fusing two, choosing a kernel for each, and its prefilter.
#include <stdlib.h>

#include "base/text.h"
#include "engine/gpu/program.h"
#include "index-format/signature.h"
#include "pattern/ascii_table_build.h"
#include "pattern/dfa_product.h"
#include "pattern/fuzzy_automaton.h"
#include "pattern/glob.h"
#include "pattern/regex.h"
#include "pattern/required.h"
#include "pattern/shift_and_build.h"
#include "query/leaves.h"

// Each row lets about a fifth of the blocks through, and the rows of one literal are far from independent.
enum { ROWS_A_LITERAL = 6 };

// Most of a large product's states are for names that are not ASCII.
enum { MOST_FUSED_STATES = 4096 };

static Text span_text(const Plan *plan, PlanSpan span) {
    return (Text){plan_at(plan, span), span.size};
}

static const RequiredLiteral *literals_of(const GpuPass *pass, size_t *count) {
    *count = pass->required.failed ? 0 : pass->required.size / sizeof(RequiredLiteral);
    return (const RequiredLiteral *)(const void *)pass->required.data;
}

// A name that holds no component of a path's text does to the automaton what any such name does, and need not be read.
static void require_a_component(Buffer *required, Text text) {
    if (memmem(text.data, text.size, "//", 2))
        return;
    for (size_t at = 0; at < text.size; at++) {
        const char *slash = memchr(text.data + at, '/', text.size - at);
        size_t size = slash ? (size_t)(slash - text.data) - at : text.size - at;
        RequiredLiteral literal = {.size = (uint8_t)min_u64(size, REQUIRED_LITERAL_SIZE)};
        memcpy(literal.bytes, text.data + at, literal.size);
        if (size)
            buffer_append(required, &literal, sizeof literal);
        at += size;
    }
}

GpuPass gpu_pass_of_leaf(const Plan *plan, uint32_t leaf) {
    const PlanLeaf *own = plan_leaf(plan, leaf);
    GpuPass pass = {leaf, .unsettled = own->pattern.size != 0};
    if (own->kind == LEAF_TEXT)
        required_of_literal(&pass.required, span_text(plan, own->text), LITERAL_ANYWHERE, true);
    else if (own->kind == LEAF_PATH_TEXT && own->subject == SUBJECT_KEY)
        require_a_component(&pass.required, span_text(plan, own->text));
    else if (leaf_is_name(own))
        buffer_append_text(&pass.required, span_text(plan, own->required));
    return pass;
}

// NULL for a leaf that has none, or without memory.
static const Dfa *automaton_of(const Plan *plan, GpuPass *pass) {
    const PlanLeaf *leaf = plan_leaf(plan, pass->leaf);
    if (leaf->kind == LEAF_FUZZY || leaf->kind == LEAF_EXTENSION)
        return NULL;
    if (!pass->fused && leaf->kind != LEAF_TEXT)
        return plan_at(plan, leaf->automaton);
    if (!pass->fused && !pass->automaton.size && leaf->text.size <= AUTOMATON_MAX_LITERAL)
        automaton_of_literal(&pass->automaton, span_text(plan, leaf->text), LITERAL_ANYWHERE, true);
    return pass->automaton.failed ? NULL : (const Dfa *)(const void *)pass->automaton.data;
}

// An AND requires what each operand does. An OR requires a literal from the first clause of either. A pass for
// paths reads the names that either operand would.
static void fuse_required(const GpuProgram *program, GpuPass *fused) {
    bool for_paths = leaf_is_path(plan_leaf(program->plan, fused->leaf));
    bool is_and = fused->is_and && !for_paths;
    uint8_t clauses = 0;
    for (size_t side = 0; side < 2; side++) {
        size_t count = 0;
        const RequiredLiteral *literals = literals_of(&program->passes[fused->operands[side].pass], &count);
        count = fused->operands[side].negated && !for_paths ? 0 : count;
        if (!count && !is_and) {
            fused->required.size = 0;
            return;
        }
        for (size_t i = 0; i < count && clauses < UINT8_MAX; i++) {
            bool starts_clause = i == 0 || literals[i].clause != literals[i - 1].clause;
            if (starts_clause && i && !is_and)
                break;
            if (starts_clause && is_and)
                clauses++;
            RequiredLiteral literal = literals[i];
            literal.clause = clauses;
            if (clauses < UINT8_MAX)
                buffer_append(&fused->required, &literal, sizeof literal);
        }
    }
}

static bool fits_table(const Buffer *automaton, bool for_paths) {
    const Dfa *dfa = (const Dfa *)(const void *)automaton->data;
    if (dfa->states <= (for_paths ? ASCII_TABLE_STARTS : ASCII_TABLE_STATES - ASCII_TABLE_RESULTS))
        return true;
    Buffer table = {0};
    // A table for paths that has lost some of its starts still beats a second pass.
    bool fits = ascii_table_build(&table, dfa, for_paths).complete;
    buffer_free(&table);
    return fits;
}

bool gpu_pass_fuse(GpuProgram *program, GpuOperand left, GpuOperand right, bool is_and, GpuPass *fused) {
    const Plan *plan = program->plan;
    GpuPass *passes[2] = {&program->passes[left.pass], &program->passes[right.pass]};
    const PlanLeaf *leaves[2] = {plan_leaf(plan, passes[0]->leaf), plan_leaf(plan, passes[1]->leaf)};
    if (leaf_is_path(leaves[0]) != leaf_is_path(leaves[1]) || leaves[0]->subject != leaves[1]->subject ||
        leaves[0]->subject == SUBJECT_NON_ASCII)
        return false;
    DfaOperand operands[2] = {{automaton_of(plan, passes[0]), left.negated},
                              {automaton_of(plan, passes[1]), right.negated}};
    *fused = (GpuPass){passes[0]->leaf, true, is_and, .unsettled = passes[0]->unsettled || passes[1]->unsettled,
                       .operands = {left, right}};
    if (operands[0].dfa && operands[1].dfa &&
        dfa_product(&fused->automaton, operands[0], operands[1], is_and, MOST_FUSED_STATES) &&
        !fused->automaton.failed && fits_table(&fused->automaton, leaf_is_path(leaves[0]))) {
        fuse_required(program, fused);
        return true;
    }
    buffer_free(&fused->automaton);
    return false;
}

static AsciiTableTraits add_table(GpuProgram *program, GpuPass *pass, const Dfa *dfa, GpuNameMethod method) {
    pass->method = method;
    pass->table_offset = gpu_program_align(program);
    AsciiTableTraits traits = ascii_table_build(&program->image, dfa, method == GPU_BY_PATH_TABLE);
    if (!program->image.failed)
        pass->table_states = ((const AsciiTable *)(const void *)(program->image.data + pass->table_offset))->states;
    return traits;
}

static void add_fuzzy_table(GpuProgram *program, GpuPass *pass, const FuzzyWord *word) {
    Dfa *dfa = NULL;
    Error no_memory;
    pass->method = GPU_BY_EDITS;
    fuzzy_automaton_make(word, ASCII_TABLE_STATES - 1, &dfa, &no_memory);
    if (dfa)
        add_table(program, pass, dfa, GPU_BY_TABLE);
    free(dfa);
}

// The tree that decides a regex or a glob for ASCII names. NULL for a literal, or without memory.
static const Pattern *ascii_tree(Heap *heap, const Plan *plan, const PlanLeaf *leaf) {
    Text text = span_text(plan, leaf->text);
    ParsedPattern parsed = {0};
    Glob glob = {0};
    size_t error_at = 0;
    Error error;
    unsigned options = leaves_glob_options(false, (LeafSubject)leaf->subject, leaf->flags);
    if (leaf->flags & LEAF_IS_REGEX &&
        regex_to_pattern(heap, text, leaf->flags & LEAF_HAS_CASE, &parsed, &error_at, &error) != STATUS_OK)
        return NULL;
    if (leaf->flags & LEAF_IS_GLOB && glob_parse(heap, text, options, &glob, NULL, &error) == STATUS_OK)
        parsed = glob_to_pattern(heap, glob);
    return heap->failed ? NULL : parsed.trees[0];
}

static void try_shift_and(GpuProgram *program, GpuPass *pass) {
    Heap heap = {0};
    const Pattern *tree = ascii_tree(&heap, program->plan, plan_leaf(program->plan, pass->leaf));
    ShiftAnd nfa;
    if (tree && shift_and_build(tree, &nfa)) {
        static const GpuNameMethod methods[2][2] = {{GPU_BY_SHIFT_32, GPU_BY_SHIFT_AND_SKIP_32},
                                                    {GPU_BY_SHIFT_64, GPU_BY_SHIFT_AND_SKIP_64}};
        pass->method = methods[nfa.width > 32][nfa.optional != 0];
        program->image.size = pass->table_offset;
        buffer_append(&program->image, &nfa, sizeof nfa);
    }
    arena_free(&heap.arena);
}

void gpu_pass_finish(GpuProgram *program, GpuPass *pass) {
    const Plan *plan = program->plan;
    const PlanLeaf *leaf = plan_leaf(plan, pass->leaf);
    pass->dfa_offset = leaf->automaton.offset;
    if (leaf->kind == LEAF_FUZZY) {
        add_fuzzy_table(program, pass, plan_at(plan, leaf->automaton));
        return;
    }
    if (leaf->kind == LEAF_EXTENSION || (leaf->kind == LEAF_TEXT && !pass->fused)) {
        pass->method = leaf->kind == LEAF_TEXT ? GPU_BY_TEXT : GPU_BY_EXTENSION;
        return;
    }
    if (pass->fused) {
        pass->dfa_offset = gpu_program_align(program);
        buffer_append_text(&program->image, buffer_text(&pass->automaton));
    }
    AsciiTableTraits traits =
        add_table(program, pass, automaton_of(plan, pass), leaf_is_path(leaf) ? GPU_BY_PATH_TABLE : GPU_BY_TABLE);
    if ((!traits.complete || traits.unsettled) && !pass->fused && leaf_is_name(leaf) && !program->image.failed)
        try_shift_and(program, pass);
}

// Appends rows for trigrams from all along a literal. False if it has none, or they find no room.
static bool add_literal(GpuNameMatch *match, Text literal) {
    size_t trigrams = literal.size < 3 ? 0 : literal.size - 2;
    size_t count = min_u64(trigrams, ROWS_A_LITERAL);
    if (count == 0 || match->row_count + count > GPU_MAX_ROWS)
        return false;
    for (size_t i = 0; i < count; i++)
        match->rows[match->row_count++] =
            (uint16_t)signature_row(literal.data + i * (trigrams - 1) / max_u64(count - 1, 1));
    match->rows[match->row_count - 1] |= GPU_ROW_ENDS_LITERAL;
    return true;
}

// A clause is left out, and so passes every block, unless each of its literals has rows.
static void add_required(GpuNameMatch *match, const RequiredLiteral *literals, size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t rows_before = match->row_count;
        bool usable = true;
        for (end = first; end < count && literals[end].clause == literals[first].clause; end++)
            usable = usable && add_literal(match, (Text){literals[end].bytes, literals[end].size});
        if (usable)
            match->rows[match->row_count - 1] |= GPU_ROW_ENDS_CLAUSE;
        else
            match->row_count = rows_before;
    }
}

GpuNameMatch gpu_pass_name_match(const GpuProgram *program, const GpuPass *pass, const GpuSnapshot *snapshot,
                                 const void *image) {
    const PlanLeaf *leaf = plan_leaf(program->plan, pass->leaf);
    const char *bytes = image;
    GpuNameMatch match = {
        .snapshot = *snapshot,
        .method = pass->method,
        .reads_keys = leaf->subject == SUBJECT_KEY,
        .skips_ascii = leaf->subject == SUBJECT_NON_ASCII,
        .is_fuzzy = leaf->kind == LEAF_FUZZY,
        .pattern = bytes + pass->dfa_offset,
        .table = bytes + pass->table_offset,
        .table_states = pass->table_states,
    };
    if (pass->method != GPU_BY_TEXT) {
        size_t count = 0;
        const RequiredLiteral *literals = literals_of(pass, &count);
        add_required(&match, literals, count);
        return match;
    }
    Text text = span_text(program->plan, leaf->text);
    match.pattern = bytes + leaf->text.offset;
    match.pattern_size = leaf->text.size;
    match.skips_ascii = !text_is_ascii(text);
    if (add_literal(&match, text))
        match.rows[match.row_count - 1] |= GPU_ROW_ENDS_CLAUSE;
    return match;
}
