#include "query/outline.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/owner.h"
#include "base/quote.h"
#include "index-format/column.h"
#include "pattern/automaton.h"
#include "pattern/fuzzy.h"
#include "query/best_draft.h"
#include "query/leaves.h"
#include "query/path_trie.h"
#include "query/term.h"

enum {
    MOST_STEPS = 4 * PLAN_MAX_LEAVES,
    SOURCE_FLAGS = LEAF_IS_REGEX | LEAF_HAS_CASE | LEAF_IS_GLOB | LEAF_STAR_CROSSES | LEAF_LIKE_LOCATE | LEAF_IS_WHOLE |
                   LEAF_IS_ENDING,
};

typedef struct {
    const OutlineOptions *options;
    WireReader *reader;
    Draft draft;
    Buffer text; // scratch
    Buffer best;
    Error *error;
} OutlineReading;

// The leaf has its kind, subject, column, flags, text and bounds, none of them checked.
typedef Status LeafMaker(OutlineReading *reading, DraftLeaf leaf, DraftNode *node);

static Status malformed(Error *error) {
    return error_set(error, STATUS_BAD_INPUT, "the query's outline is malformed");
}

static Status key_of(OutlineReading *reading, Text *text) {
    reading->text.size = 0;
    text_append_key(&reading->text, *text);
    *text = buffer_text(&reading->text);
    return buffer_status(&reading->text, reading->error);
}

static Status make_match(OutlineReading *reading, DraftLeaf leaf, DraftNode *node) {
    bool on_path = leaf.kind == LEAF_PATH_DFA;
    unsigned has_case = leaf.flags & LEAF_HAS_CASE;
    if (!(leaf.flags & (LEAF_IS_REGEX | LEAF_IS_GLOB | LEAF_HAS_CASE)))
        TRY(key_of(reading, &leaf.text));
    if (leaf.text.size > AUTOMATON_MAX_LITERAL)
        return malformed(reading->error);
    if (leaf.flags & LEAF_IS_REGEX)
        return leaves_regex(&reading->draft, leaf.text, on_path, has_case, node, &(Text){0}, reading->error);
    if (leaf.flags & LEAF_IS_GLOB)
        return leaves_glob(&reading->draft, leaf.text, on_path,
                           has_case | (leaf.flags & (LEAF_STAR_CROSSES | LEAF_LIKE_LOCATE)), node, &(Text){0},
                           reading->error);
    unsigned place = leaf.flags & LEAF_IS_ENDING ? LEAF_IS_ENDING : leaf.flags & LEAF_IS_WHOLE;
    if (!leaf.text.size && place == LEAF_IS_ENDING)
        return malformed(reading->error);
    *node = leaves_literal(&reading->draft, leaf.text, on_path, has_case | place);
    return STATUS_OK;
}

static Status make_fuzzy(OutlineReading *reading, DraftLeaf leaf, DraftNode *node) {
    TRY(key_of(reading, &leaf.text));
    if (!leaf.text.size || utf8_length(leaf.text.data, leaf.text.size) > FUZZY_MAX_LENGTH)
        return malformed(reading->error);
    *node = leaves_fuzzy(&reading->draft, leaf.text);
    return STATUS_OK;
}

// plan_validate() checks the text of such a leaf.
static Status make_plain(OutlineReading *reading, DraftLeaf leaf, DraftNode *node) {
    *node = draft_leaf(&reading->draft, &(DraftLeaf){leaf.kind, .text = leaf.text});
    return STATUS_OK;
}

static Status make_folder(OutlineReading *reading, DraftLeaf leaf, DraftNode *node) {
    if (reading->options->is_trusted && leaf.text.size && strchr("/~", leaf.text.data[0])) {
        reading->text.size = 0;
        TRY(file_append_resolved(&reading->text, leaf.text.data, reading->error));
        leaf.text = buffer_text(&reading->text);
    }
    return make_plain(reading, leaf, node);
}

