#include "query/leaves.h"

#include "base/text.h"
#include "pattern/dfa_table.h"
#include "pattern/fuzzy.h"
#include "pattern/glob.h"
#include "pattern/regex.h"
#include "pattern/required.h"

// Each costs a pass of its own over the names.
enum { MOST_IMPLIED_TEXTS = 3 };

// Adds the leaf with its automaton and literals, and frees those.
static DraftNode add_leaf(Draft *draft, DraftLeaf leaf, Buffer *automaton, Buffer *required) {
    DraftNode node = NODE_FALSE;
    draft->failed |= automaton->failed || required->failed;
    if (!draft->failed) {
        const Dfa *dfa = leaf.kind == LEAF_FUZZY ? NULL : (const void *)automaton->data;
        leaf.automaton = buffer_text(automaton);
        leaf.required = buffer_text(required);
        leaf.unsettled = dfa && dfa_is_unsettled(dfa);
        if (dfa && dfa->start == DFA_YES && leaf.subject != SUBJECT_NON_ASCII)
            node = NODE_TRUE;
        else if (!dfa || dfa->start != DFA_NO)
            node = draft_leaf(draft, &leaf);
    }
    buffer_free(automaton);
    buffer_free(required);
    return node;
}

DraftNode leaves_literal(Draft *draft, Text text, bool on_path, unsigned flags) {
    LiteralPlace place = flags & LEAF_IS_WHOLE ? LITERAL_WHOLE : LITERAL_ANYWHERE;
    place = flags & LEAF_IS_ENDING ? LITERAL_ENDING : place;
    if (!text.size && place == LITERAL_ANYWHERE)
        return NODE_TRUE;
    bool on_key = !(flags & (LEAF_HAS_CASE | LEAF_LIKE_LOCATE));
    DraftLeaf leaf = {.subject = on_key ? SUBJECT_KEY : SUBJECT_STORED, .flags = flags, .text = text};
    if (on_path)
        leaf.kind = place == LITERAL_ANYWHERE ? LEAF_PATH_TEXT : LEAF_PATH_DFA;
    else
        leaf.kind = place == LITERAL_ANYWHERE && on_key ? LEAF_TEXT : LEAF_NAME_DFA;
    Buffer automaton = {0};
    Buffer required = {0};
    if (leaf.kind != LEAF_TEXT)
        automaton_of_literal(&automaton, text, place, !(flags & LEAF_HAS_CASE));
    if (leaf.kind == LEAF_NAME_DFA)
        required_of_literal(&required, text, place, on_key);
    DraftNode implied = NODE_TRUE;
    if (leaf.kind == LEAF_PATH_DFA)
        implied = leaves_literal(draft, text, true, (flags & LEAF_HAS_CASE) | LEAF_IS_IMPLIED);
    return draft_and(draft, implied, add_leaf(draft, leaf, &automaton, &required));
}

static DraftNode add_pattern_leaf(Draft *draft, DraftLeaf leaf, const ParsedPattern *parsed) {
    Buffer automaton = {0};
    Buffer required = {0};
    automaton_of_pattern(&automaton, parsed, leaf.flags & LEAF_IS_IMPLIED);
    if (leaf.kind == LEAF_NAME_DFA)
        required_of_pattern(&required, parsed, leaf.subject == SUBJECT_KEY);
    return add_leaf(draft, leaf, &automaton, &required);
}

// A test of the name that every match of a path leaf passes. Names are far fewer than paths, and have signatures.
static DraftNode add_implied_name(Draft *draft, Heap *heap, DraftLeaf leaf, ParsedPattern parsed) {
    for (size_t i = 0; i < parsed.count; i++)
        if (!(parsed.trees[i] = pattern_implied_name(heap, parsed.trees[i])) || heap->failed)
            return NODE_TRUE;
    leaf.kind = LEAF_NAME_DFA;
    leaf.flags |= LEAF_IS_IMPLIED;
    return add_pattern_leaf(draft, leaf, &parsed);
}

static Text literal_text(const RequiredLiteral *literal) {
    size_t at_start = !literal->bytes[0];
    return (Text){literal->bytes + at_start, strnlen(literal->bytes + at_start, literal->size - at_start)};
}

// Beside a test of the name, a text pays only if it has a signature and says something of the folders.
static bool narrows_paths(const RequiredLiteral *literal, bool name_is_tested) {
    Text text = literal_text(literal);
    bool at_end = !literal->bytes[literal->size - 1];
    return name_is_tested ? text.size >= 3 && !at_end && memchr(text.data, '/', text.size) : text.size >= 2;
}

