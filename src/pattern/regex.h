// Regexes on names, paths and contents. PCRE2 defines what they mean; this is as much of that as an automaton can
// follow.
#pragma once

#include "pattern/pattern.h"

// PCRE2's options for subjects that are UTF-8 (READING_UNICODE) or not (READING_BYTES). A pattern that is not UTF-8
// reads every subject as bytes, and one that does not compile for bytes matches no subject that needs it.
uint32_t regex_options(Reading reading, bool has_case);

// A pattern that PCRE2 refuses is STATUS_BAD_INPUT, with its place in `error_at`. The trees lie in `heap`.
Status regex_to_pattern(Heap *heap, Text text, bool has_case, ParsedPattern *parsed, size_t *error_at, Error *error);

// Where a valid regex is ^, some look-aheads, and a rest, and each can be decided alone: gives how many look-aheads
// there are, at most `capacity`, and the offset at which each ends. Otherwise 0.
size_t regex_find_look_aheads(Heap *heap, Text text, size_t *ends, size_t capacity);

// The tree of a valid regex on the lines of a text, or NULL without memory. `confined` says that it can neither match
// nor see a newline, so that many lines can be searched in one call.
const Pattern *regex_to_line_pattern(Heap *heap, Text text, bool has_case, bool *confined);

// Whether a regex means to cross lines: it has (?s) or \R, or spells a newline or a NUL outside a negated class.
bool regex_spans_lines(Text text);