static Status make_column(OutlineReading *reading, DraftLeaf leaf, DraftNode *node) {
    if (leaf.column > COLUMN_DEPTH || leaf.column == COLUMN_ACL)
        return error_set(reading->error, STATUS_BAD_INPUT, "the query reads a field that this release does not have");
    bool names_owner = leaf.text.size && (leaf.column == COLUMN_USER || leaf.column == COLUMN_GROUP);
    // A shared server's caller is on the same machine, and has sent the number too.
    if (names_owner && reading->options->is_trusted) {
        TRY(owner_find(leaf.text.data, leaf.column == COLUMN_GROUP, &leaf.low, reading->error));
        if (leaf.low == OWNER_UNKNOWN)
            buffer_printf(reading->options->warnings, "there is no %s %s\n", column_table[leaf.column].name,
                          quoted_text(leaf.text).text);
        int64_t id = leaf.low == OWNER_UNKNOWN ? PLAN_NO_OWNER : leaf.low;
        *node = draft_leaf(&reading->draft,
                           &(DraftLeaf){LEAF_RANGE, .column = leaf.column, .text = leaf.text, .low = id, .high = id});
    } else if (leaf.kind == LEAF_RANGE) {
        *node = draft_range(&reading->draft, leaf.column, leaf.low + (leaf.low == VALUE_UNKNOWN), leaf.high);
    } else {
        *node = draft_bits(&reading->draft, leaf.column, leaf.high, leaf.low & leaf.high, leaf.kind == LEAF_BITS_EQUAL);
    }
    return STATUS_OK;
}

static Status make_content(OutlineReading *reading, DraftLeaf leaf, DraftNode *node) {
    if (!reading->options->is_trusted)
        return error_set(reading->error, STATUS_BAD_INPUT, "a shared server reads no files");
    if (leaf.text.size > QUERY_MAX_SIZE * (leaf.subject == SUBJECT_TEXT ? 1 : TEXT_KEY_GROWTH))
        return malformed(reading->error);
    if (leaf.subject != SUBJECT_TEXT) {
        *node = draft_leaf(&reading->draft, &leaf);
        return STATUS_OK;
    }
    static const uint16_t places[QUERY_MAX_SIZE + 1];
    unsigned modifiers =
        (leaf.flags & LEAF_HAS_CASE ? TERM_HAS_CASE : 0) | (leaf.flags & LEAF_IS_REGEX ? TERM_IS_REGEX : 0);
    QueryReport report = {0};
    Term term = {.draft = &reading->draft,
                 .report = &report,
                 .error = reading->error,
                 .modifiers = modifiers,
                 .value = leaf.text,
                 .places = places};
    return term_read_text(&term, node);
}

static Status too_large(Error *error) {
    return error_set(error, STATUS_BAD_INPUT, "the query is too large for this server; shorten it");
}

static Status read_trie(OutlineReading *reading, TrieBuilder *trie) {
    WireReader *reader = reading->reader;
    uint64_t count = wire_count(reader, min_u64(reader->rest.size, PATH_TRIE_MAX_NODES - 1));
    if (count * 2 * sizeof(TrieNode) > reading->options->most_bytes)
        return too_large(reading->error);
    path_trie_start(trie, count);
    for (uint32_t node = 0; node < count && !trie->failed; node++) {
        uint32_t parent = (uint32_t)wire_count(reader, node ? node - 1 : 0);
        Text name = text_of(wire_string(reader));
        bool is_name = name.size && name.size <= MAX_NAME_SIZE && !strchr(name.data, '/');
        if (reader->failed || (node && (!is_name || path_trie_add(trie, parent, path_trie_name_of(name)) != node)))
            return trie->failed ? error_no_memory(reading->error) : malformed(reading->error);
        trie->nodes[node].is_listed = (uint16_t)wire_count(reader, 1);
        TRY(cancel_status(reading->options->cancel, reading->error));
    }
    return reader->failed ? malformed(reading->error) : STATUS_OK;
}

