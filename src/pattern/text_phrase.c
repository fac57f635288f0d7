// A phrase is matched against the folded text, but the automaton reads the text as it is stored. Its main states count
// the folded bytes matched so far, as in Knuth, Morris and Pratt's search, and each character moves it by its whole
// key.
//
// The characters beyond ASCII that can matter are put in a trie of their bytes. Each main state gets a copy of the
// trie's inner nodes, in which equal ones are merged. Any other character leads to the start, which also passes over
// the rest of its bytes.
#include <assert.h>
#include <stdlib.h>

#include "base/text.h"
#include "index-format/text/fold.h"
#include "pattern/dfa_table.h"
#include "pattern/text_automaton.h"

enum { FAN_OUT = 64, FIRST_TAIL = 0x80, FIRST_LEAD = 0xc0, START = DFA_SETTLED_STATES };

// The classes of bytes that every phrase has. Those of its ASCII characters and of lead bytes follow.
enum { CLASS_OTHER, CLASS_NUL, CLASS_FIRST_TAIL, CLASS_FIRST_OWN = CLASS_FIRST_TAIL + FAN_OUT };

// By the low six bits of the next byte: 0 for nothing, a later node, or the complement of a key's index.
typedef struct {
    int16_t children[FAN_OUT];
} TrieNode;

typedef struct {
    Text phrase;
    bool has_case;
    uint16_t borders[PHRASE_MAX_SIZE + 1]; // of each prefix: the longest shorter one that also ends it
    TrieNode *nodes;                       // the first is by lead byte
    size_t node_count;
    size_t node_capacity;
    Text *keys; // distinct
    size_t key_count;
    size_t key_capacity;
    DfaTable table;
    bool failed;
} PhraseBuilder;

static void find_borders(PhraseBuilder *builder) {
    const char *phrase = builder->phrase.data;
    for (size_t size = 2, border = 0; size <= builder->phrase.size; size++) {
        while (border && phrase[border] != phrase[size - 1])
            border = builder->borders[border];
        border += phrase[border] == phrase[size - 1];
        builder->borders[size] = (uint16_t)border;
    }
}

// The state after a key, where `matched` bytes were matched before it.
static uint16_t follow_key(const PhraseBuilder *builder, size_t matched, Text key) {
    const char *phrase = builder->phrase.data;
    for (size_t i = 0; i < key.size; i++) {
        if (key.data[i] == ' ' && matched && phrase[matched - 1] == ' ')
            continue;
        while (matched && phrase[matched] != key.data[i])
            matched = builder->borders[matched];
        matched += phrase[matched] == key.data[i];
        if (matched == builder->phrase.size)
            return DFA_YES;
    }
    return (uint16_t)(START + matched);
}

static int16_t add_node(PhraseBuilder *builder) {
    builder->failed |= !ARRAY_RESERVE(builder->nodes, builder->node_capacity, builder->node_count + 1);
    if (builder->failed)
        return 0;
    builder->nodes[builder->node_count] = (TrieNode){{0}};
    return (int16_t)builder->node_count++;
}

static void add_character(PhraseBuilder *builder, Text bytes, Text key) {
    size_t index = 0;
    while (index < builder->key_count && !text_equal(builder->keys[index], key))
        index++;
    builder->failed |= !ARRAY_RESERVE(builder->keys, builder->key_capacity, index + 1);
    if (builder->failed)
        return;
    builder->keys[index] = key;
    builder->key_count += index == builder->key_count;
    int16_t node = 0;
    for (size_t i = 0; i + 1 < bytes.size; i++) {
        size_t branch = (uint8_t)bytes.data[i] % FAN_OUT;
        int16_t child = builder->nodes[node].children[branch];
        if (!child)
            child = add_node(builder);
        node = builder->nodes[node].children[branch] = child;
    }
    builder->nodes[node].children[(uint8_t)bytes.data[bytes.size - 1] % FAN_OUT] = (int16_t)~index;
}

// Whether a key leads anywhere but to the start. `in_phrase` says which bytes the phrase has.
static bool key_matters(const PhraseBuilder *builder, const bool *in_phrase, Text key) {
    for (size_t at = 0; at < key.size;) {
        size_t start = at;
        utf8_next(key.data, key.size, &at);
        if (in_phrase[(uint8_t)key.data[start]] &&
            memmem(builder->phrase.data, builder->phrase.size, key.data + start, at - start))
            return true;
    }
    return !key.size;
}

static void build_trie(PhraseBuilder *builder) {
    Text phrase = builder->phrase;
    bool in_phrase[256] = {0};
    add_node(builder);
    for (size_t at = 0; at < phrase.size;) {
        size_t start = at;
        uint32_t character = utf8_next(phrase.data, phrase.size, &at);
        Text bytes = {phrase.data + start, at - start};
        in_phrase[(uint8_t)bytes.data[0]] = true;
        if (bytes.size > 1 && (builder->has_case || !fold_find(character)))
            add_character(builder, bytes, bytes);
    }
    Buffer bytes = {0};
    for (size_t i = 0; !builder->has_case && i < fold_table_count; i++) {
        Text key = {fold_table[i].key, fold_table[i].size};
        if (!key_matters(builder, in_phrase, key))
            continue;
        bytes.size = 0;
        text_append_character(&bytes, fold_table[i].character);
        builder->failed |= bytes.failed;
        add_character(builder, buffer_text(&bytes), key);
    }
    buffer_free(&bytes);
}

