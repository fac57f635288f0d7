// The literals that the key of every match must hold. Each function appends RequiredLiteral items to an empty buffer,
// the rarest clause first.
#pragma once

#include "pattern/automaton.h"
#include "pattern/required_literal.h"

// `on_key` says that the pattern reads keys. Otherwise it reads stored bytes, and only ASCII is sure to be in the key.
void required_of_pattern(Buffer *out, const ParsedPattern *parsed, bool on_key);
void required_of_literal(Buffer *out, Text text, LiteralPlace place, bool on_key);

// For a key that must occur within `edits` edits.
void required_of_fuzzy(Buffer *out, Text key, uint32_t edits);

// For a tree that reads contents: up to `most` ASCII literals with no anchors, one of which every match holds when A-Z
// are folded. Gives their count, which may be 0.
size_t required_of_content(const Pattern *tree, RequiredLiteral *literals, size_t most);
