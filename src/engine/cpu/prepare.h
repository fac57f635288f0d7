// The work before the pass over entries: matching names, and finding literal paths.
#pragma once

#include "engine/cpu/formula.h"

// Fills in the sets of the nodes for which that pays, and arranges the formula. A root that is a NODE_NAMES gets its
// names and their weight, and no entries.
Status prepare_formula(Formula *formula, Workers *workers, Error *error);