static uint8_t fold_ascii(const PhraseBuilder *builder, uint8_t byte) {
    if (fold_is_space(byte))
        return ' ';
    return builder->has_case ? byte : ascii_fold(byte);
}

static void find_classes(PhraseBuilder *builder) {
    DfaTable *table = &builder->table;
    table->classes = CLASS_FIRST_OWN;
    for (size_t i = 0; i < builder->phrase.size; i++) {
        uint8_t byte = (uint8_t)builder->phrase.data[i];
        if (byte < FIRST_TAIL && !table->class_of[byte])
            table->class_of[byte] = (uint8_t)table->classes++;
    }
    for (uint8_t byte = 1; byte < (uint8_t)FIRST_TAIL; byte++)
        table->class_of[byte] = table->class_of[fold_ascii(builder, byte)];
    table->class_of[0] = CLASS_NUL;
    for (size_t branch = 0; branch < FAN_OUT; branch++) {
        table->class_of[FIRST_TAIL + branch] = (uint8_t)(CLASS_FIRST_TAIL + branch);
        if (builder->nodes[0].children[branch])
            table->class_of[FIRST_LEAD + branch] = (uint8_t)table->classes++;
    }
    assert(table->classes <= 256);
}

// A new state that leads to the start.
static uint16_t add_state(PhraseBuilder *builder) {
    DfaTable *table = &builder->table;
    builder->failed |= table->states == UINT16_MAX || !dfa_table_add_state(table, DFA_NO);
    if (builder->failed)
        return START;
    uint16_t state = (uint16_t)(table->states - 1);
    dfa_table_fill_row(table, state, START);
    dfa_table_row(table, state)[CLASS_NUL] = state;
    return state;
}

// The state of an inner node: the start, one of those from `first` on, or a new one. `targets` has the state for each
// child value.
static uint16_t find_inner_state(PhraseBuilder *builder, const TrieNode *node, const uint16_t *targets,
                                 uint32_t first) {
    uint16_t tails[FAN_OUT];
    bool leads_on = false;
    for (size_t branch = 0; branch < FAN_OUT; branch++) {
        tails[branch] = targets[node->children[branch]];
        leads_on |= tails[branch] != START;
    }
    if (!leads_on)
        return START;
    for (uint32_t state = first; state < builder->table.states; state++)
        if (memcmp(dfa_table_row(&builder->table, state) + CLASS_FIRST_TAIL, tails, sizeof tails) == 0)
            return (uint16_t)state;
    uint16_t state = add_state(builder);
    memcpy(dfa_table_row(&builder->table, state) + CLASS_FIRST_TAIL, tails, sizeof tails);
    return state;
}

static void fill_main_state(PhraseBuilder *builder, size_t matched, uint16_t *targets) {
    DfaTable *table = &builder->table;
    uint32_t first = table->states;
    targets[0] = START;
    for (size_t key = 0; key < builder->key_count; key++)
        targets[-1 - (ptrdiff_t)key] = follow_key(builder, matched, builder->keys[key]);
    for (size_t node = builder->node_count - 1; node > 0; node--)
        targets[node] = find_inner_state(builder, &builder->nodes[node], targets, first);
    uint16_t *row = dfa_table_row(table, (uint32_t)(START + matched));
    for (uint8_t byte = 1; byte < (uint8_t)FIRST_TAIL; byte++)
        if (table->class_of[byte] && fold_ascii(builder, byte) == byte)
            row[table->class_of[byte]] = follow_key(builder, matched, (Text){(const char *)&byte, 1});
    for (size_t branch = 0; branch < FAN_OUT; branch++)
        row[table->class_of[FIRST_LEAD + branch]] = targets[builder->nodes[0].children[branch]];
}

static void build_table(PhraseBuilder *builder) {
    find_classes(builder);
    builder->table.start = START;
    for (size_t matched = 0; matched < builder->phrase.size; matched++)
        add_state(builder);
    uint16_t *targets = calloc(builder->key_count + builder->node_count, sizeof *targets);
    builder->failed |= !targets;
    for (size_t matched = 0; !builder->failed && matched < builder->phrase.size; matched++)
        if (((uint8_t)builder->phrase.data[matched] & 0xc0) != FIRST_TAIL)
            fill_main_state(builder, matched, targets + builder->key_count);
    free(targets);
}

void text_automaton_of_phrase(Buffer *out, Text folded, bool has_case) {
    assert(folded.size && folded.size <= PHRASE_MAX_SIZE);
    PhraseBuilder builder = {.phrase = folded, .has_case = has_case};
    find_borders(&builder);
    build_trie(&builder);
    if (!builder.failed)
        build_table(&builder);
    if (builder.failed)
        out->failed = true;
    else
        dfa_table_write(&builder.table, out);
    dfa_table_free(&builder.table);
    free(builder.nodes);
    free(builder.keys);
}