// Its text is only a name for messages. The paths follow the leaf.
static Status make_listed(OutlineReading *reading, DraftLeaf leaf, DraftNode *node) {
    TrieBuilder trie = {0};
    Text block = {0};
    Error ignored;
    Status status = read_trie(reading, &trie);
    Status finished = path_trie_finish(&trie, (uint32_t)reading->draft.leaf_count, &reading->draft.arena, &block,
                                       status == STATUS_OK ? reading->error : &ignored);
    if (status == STATUS_OK && (status = finished) == STATUS_OK)
        *node = draft_leaf(&reading->draft,
                           &(DraftLeaf){LEAF_LISTED, .text = leaf.text, .automaton = block, .lends_automaton = true});
    return status;
}

static const struct LeafForm {
    const char *name;
    LeafKind kind;
    LeafSubject subject; // for LEAF_CONTENT
    LeafMaker *make;
} forms[] = {
    {"name", LEAF_NAME_DFA, .make = make_match},
    {"path", LEAF_PATH_DFA, .make = make_match},
    {"fuzzy", LEAF_FUZZY, .make = make_fuzzy},
    {"extension", LEAF_EXTENSION, .make = make_plain},
    {"range", LEAF_RANGE, .make = make_column},
    {"bits", LEAF_BITS_EQUAL, .make = make_column},
    {"other-bits", LEAF_BITS_UNEQUAL, .make = make_column},
    {"in", LEAF_BENEATH, .make = make_folder},
    {"parent", LEAF_CHILD, .make = make_folder},
    {"listed", LEAF_LISTED, .make = make_listed},
    {"offline", LEAF_OFFLINE, .make = make_plain},
    {"content", LEAF_CONTENT, SUBJECT_KEY, make_content},
    {"text", LEAF_CONTENT, SUBJECT_TEXT, make_content},
    {"target", LEAF_CONTENT, SUBJECT_LINK_TARGET, make_content},
    {"broken", LEAF_CONTENT, SUBJECT_BROKEN_LINK, make_content},
    {"newer", LEAF_CONTENT, SUBJECT_NEWER, make_content},
};

// By STEP_* - STEP_TRUE.
static const char *const operators[] = {"true", "false", "not", "and", "or"};

static const struct LeafForm *form_of(const PlanLeaf *leaf) {
    LeafKind kind = leaf->kind == LEAF_TEXT ? LEAF_NAME_DFA : (LeafKind)leaf->kind;
    kind = kind == LEAF_PATH_TEXT ? LEAF_PATH_DFA : kind;
    for (const struct LeafForm *form = forms; form < forms + COUNT_OF(forms); form++)
        if (form->kind == kind && (kind != LEAF_CONTENT || form->subject == leaf->subject))
            return form;
    return NULL;
}

static Text source_of(const Plan *plan, const PlanLeaf *leaf) {
    return (Text){plan_at(plan, leaf->text), leaf->text.size};
}

// A glob on names is an OR of one leaf for keys and one for stored names. The first is enough to make both again.
static bool repeats_glob(const Plan *plan, const PlanLeaf *leaf) {
    if (leaf->kind != LEAF_NAME_DFA || !(leaf->flags & LEAF_IS_GLOB) || leaf->subject == SUBJECT_KEY)
        return false;
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++) {
        const PlanLeaf *other = plan_leaf(plan, i);
        if (other->kind == leaf->kind && other->term == leaf->term && other->flags == leaf->flags &&
            other->subject == SUBJECT_KEY && text_equal(source_of(plan, other), source_of(plan, leaf)))
            return true;
    }
    return false;
}

static void append_trie(Buffer *out, const PathTrie *trie) {
    wire_put_number(out, trie->node_count);
    for (uint32_t node = 0; node < trie->node_count; node++) {
        wire_put_number(out, path_trie_nodes(trie)[node].parent);
        wire_put_text(out, path_trie_name(trie, node));
        wire_put_number(out, path_trie_nodes(trie)[node].is_listed);
    }
}

