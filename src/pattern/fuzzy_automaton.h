// A fuzzy word as an automaton, which reads a stream of names several times as fast as fuzzy_edits() does.
#pragma once

#include "base/error.h"
#include "pattern/dfa.h"
#include "pattern/fuzzy.h"

// The automaton, to free(), says whether a key is within the word's limit. It leaves a key to DFA_MAYBE at the first
// byte that is not ASCII. It is NULL if it would have more than `max_states`.
Status fuzzy_automaton_make(const FuzzyWord *word, uint32_t max_states, Dfa **dfa, Error *error);
