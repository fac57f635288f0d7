// A compiled query: leaves, a postfix program over them, and an order. It is one block of plain data with no pointers,
// tied to no snapshot, so it can be copied to the GPU or sent to the server. Both engines compile this header.
#pragma once

#include "index-format/layout.h"
#include "pattern/required_literal.h"

// A part of the plan's block: aligned to 8 bytes, and followed by a NUL that `size` does not count.
typedef struct {
    uint32_t offset;
    uint32_t size;
} PlanSpan;

typedef enum {
    // Name leaves, decided once for each name.
    LEAF_TEXT,      // the key contains the bytes of `text`, which is a key, and not empty
    LEAF_NAME_DFA,  // the Dfa in `automaton` accepts the name's `subject`
    LEAF_FUZZY,     // the key is within the limit of the FuzzyWord in `automaton`
    LEAF_EXTENSION, // the name's extension is one of the NUL-terminated keys in `text`, whatever the entry's type
    // Path leaves, on the path as path.h defines it, with slashes.
    LEAF_PATH_TEXT, // the path's `subject` contains `text`; `automaton` says the same, and never DFA_MAYBE
    LEAF_PATH_DFA,  // the Dfa in `automaton` accepts the path's `subject`
    // Column leaves. An unknown value satisfies none.
    LEAF_RANGE,        // low <= value <= high. With a `text`, that is the name of the one user or group
    LEAF_BITS_EQUAL,   // (value & high) == low
    LEAF_BITS_UNEQUAL, // (value & high) != low
    // A text: term as engines see it, with the fields of a LEAF_CONTENT with SUBJECT_TEXT. It matches an entry whose
    // stored text does. If `high` is 1, it also matches the files whose text is not stored.
    LEAF_STORED_TEXT,
    LEAF_LISTED, // the PathTrie in `automaton` covers the path; `text` names the list's file
    // Leaves that become a range of ids in each snapshot.
    LEAF_BENEATH, // beneath the folder whose path is `text`
    LEAF_CHILD,   // directly in it
    LEAF_OFFLINE, // the snapshot's drive is absent
    // Settled by reading files. No engine sees one: see plan_without_content().
    LEAF_CONTENT, // `text`, as LEAF_IS_REGEX and LEAF_HAS_CASE say
    LEAF_KIND_COUNT,
} LeafKind;

typedef enum {
    SUBJECT_KEY,       // the automaton takes A-Z as a-z, so an ASCII name can be read as it is stored
    SUBJECT_STORED,    // the stored bytes
    SUBJECT_NON_ASCII, // names only: the stored bytes, and no ASCII name matches
    // For LEAF_CONTENT, which otherwise reads a file's bytes.
    SUBJECT_LINK_TARGET, // what a symbolic link holds, matched as a path is; a literal is a key unless it has a case
    SUBJECT_BROKEN_LINK, // whether a symbolic link leads nowhere
    SUBJECT_TEXT,        // a file's text; `automaton` is one of pattern/text_automaton.h, and `low` is its entry state
    // These two hold only for an entry that has the value `low` in `column`.
    SUBJECT_SAME_FILE, // whether it is the inode `low` of the device `high`
    SUBJECT_NEWER,     // whether it was modified after second `low` and nanosecond `high`
} LeafSubject;

// An id that no entry has.
#define PLAN_NO_OWNER INT64_MAX

// How `text` reads. For a leaf with a Dfa it is the source: a regex, a glob with backslash escapes, or else a literal.
enum {
    LEAF_IS_REGEX = 1 << 0,
    LEAF_HAS_CASE = 1 << 1,
    LEAF_IS_GLOB = 1 << 2,
    LEAF_STAR_CROSSES = 1 << 3, // a path glob whose * crosses slashes
    LEAF_LIKE_LOCATE = 1 << 4,  // a glob in which a slash is like any character, and all letters have a case
    LEAF_IS_IMPLIED = 1 << 5,   // a cheap test that all matches of its term's LEAF_PATH_DFA pass
    LEAF_IS_WHOLE = 1 << 6,     // a literal that is the whole subject
    LEAF_IS_ENDING = 1 << 7,    // a literal that ends the subject, and does not start it
};

typedef struct {
    uint8_t kind;    // LeafKind
    uint8_t subject; // LeafSubject
    uint8_t column;  // Column, one of the entries'
    uint8_t flags;
    uint32_t term; // which term of the query made it, counted from 0
    PlanSpan text;
    PlanSpan automaton;
    PlanSpan required; // name leaves: RequiredLiteral[], in the order of their clauses; may be empty
    PlanSpan pattern;  // what an exact matcher needs for DFA_MAYBE; empty if the automaton never says so
    int64_t low;
    int64_t high;
} PlanLeaf;

// A step of the program is a leaf's index, which pushes its value, or one of these. AND and OR take two values.
enum { STEP_TRUE = 0xfffb, STEP_FALSE, STEP_NOT, STEP_AND, STEP_OR };

enum { PLAN_MAX_LEAVES = 4096, PLAN_MAX_STACK = 128, PLAN_MAX_SORT_KEYS = 8 };