static Status append_leaf(Buffer *out, const Plan *plan, const PlanLeaf *leaf, Error *error) {
    if (leaf->flags & LEAF_IS_IMPLIED || repeats_glob(plan, leaf)) {
        wire_put_string(out, leaf->flags & LEAF_IS_IMPLIED ? "true" : "false");
        return STATUS_OK;
    }
    const struct LeafForm *form = form_of(leaf);
    if (!form)
        return error_set(error, STATUS_BAD_INPUT,
                         "samefile: names a file of this machine, so it does not work with --host");
    wire_put_string(out, form->name);
    wire_put_number(out, leaf->flags & SOURCE_FLAGS);
    wire_put_text(out, source_of(plan, leaf));
    wire_put_string(out, column_table[leaf->column].name);
    wire_put_number(out, leaf->low);
    wire_put_number(out, leaf->high);
    if (leaf->kind == LEAF_LISTED)
        append_trie(out, plan_at(plan, leaf->automaton));
    return STATUS_OK;
}

static void append_best_order(Buffer *out, const BestOrder *order) {
    wire_put_number(out, order->latest);
    wire_put_number(out, order->by_recency);
    wire_put_number(out, order->word_count);
    for (const BestWord *word = order->words; word < order->words + order->word_count; word++) {
        wire_put_text(out, (Text){word->key, word->size});
        wire_put_number(out, word->is_loose);
        wire_put_number(out, word->has_dot);
    }
    Text paths[BEST_MAX_VISITS] = {0};
    for (const BestVisit *visit = best_visits(order); visit < best_visits(order) + order->visit_count; visit++)
        paths[visit->rank] = best_visit_path(order, visit);
    wire_put_number(out, order->visit_count);
    for (uint32_t rank = 0; rank < order->visit_count; rank++)
        wire_put_text(out, paths[rank]);
}

Status outline_append(Buffer *out, const Plan *plan, Error *error) {
    Buffer order = {0};
    for (uint32_t i = 0; i < plan->order.count; i++) {
        SortKey key = plan->order.keys[i];
        buffer_printf(&order, "%s%s%s", i ? "," : "", key.descending ? "-" : "", query_sort_name(key.field));
    }
    wire_put_text(out, buffer_text(&order));
    out->failed |= order.failed;
    buffer_free(&order);
    wire_put_text(out, plan->rank_leaf == NO_ID ? text_of("") : source_of(plan, plan_leaf(plan, plan->rank_leaf)));
    if (plan_best_order(plan))
        append_best_order(out, plan_best_order(plan));
    for (uint32_t i = 0; i < plan_step_count(plan); i++) {
        uint16_t step = plan_steps(plan)[i];
        if (step >= STEP_TRUE)
            wire_put_string(out, operators[step - STEP_TRUE]);
        else
            TRY(append_leaf(out, plan, plan_leaf(plan, step), error));
    }
    return buffer_status(out, error);
}

static Status read_leaf(OutlineReading *reading, WireReader *reader, const char *name, DraftNode *node) {
    const struct LeafForm *form = forms;
    while (form < forms + COUNT_OF(forms) && strcmp(form->name, name) != 0)
        form++;
    if (form == forms + COUNT_OF(forms))
        return error_set(reading->error, STATUS_BAD_INPUT, "this release has no term of the kind %s",
                         quoted(name).text);
    DraftLeaf leaf = {form->kind, form->subject, .flags = wire_count(reader, UINT8_MAX) & SOURCE_FLAGS};
    leaf.text = form->kind == LEAF_EXTENSION ? wire_text(reader) : text_of(wire_string(reader));
    leaf.column = column_named(wire_string(reader));
    leaf.low = wire_number(reader);
    leaf.high = wire_number(reader);
    if (reader->failed)
        return malformed(reading->error);
    reading->draft.term++;
    TRY(cancel_status(reading->options->cancel, reading->error));
    TRY(form->make(reading, leaf, node));
    if (reading->draft.leaf_bytes > reading->options->most_bytes || reading->draft.leaf_count > 2 * PLAN_MAX_LEAVES)
        return too_large(reading->error);
    return STATUS_OK;
}

