// Makes the automaton of shift_and.h.
#pragma once

#include "pattern/pattern.h"
#include "pattern/shift_and.h"

// False unless the tree comes to a few alternatives that fit 64 bits, each a row of sets with anchors at its ends.
bool shift_and_build(const Pattern *tree, ShiftAnd *nfa);
