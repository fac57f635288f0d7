// The entries of a formula's text leaves.
#pragma once

#include "engine/cpu/formula.h"

// Makes each text leaf exact, for the entries that the rest of the formula leaves to it. The other nodes are prepared.
Status text_filter_prepare(Formula *formula, Workers *workers, Error *error);