// The rarest texts, one of which every match of a path leaf holds. They are found through the signatures, and the
// automaton then reads only what they leave.
static DraftNode add_implied_text(Draft *draft, const ParsedPattern *parsed, bool on_key, bool name_is_tested) {
    Buffer required = {0};
    required_of_pattern(&required, parsed, on_key);
    draft->failed |= required.failed;
    const RequiredLiteral *literals = (const void *)required.data;
    size_t count = required.failed ? 0 : required.size / sizeof *literals;
    DraftNode node = NODE_TRUE;
    for (size_t first = 0, end = 0; first < count && node == NODE_TRUE; first = end) {
        bool narrows = true;
        for (; end < count && literals[end].clause == literals[first].clause; end++)
            narrows &= narrows_paths(&literals[end], name_is_tested);
        if (!narrows || end - first > MOST_IMPLIED_TEXTS)
            continue;
        node = NODE_FALSE;
        for (size_t i = first; i < end; i++)
            node = draft_or(draft, node, leaves_literal(draft, literal_text(&literals[i]), true, LEAF_IS_IMPLIED));
    }
    buffer_free(&required);
    return node;
}

static DraftNode add_pattern(Draft *draft, Heap *heap, DraftLeaf leaf, ParsedPattern parsed) {
    draft->failed |= heap->failed;
    if (draft->failed)
        return NODE_FALSE;
    DraftNode node = add_pattern_leaf(draft, leaf, &parsed);
    if (leaf.kind != LEAF_PATH_DFA || node == NODE_TRUE)
        return node;
    DraftNode name = add_implied_name(draft, heap, leaf, parsed);
    DraftNode text = add_implied_text(draft, &parsed, leaf.subject == SUBJECT_KEY, name != NODE_TRUE);
    return draft_and(draft, draft_and(draft, name, text), node);
}

unsigned leaves_glob_options(bool on_path, LeafSubject subject, unsigned flags) {
    unsigned options = flags & LEAF_HAS_CASE ? 0 : GLOB_FOLDS_ASCII;
    if (flags & LEAF_LIKE_LOCATE)
        return options ? options | GLOB_FOLDS_ALL : 0;
    options |= subject == SUBJECT_KEY ? GLOB_ON_KEY : 0;
    options |= flags & LEAF_STAR_CROSSES ? GLOB_STAR_CROSSES : 0;
    return on_path ? options | GLOB_ON_PATH : options;
}

// Keying leaves ASCII where it is, so a stored name fits no glob of ASCII and stars that its key does not.
static bool stored_name_adds_matches(Glob stored) {
    for (size_t i = 0; i < stored.count; i++)
        if (stored.items[i].kind == ITEM_ONE && stored.items[i].set.count)
            return true;
    return false;
}

// Whether the stored glob takes no ASCII name that the keyed one does not. Only keying a negated class takes any away.
static bool keyed_takes_ascii(Text glob) {
    return !memmem(glob.data, glob.size, "[!", 2) && !memmem(glob.data, glob.size, "[^", 2);
}

// A glob that is ASCII is its own key, so one automaton reads both the key and the stored name.
static DraftNode add_ascii_glob(Draft *draft, DraftLeaf leaf, const ParsedPattern *parsed) {
    Buffer automata[2] = {0};
    Buffer required[2] = {0};
    automaton_of_pattern(&automata[0], parsed, false);
    buffer_append_text(&automata[1], buffer_text(&automata[0]));
    for (size_t i = 0; i < 2; i++)
        required_of_pattern(&required[i], parsed, false);
    DraftNode keyed = add_leaf(draft, leaf, &automata[0], &required[0]);
    leaf.subject = SUBJECT_NON_ASCII;
    return draft_or(draft, keyed, add_leaf(draft, leaf, &automata[1], &required[1]));
}

static Status add_glob(Draft *draft, Heap *heap, DraftLeaf leaf, DraftNode *node, Text *fault, Error *error) {
    bool on_path = leaf.kind == LEAF_PATH_DFA;
    bool on_name_key = !on_path && leaf.subject == SUBJECT_KEY;
    Glob glob = {0};
    TRY(glob_parse(heap, leaf.text, leaves_glob_options(on_path, leaf.subject, leaf.flags), &glob, fault, error));
    ParsedPattern parsed = glob_to_pattern(heap, glob);
    if (heap->failed)
        return error_no_memory(error);
    bool is_ascii = text_is_ascii(leaf.text);
    if (on_name_key && is_ascii && stored_name_adds_matches(glob)) {
        *node = add_ascii_glob(draft, leaf, &parsed);
        return STATUS_OK;
    }
    *node = add_pattern(draft, heap, leaf, parsed);
    if (!on_name_key || is_ascii)
        return STATUS_OK;
    leaf.subject = keyed_takes_ascii(leaf.text) ? SUBJECT_NON_ASCII : SUBJECT_STORED;
    TRY(glob_parse(heap, leaf.text, leaves_glob_options(on_path, leaf.subject, leaf.flags), &glob, fault, error));
    *node = draft_or(draft, *node, add_pattern(draft, heap, leaf, glob_to_pattern(heap, glob)));
    return STATUS_OK;
}