typedef enum {
    SORT_PATH,
    SORT_NAME,
    SORT_EXTENSION,
    SORT_COLUMNS, // plus a Column with COLUMN_IS_SORTABLE; those that code refers to have names
    SORT_SIZE = SORT_COLUMNS + COLUMN_SIZE,
    SORT_ALLOCATED = SORT_COLUMNS + COLUMN_ALLOCATED,
    SORT_MODIFIED = SORT_COLUMNS + COLUMN_MODIFIED,
    SORT_CHANGED = SORT_COLUMNS + COLUMN_CHANGED,
    SORT_CREATED = SORT_COLUMNS + COLUMN_CREATED,
    SORT_ACCESSED = SORT_COLUMNS + COLUMN_ACCESSED,
    SORT_ENTRIES = SORT_COLUMNS + COLUMN_ENTRIES,
    SORT_RANK = SORT_COLUMNS + COLUMN_COUNT,
    SORT_BEST,
    SORT_FIELD_COUNT,
} SortField;

SHARED_INLINE bool field_is_column(SortField field) {
    return field >= SORT_COLUMNS && field < SORT_RANK;
}

typedef struct {
    uint8_t field; // SortField
    uint8_t descending;
} SortKey;

// No field comes twice, and the last key, and only that, is SORT_PATH. So the order is total.
typedef struct {
    uint32_t count;
    SortKey keys[PLAN_MAX_SORT_KEYS];
} SortOrder;

SHARED_INLINE bool order_has(const SortOrder *order, SortField field) {
    for (uint32_t i = 0; i < order->count; i++)
        if (order->keys[i].field == field)
            return true;
    return false;
}

typedef struct {
    uint32_t size;      // of the whole block, which starts with this struct; free() releases it
    uint32_t rank_leaf; // the LEAF_FUZZY that SORT_RANK counts edits for, or NO_ID
    PlanSpan leaves;    // PlanLeaf[]
    PlanSpan program;   // uint16_t[]; it leaves one value
    PlanSpan best;      // a BestOrder if the order has SORT_BEST, else empty
    SortOrder order;
    uint32_t reserved;
} Plan;

SHARED_INLINE const void *plan_at(const Plan *plan, PlanSpan span) {
    return (const char *)plan + span.offset;
}

SHARED_INLINE uint32_t plan_leaf_count(const Plan *plan) {
    return plan->leaves.size / (uint32_t)sizeof(PlanLeaf);
}

SHARED_INLINE const PlanLeaf *plan_leaf(const Plan *plan, uint32_t leaf) {
    return (const PlanLeaf *)plan_at(plan, plan->leaves) + leaf;
}

SHARED_INLINE uint32_t plan_step_count(const Plan *plan) {
    return plan->program.size / (uint32_t)sizeof(uint16_t);
}

SHARED_INLINE const uint16_t *plan_steps(const Plan *plan) {
    return (const uint16_t *)plan_at(plan, plan->program);
}

SHARED_INLINE bool leaf_is_name(const PlanLeaf *leaf) {
    return leaf->kind <= LEAF_EXTENSION;
}

SHARED_INLINE bool leaf_is_path(const PlanLeaf *leaf) {
    return leaf->kind == LEAF_PATH_TEXT || leaf->kind == LEAF_PATH_DFA;
}

SHARED_INLINE bool leaf_is_link(const PlanLeaf *leaf) {
    return leaf->kind == LEAF_CONTENT && (leaf->subject == SUBJECT_LINK_TARGET || leaf->subject == SUBJECT_BROKEN_LINK);
}

// Whether lstat() decides it.
SHARED_INLINE bool leaf_is_status(const PlanLeaf *leaf) {
    return leaf->kind == LEAF_CONTENT && (leaf->subject == SUBJECT_SAME_FILE || leaf->subject == SUBJECT_NEWER);
}

SHARED_INLINE bool leaf_reads_text(const PlanLeaf *leaf) {
    return leaf->kind == LEAF_CONTENT && leaf->subject == SUBJECT_TEXT;
}

SHARED_INLINE bool leaf_takes_unread(const PlanLeaf *leaf) {
    return leaf->high != 0;
}

SHARED_INLINE bool plan_has_text(const Plan *plan) {
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++)
        if (plan_leaf(plan, i)->subject == SUBJECT_TEXT)
            return true;
    return false;
}

SHARED_INLINE bool leaf_reads_bytes(const PlanLeaf *leaf) {
    return leaf->kind == LEAF_CONTENT && leaf->subject < SUBJECT_LINK_TARGET;
}

// An entry has a text only if its flags under this mask are TYPE_FILE.
enum { TEXT_COVERAGE_MASK = ENTRY_TYPE_MASK | ENTRY_MEMBER | ENTRY_HIDDEN | ENTRY_CLUTTER };

SHARED_INLINE bool leaf_is_column(const PlanLeaf *leaf) {
    return leaf->kind >= LEAF_RANGE && leaf->kind <= LEAF_BITS_UNEQUAL;
}

// Decides a column leaf.
SHARED_INLINE bool leaf_accepts_value(const PlanLeaf *leaf, int64_t value) {
    if (value == VALUE_UNKNOWN)
        return false;
    if (leaf->kind == LEAF_RANGE)
        return value >= leaf->low && value <= leaf->high;
    return ((value & leaf->high) == leaf->low) == (leaf->kind == LEAF_BITS_EQUAL);
}
