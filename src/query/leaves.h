// The leaves that test a name or a path, each in its cheapest form. `flags` are the LEAF_* flags of plan.h.
#pragma once

#include "query/draft.h"

// `text` is a key unless the flags have LEAF_HAS_CASE. With LEAF_LIKE_LOCATE it is ASCII in lower case, and is
// sought in the stored bytes, in any case. It has at most AUTOMATON_MAX_LITERAL bytes.
DraftNode leaves_literal(Draft *draft, Text text, bool on_path, unsigned flags);

// A bad pattern is STATUS_BAD_INPUT, and `fault` gets the part of it that is wrong.
Status leaves_glob(Draft *draft, Text glob, bool on_path, unsigned flags, DraftNode *node, Text *fault, Error *error);
Status leaves_regex(Draft *draft, Text regex, bool on_path, unsigned flags, DraftNode *node, Text *fault, Error *error);

// The key has 1 to FUZZY_MAX_LENGTH characters.
DraftNode leaves_fuzzy(Draft *draft, Text key);

// How glob_parse() reads the text of a leaf with LEAF_IS_GLOB.
unsigned leaves_glob_options(bool on_path, LeafSubject subject, unsigned flags);
