// Finds the bytes of a path that the terms matched. Terms that read keys are looked for in a key made piece by piece,
// a character with its marks, so that each byte of it leads back to the bytes that it came from.
#include <stdlib.h>
#include <utf8proc.h>

#include "base/text.h"
#include "pattern/dfa.h"
#include "pattern/fuzzy.h"
#include "pattern/glob.h"
#include "query/exact_matcher.h"
#include "query/leaves.h"
#include "query/query.h"

typedef struct {
    const PlanLeaf *leaf;
    ExactMatcher *matcher; // for a regex
    Glob glob;
} MarkedLeaf;

// The bytes of the path from which a byte of the key came.
typedef struct {
    size_t first;
    size_t end;
} Origin;

struct Marker {
    const Plan *plan;
    Heap heap;
    Buffer key;
    Origin *origins;
    size_t origin_capacity;
    size_t key_name_start;
    size_t count;
    MarkedLeaf leaves[];
};

// A name or a path, as a leaf reads it.
typedef struct {
    Text text;
    const Origin *origins; // for a key; else the text is a part of the path, and `marks` starts with it
    bool *marks;
} Subject;

// Sets wanted[i] for each leaf under an even number of negations. Read backwards, the program is in prefix order.
static void find_positive_leaves(const Plan *plan, bool *wanted) {
    bool negated[PLAN_MAX_STACK + 2] = {false};
    size_t depth = 1;
    for (uint32_t i = plan_step_count(plan); i-- > 0 && depth > 0 && depth <= PLAN_MAX_STACK;) {
        uint16_t step = plan_steps(plan)[i];
        if (step == STEP_NOT) {
            negated[depth] = !negated[depth];
        } else if (step >= STEP_AND) {
            negated[depth + 1] = negated[depth];
            depth++;
        } else if (!negated[depth--] && step < STEP_TRUE) {
            wanted[step] = true;
        }
    }
}

static Status add_leaf(Marker *marker, const PlanLeaf *leaf, Error *error) {
    MarkedLeaf *marked = &marker->leaves[marker->count++];
    marked->leaf = leaf;
    if (leaf->flags & LEAF_IS_REGEX)
        return exact_matcher_open(marker->plan, leaf, &marked->matcher, error);
    if (!(leaf->flags & LEAF_IS_GLOB))
        return STATUS_OK;
    unsigned options = leaves_glob_options(leaf_is_path(leaf), (LeafSubject)leaf->subject, leaf->flags);
    Text text = {plan_at(marker->plan, leaf->text), leaf->text.size};
    return glob_parse(&marker->heap, text, options, &marked->glob, NULL, error);
}

Status marker_open(const Plan *plan, Marker **marker, Error *error) {
    Marker *made = calloc(1, sizeof *made + plan_leaf_count(plan) * sizeof *made->leaves);
    if (!made)
        return error_no_memory(error);
    made->plan = plan;
    bool wanted[PLAN_MAX_LEAVES] = {false};
    find_positive_leaves(plan, wanted);
    for (uint32_t i = 0; i < plan_leaf_count(plan); i++) {
        const PlanLeaf *leaf = plan_leaf(plan, i);
        bool has_place = (leaf_is_name(leaf) || leaf_is_path(leaf)) && !(leaf->flags & LEAF_IS_IMPLIED);
        if (wanted[i] && has_place && add_leaf(made, leaf, error) != STATUS_OK) {
            marker_close(made);
            return error->status;
        }
    }
    *marker = made;
    return STATUS_OK;
}

// Whether a character may merge with the one before it in a key: a mark, also a half-width one of kana, or a
// Hangul vowel or final consonant.
static bool joins_previous(uint32_t character) {
    if (character < 0x300 || character > LAST_CODE_POINT)
        return false;
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)character);
    return (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) ||
           (character >= 0x1160 && character <= 0x11ff) || character == 0xff9e || character == 0xff9f;
}

static bool make_key(Marker *marker, Text path, size_t name_start) {
    Buffer *key = &marker->key;
    key->size = 0;
    marker->key_name_start = 0;
    for (size_t first = 0, end = 0; first < path.size; first = end) {
        bool is_slash = utf8_next(path.data, path.size, &end) == '/';
        for (size_t next = end; !is_slash && end < path.size && joins_previous(utf8_next(path.data, path.size, &next));)
            end = next;
        size_t before = key->size;
        text_append_key(key, (Text){path.data + first, end - first});
        if (key->failed || !ARRAY_RESERVE(marker->origins, marker->origin_capacity, key->size + 1))
            return false;
        for (size_t i = before; i < key->size; i++)
            marker->origins[i] = (Origin){first, end};
        if (end <= name_start)
            marker->key_name_start = key->size;
    }
    return marker->origins != NULL;
}

static void mark(const Subject *subject, size_t first, size_t end) {
    if (first >= end)
        return;
    Origin bytes = subject->origins ? (Origin){subject->origins[first].first, subject->origins[end - 1].end}
                                    : (Origin){first, end};
    memset(subject->marks + bytes.first, true, bytes.end - bytes.first);
}