Status leaves_glob(Draft *draft, Text glob, bool on_path, unsigned flags, DraftNode *node, Text *fault, Error *error) {
    LeafSubject subject = flags & (LEAF_HAS_CASE | LEAF_LIKE_LOCATE) ? SUBJECT_STORED : SUBJECT_KEY;
    DraftLeaf leaf = {on_path ? LEAF_PATH_DFA : LEAF_NAME_DFA, subject, .flags = flags | LEAF_IS_GLOB, .text = glob};
    Heap heap = {0};
    Status status = add_glob(draft, &heap, leaf, node, fault, error);
    arena_free(&heap.arena);
    return status;
}

// Narrows `*node` by what one part of a regex says of a subject's start.
static Status add_regex_part(Draft *draft, Heap *heap, DraftLeaf leaf, Buffer *part, bool negated, DraftNode *node,
                             Error *error) {
    ParsedPattern parsed = {0};
    leaf.text = (Text){part->failed ? NULL : arena_copy(&draft->arena, buffer_text(part)), part->size};
    buffer_free(part);
    if (!leaf.text.data)
        return error_no_memory(error);
    TRY(regex_to_pattern(heap, leaf.text, leaf.flags & LEAF_HAS_CASE, &parsed, &(size_t){0}, error));
    DraftNode own = add_pattern(draft, heap, leaf, parsed);
    *node = draft_and(draft, *node, negated ? draft_not(draft, own) : own);
    return STATUS_OK;
}

// No automaton follows a look-ahead, but ^(?=A)(?!B)C means ^A and not ^B and ^C.
static Status add_regex(Draft *draft, Heap *heap, DraftLeaf leaf, ParsedPattern parsed, DraftNode *node, Error *error) {
    enum { MOST_LOOK_AHEADS = 8, OPENER_SIZE = 3 };
    const char *text = leaf.text.data;
    size_t ends[MOST_LOOK_AHEADS];
    size_t count = parsed.may_differ ? 0 : regex_find_look_aheads(heap, leaf.text, ends, COUNT_OF(ends));
    *node = count ? NODE_TRUE : add_pattern(draft, heap, leaf, parsed);
    for (size_t i = 0; count && i <= count; i++) {
        Buffer part = {0};
        size_t start = i ? ends[i - 1] : 1;
        if (i < count)
            buffer_printf(&part, "^(?:%.*s", (int)(ends[i] - start - OPENER_SIZE), text + start + OPENER_SIZE);
        else
            buffer_printf(&part, "^%.*s", (int)(leaf.text.size - start), text + start);
        TRY(add_regex_part(draft, heap, leaf, &part, i < count && text[start + OPENER_SIZE - 1] == '!', node, error));
    }
    return STATUS_OK;
}

Status leaves_regex(Draft *draft, Text regex, bool on_path, unsigned flags, DraftNode *node, Text *fault,
                    Error *error) {
    DraftLeaf leaf = {on_path ? LEAF_PATH_DFA : LEAF_NAME_DFA, SUBJECT_STORED, .flags = flags | LEAF_IS_REGEX,
                      .text = regex};
    Heap heap = {0};
    ParsedPattern parsed = {0};
    size_t error_at = 0;
    Status status = regex_to_pattern(&heap, regex, flags & LEAF_HAS_CASE, &parsed, &error_at, error);
    if (status == STATUS_OK)
        status = add_regex(draft, &heap, leaf, parsed, node, error);
    *fault = (Text){regex.data + error_at, error_at < regex.size};
    arena_free(&heap.arena);
    return status;
}

static void add_fuzzy_character(FuzzyWord *word, uint32_t character) {
    uint64_t bit = UINT64_C(1) << word->length++;
    if (character < FIRST_NON_ASCII) {
        word->ascii[character] |= bit;
        return;
    }
    uint32_t index = 0;
    while (index < word->other_count && word->others[index] != character)
        index++;
    word->other_count += index == word->other_count;
    word->others[index] = character;
    word->other_masks[index] |= bit;
}

DraftNode leaves_fuzzy(Draft *draft, Text key) {
    enum { ONE_EDIT_FROM = 4, TWO_EDITS_FROM = 8 };
    FuzzyWord word = {0};
    for (size_t at = 0; at < key.size;)
        add_fuzzy_character(&word, utf8_next(key.data, key.size, &at));
    memcpy(&word.ascii['A'], &word.ascii['a'], 26 * sizeof *word.ascii);
    word.limit = (uint32_t)(word.length >= ONE_EDIT_FROM) + (word.length >= TWO_EDITS_FROM);
    Buffer automaton = {0};
    Buffer required = {0};
    buffer_append(&automaton, &word, sizeof word);
    required_of_fuzzy(&required, key, word.limit);
    return add_leaf(draft, (DraftLeaf){LEAF_FUZZY, .text = key}, &automaton, &required);
}