static Status read_program(OutlineReading *reading, WireReader *reader, DraftNode *root) {
    Draft *draft = &reading->draft;
    DraftNode stack[PLAN_MAX_STACK] = {0};
    size_t depth = 0;
    for (size_t steps = 0; reader->rest.size; steps++) {
        const char *name = wire_string(reader);
        unsigned step = STEP_TRUE;
        while (step <= STEP_OR && strcmp(operators[step - STEP_TRUE], name) != 0)
            step++;
        size_t operands = step == STEP_AND || step == STEP_OR ? 2 : step == STEP_NOT;
        if (reader->failed || steps == MOST_STEPS || depth < operands || depth - operands == PLAN_MAX_STACK)
            return malformed(reading->error);
        depth -= operands;
        DraftNode *node = &stack[depth++];
        if (step == STEP_TRUE || step == STEP_FALSE)
            *node = step == STEP_TRUE ? NODE_TRUE : NODE_FALSE;
        else if (step == STEP_NOT)
            *node = draft_not(draft, node[0]);
        else if (operands)
            *node = (step == STEP_AND ? draft_and : draft_or)(draft, node[0], node[1]);
        else
            TRY(read_leaf(reading, reader, name, node));
    }
    *root = stack[0];
    return depth == 1 ? STATUS_OK : malformed(reading->error);
}

static Status read_best_order(OutlineReading *reading, WireReader *reader) {
    BestOrder order = {(int64_t)wire_count(reader, INT64_MAX)};
    order.by_recency = (uint32_t)wire_count(reader, 1);
    order.word_count = (uint32_t)wire_count(reader, BEST_MAX_WORDS);
    for (BestWord *word = order.words; word < order.words + order.word_count; word++) {
        Text key = text_of(wire_string(reader));
        word->size = (uint8_t)min_u64(key.size, BEST_WORD_SIZE);
        memcpy(word->key, key.data, word->size);
        word->is_loose = (uint8_t)wire_count(reader, 1);
        word->has_dot = (uint8_t)wire_count(reader, 1);
    }
    Visits visits = {.count = wire_count(reader, VISITS_MOST)};
    for (size_t i = 0; i < visits.count; i++)
        visits.files[i].path = (char *)wire_string(reader);
    if (reader->failed)
        return malformed(reading->error);
    best_draft_finish(&reading->best, &order, &visits);
    reading->draft.best = buffer_text(&reading->best);
    return buffer_status(&reading->best, reading->error);
}

static Status read_outline(OutlineReading *reading, WireReader *reader, Plan **plan) {
    const char *keys = wire_string(reader);
    Text ranked = text_of(wire_string(reader));
    SortOrder order;
    DraftNode root = NODE_FALSE;
    if (reader->failed)
        return malformed(reading->error);
    TRY(query_parse_order(keys, &order, reading->error));
    if (order_has(&order, SORT_BEST))
        TRY(read_best_order(reading, reader));
    if (ranked.size) // a draft ranks by its first fuzzy leaf
        TRY(make_fuzzy(reading, (DraftLeaf){.text = ranked}, &root));
    TRY(read_program(reading, reader, &root));
    TRY(draft_finish(&reading->draft, root, &order, plan, reading->error));
    return plan_validate(*plan, (*plan)->size, reading->error);
}

Status outline_compile(WireReader *reader, const OutlineOptions *options, Plan **plan, Error *error) {
    OutlineReading reading = {options, reader, .error = error};
    *plan = NULL;
    Status status = read_outline(&reading, reader, plan);
    draft_free(&reading.draft);
    buffer_free(&reading.text);
    buffer_free(&reading.best);
    if (status != STATUS_OK) {
        free(*plan);
        *plan = NULL;
    }
    return status;
}