static void mark_literal(const Subject *subject, Text literal, unsigned flags) {
    Text text = subject->text;
    if (!literal.size || literal.size > text.size || ((flags & LEAF_IS_WHOLE) && literal.size != text.size))
        return;
    size_t at = flags & LEAF_IS_ENDING ? text.size - literal.size : 0;
    for (const char *found; (found = memmem(text.data + at, text.size - at, literal.data, literal.size));) {
        at = (size_t)(found - text.data) + literal.size;
        mark(subject, at - literal.size, at);
    }
}

static void mark_extension(const Subject *subject, Text keys) {
    Text extension = text_extension(subject->text);
    for (size_t at = 0; at < keys.size; at += strlen(keys.data + at) + 1)
        if (text_equal(extension, text_of(keys.data + at)))
            mark(subject, subject->text.size - extension.size - 1, subject->text.size);
}

// Marks the shortest stretch that ends at the first place with the fewest edits.
static void mark_fuzzy(const Subject *subject, const FuzzyWord *word) {
    Text text = subject->text;
    uint32_t edits = fuzzy_edits(word, text.data, text.size);
    if (edits > word->limit)
        return;
    size_t end = 0;
    while (fuzzy_edits(word, text.data, end) > edits)
        utf8_next(text.data, text.size, &end);
    size_t first = 0;
    for (size_t next = 0; next < end && fuzzy_edits(word, text.data + next, end - next) == edits;) {
        first = next;
        utf8_next(text.data, end, &next);
    }
    mark(subject, first, end);
}

// Where the items from `first` up to `end`, each one character, end if they start at `at`. 0 if they do not fit.
static size_t fit_run(Glob glob, size_t first, size_t end, Text text, size_t at) {
    for (size_t i = first; i < end; i++)
        if (at == text.size || !charset_has(&glob.items[i].set, utf8_next(text.data, text.size, &at)))
            return 0;
    return at;
}

// Marks what stands between the stars, each run at the first place from which the rest of the glob fits.
static void mark_glob(const Subject *subject, Glob glob) {
    Text text = subject->text;
    size_t at = 0;
    for (size_t first = 0, end = 0; first < glob.count; first = end) {
        while (first < glob.count && glob.items[first].kind != ITEM_ONE)
            first += glob.items[first].kind == ITEM_FOLDERS ? 3 : 1;
        Glob stars = {glob.items + end, first - end};
        for (end = first; end < glob.count && glob.items[end].kind == ITEM_ONE;)
            end++;
        Glob rest = {glob.items + end, glob.count - end};
        size_t start = at;
        size_t stop = 0;
        while (start < text.size && !((stop = fit_run(glob, first, end, text, start)) &&
                                      glob_matches(rest, &(Text){text.data + stop, text.size - stop}, 1) &&
                                      glob_matches(stars, &(Text){text.data + at, start - at}, 1)))
            utf8_next(text.data, text.size, &start);
        if (start == text.size)
            return;
        mark(subject, start, stop);
        at = stop;
    }
}

static void mark_regex(const Subject *subject, ExactMatcher *matcher) {
    bool matches = false;
    Error ignored;
    if (exact_matcher_match(matcher, subject->text, &matches, &ignored) == STATUS_OK && matches) {
        Text found = exact_matcher_last_match(matcher, subject->text);
        size_t first = (size_t)(found.data - subject->text.data);
        mark(subject, first, first + found.size);
    }
}

static void mark_leaf(const Plan *plan, const MarkedLeaf *marked, const Subject *subject) {
    const PlanLeaf *leaf = marked->leaf;
    Text text = {plan_at(plan, leaf->text), leaf->text.size};
    if (leaf->kind == LEAF_EXTENSION) {
        mark_extension(subject, text);
    } else if (leaf->kind == LEAF_FUZZY) {
        mark_fuzzy(subject, plan_at(plan, leaf->automaton));
    } else if (leaf->flags & (LEAF_IS_REGEX | LEAF_IS_GLOB)) {
        const Dfa *dfa = plan_at(plan, leaf->automaton);
        if (dfa_outcome(dfa, dfa_run(dfa, dfa->start, subject->text.data, subject->text.size)) == DFA_NO)
            return;
        if (marked->matcher)
            mark_regex(subject, marked->matcher);
        else
            mark_glob(subject, marked->glob);
    } else {
        mark_literal(subject, text, leaf->flags);
    }
}

void marker_mark(Marker *marker, Text path, size_t name_start, bool *marks) {
    memset(marks, false, path.size);
    if (!marker->count || !make_key(marker, path, name_start))
        return;
    for (size_t i = 0; i < marker->count; i++) {
        const PlanLeaf *leaf = marker->leaves[i].leaf;
        bool on_key = leaf->subject == SUBJECT_KEY;
        Text whole = on_key ? buffer_text(&marker->key) : path;
        size_t start = on_key ? marker->key_name_start : name_start;
        start = leaf_is_path(leaf) ? 0 : start;
        Subject subject = {{whole.data + start, whole.size - start},
                           on_key ? marker->origins + start : NULL,
                           on_key ? marks : marks + start};
        mark_leaf(marker->plan, &marker->leaves[i], &subject);
    }
}

void marker_close(Marker *marker) {
    if (!marker)
        return;
    for (size_t i = 0; i < marker->count; i++)
        exact_matcher_close(marker->leaves[i].matcher);
    arena_free(&marker->heap.arena);
    buffer_free(&marker->key);
    free(marker->origins);
    free(marker);
}
