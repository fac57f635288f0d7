// Automata that read a stream of texts, where the others read one name.
//
// They reach DFA_YES as soon as a match ends, or DFA_MAYBE as soon as PCRE2 has to be asked, and no other state has an
// outcome. A NUL leaves every state as it is. Each has an *entry* state, from which a run may start anywhere in a text:
// such a run reports no false match, and once its state equals that of the run from the text's start, the two are one.
// That is how many threads share a text.
//
// Each function appends a Dfa to an empty buffer, which fails without memory.
#pragma once

#include "pattern/dfa.h"
#include "pattern/pattern.h"

enum { PHRASE_MAX_SIZE = 1024 };

// `folded` is not empty, and comes from fold_append(), or with `has_case` from fold_append_spaces(). It never says
// DFA_MAYBE, and its start is its entry.
void text_automaton_of_phrase(Buffer *out, Text folded, bool has_case);

// Matches each line by itself. With NULL it says DFA_MAYBE to everything. Gives the entry state.
uint32_t text_automaton_of_lines(Buffer *out, const ParsedPattern *parsed);
