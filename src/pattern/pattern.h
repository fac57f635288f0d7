// What globs and regexes both become: a tree that matches somewhere in a subject.
#pragma once

#include "pattern/charset.h"

typedef enum {
    PATTERN_SET,      // one character of `set`
    PATTERN_ASSERT,   // no character, where the neighbours are among `contexts`
    PATTERN_SEQUENCE, // all children; with none, the empty text
    PATTERN_CHOICE,   // any child; with none, nothing
    PATTERN_REPEAT,   // the child, from `least` to `most` times
    PATTERN_DOUBT,    // some of what the child matches: only an exact matcher knows which
} PatternKind;

// What stands on one side of a place between bytes.
typedef enum { SIDE_EDGE, SIDE_WORD, SIDE_OTHER, SIDE_NON_ASCII, SIDE_COUNT } Side;

Side pattern_side(uint8_t byte);

// A set of contexts has the bit `before * SIDE_COUNT + after` for each.
enum { CONTEXTS_START = 0x000f, CONTEXTS_END = 0x1111, CONTEXTS_ALL = 0xffff };

enum { REPEAT_ANY = 1 << 30 };

// Children run from the last to the first, the order in which an automaton is built.
typedef struct Pattern {
    PatternKind kind;
    uint32_t contexts;
    uint32_t least;
    uint32_t most;
    CharSet set;
    struct Pattern *last;     // child
    struct Pattern *previous; // sibling
} Pattern;

// How a tree's characters lie in a subject's bytes.
typedef enum {
    READING_UNICODE, // as UTF-8; what the tree says of any other subject does not count
    READING_BYTES,   // one byte each
    READING_MIXED,   // as utf8_next() reads them
} Reading;

// One glob or regex. A regex has a tree for subjects that are UTF-8 and one for the rest.
typedef struct {
    size_t count;
    const Pattern *trees[2];
    Reading readings[2];
    bool may_differ; // on ASCII subjects, where only the first counts, or in the literals that they require
} ParsedPattern;

// These give NULL only when the heap has failed, and take NULL.
Pattern *pattern_make(Heap *heap, PatternKind kind);
Pattern *pattern_set(Heap *heap, CharSet set);
Pattern *pattern_assert(Heap *heap, uint32_t contexts);
Pattern *pattern_repeat(Heap *heap, Pattern *child, uint32_t least, uint32_t most);
Pattern *pattern_doubt(Heap *heap, Pattern *child);

// What `sure` matches, and perhaps what `possible` does.
Pattern *pattern_between(Heap *heap, Pattern *sure, Pattern *possible);

// Makes `child` the last child, and gives `parent`.
Pattern *pattern_append(Pattern *parent, Pattern *child);

// Whether the character can be part of a match.
bool pattern_may_hold(const Pattern *pattern, uint32_t character);

// For a tree that matches paths, one that the name of each such path matches. NULL if there is none to see.
Pattern *pattern_implied_name(Heap *heap, const Pattern *tree);
