// What the two halves of the regex parser share: regex.c reads structure, and regex_class.c reads characters.
#pragma once

#include "pattern/regex.h"

// The options that a pattern can change for itself.
enum { REGEX_CASELESS = 1, REGEX_DOT_ALL = 2, REGEX_MULTILINE = 4, REGEX_EXTENDED = 8 };

typedef struct {
    Heap *heap;
    Text text;
    size_t at;
    Reading reading;
    unsigned options;
    unsigned depth;
    bool verbatim; // between \Q and \E
    bool probed;   // a class is what PCRE2 says it is, which may hang on the reading
    bool outward;  // it tests what lies around a match, other than by ^, $ and \b
    bool refers;   // it may refer to a group, by number or by name
    bool lost;     // it has met syntax that it is not sure of, and the tree is of no use
} RegexParser;

// The byte `ahead` of the place, or -1 past the end.
static inline int regex_peek(const RegexParser *parser, size_t ahead) {
    return parser->at + ahead < parser->text.size ? (uint8_t)parser->text.data[parser->at + ahead] : -1;
}

// Moves past `expected` if that comes next.
static inline bool regex_take(RegexParser *parser, const char *expected) {
    size_t size = strlen(expected);
    bool found = parser->text.size - parser->at >= size && !memcmp(parser->text.data + parser->at, expected, size);
    parser->at += found ? size : 0;
    return found;
}

static inline Pattern *regex_give_up(RegexParser *parser) {
    parser->lost = true;
    parser->at = parser->text.size;
    return NULL;
}

// Moves past the next `closer`.
void regex_skip_past(RegexParser *parser, char closer);

// Each of these reads one character's worth of pattern: a plain one, an escape from its backslash, a class from its
// `[`.
Pattern *regex_read_plain(RegexParser *parser);
Pattern *regex_read_escaped(RegexParser *parser);
Pattern *regex_read_class(RegexParser *parser);

Pattern *regex_any_character(RegexParser *parser, bool with_newline);
