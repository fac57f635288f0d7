#include "pattern/pattern.h"

Side pattern_side(uint8_t byte) {
    if (byte >= FIRST_NON_ASCII)
        return SIDE_NON_ASCII;
    return ascii_is_digit(byte) || byte == '_' || (uint8_t)(ascii_fold(byte) - 'a') < 26 ? SIDE_WORD : SIDE_OTHER;
}

Pattern *pattern_make(Heap *heap, PatternKind kind) {
    Pattern *pattern = heap_allocate(heap, sizeof *pattern);
    if (pattern)
        pattern->kind = kind;
    return pattern;
}

Pattern *pattern_set(Heap *heap, CharSet set) {
    Pattern *pattern = pattern_make(heap, PATTERN_SET);
    if (pattern)
        pattern->set = set;
    return pattern;
}

Pattern *pattern_assert(Heap *heap, uint32_t contexts) {
    Pattern *pattern = pattern_make(heap, PATTERN_ASSERT);
    if (pattern)
        pattern->contexts = contexts;
    return pattern;
}

Pattern *pattern_repeat(Heap *heap, Pattern *child, uint32_t least, uint32_t most) {
    Pattern *pattern = pattern_make(heap, PATTERN_REPEAT);
    if (pattern) {
        pattern->least = least;
        pattern->most = most;
    }
    return pattern_append(pattern, child);
}

Pattern *pattern_doubt(Heap *heap, Pattern *child) {
    return pattern_append(pattern_make(heap, PATTERN_DOUBT), child);
}

Pattern *pattern_between(Heap *heap, Pattern *sure, Pattern *possible) {
    Pattern *choice = pattern_append(pattern_make(heap, PATTERN_CHOICE), sure);
    return pattern_append(choice, pattern_doubt(heap, possible));
}

Pattern *pattern_append(Pattern *parent, Pattern *child) {
    if (parent && child) {
        child->previous = parent->last;
        parent->last = child;
    }
    return parent;
}

bool pattern_may_hold(const Pattern *pattern, uint32_t character) {
    if (pattern->kind == PATTERN_SET)
        return charset_has(&pattern->set, character);
    for (const Pattern *child = pattern->last; child; child = child->previous)
        if (pattern_may_hold(child, character))
            return true;
    return false;
}

// Whether each match of a pattern ends where a name starts.
typedef enum { BOUNDARY_NO, BOUNDARY_IF_BEFORE, BOUNDARY_YES } Boundary;

static Boundary boundary_after(const Pattern *pattern);

// The same for a pattern with its earlier siblings.
static Boundary boundary_after_all(const Pattern *last) {
    Boundary boundary = BOUNDARY_IF_BEFORE;
    for (; last && boundary == BOUNDARY_IF_BEFORE; last = last->previous)
        boundary = boundary_after(last);
    return boundary;
}

static Boundary boundary_after(const Pattern *pattern) {
    if (pattern->kind == PATTERN_SET)
        return charset_is_only(&pattern->set, '/') ? BOUNDARY_YES : BOUNDARY_NO;
    if (pattern->kind == PATTERN_ASSERT)
        return pattern->contexts == CONTEXTS_START ? BOUNDARY_YES : BOUNDARY_IF_BEFORE;
    if (pattern->kind == PATTERN_SEQUENCE)
        return boundary_after_all(pattern->last);
    Boundary weakest = pattern->kind == PATTERN_REPEAT && !pattern->least ? BOUNDARY_IF_BEFORE : BOUNDARY_YES;
    for (const Pattern *child = pattern->last; child; child = child->previous)
        weakest = (Boundary)min_u64(weakest, boundary_after(child));
    return weakest;
}

// The items after the last that may match a slash lie within the name, if the tree ends at the end. An assertion among
// them holds in the name wherever it does in the path, as neither a slash nor an edge belongs to a word.
Pattern *pattern_implied_name(Heap *heap, const Pattern *tree) {
    const Pattern *item = tree->kind == PATTERN_SEQUENCE ? tree->last : NULL;
    if (!item || item->kind != PATTERN_ASSERT || item->contexts != CONTEXTS_END)
        return NULL;
    Pattern *name = pattern_make(heap, PATTERN_SEQUENCE);
    if (!name)
        return NULL;
    Pattern **link = &name->last;
    for (; item && !pattern_may_hold(item, '/'); item = item->previous) {
        if (!(*link = pattern_make(heap, item->kind)))
            return NULL;
        **link = *item;
        link = &(*link)->previous;
    }
    *link = boundary_after_all(item) == BOUNDARY_YES ? pattern_assert(heap, CONTEXTS_START) : NULL;
    return name;
}
