// What `query` says when nothing has matched.
#pragma once

#include "cli/searching.h"

// Prints the first near reading of the query that would match. On a terminal it also tries looser ones, and tells of
// stale roots.
void no_match_explain(const Invocation *call, const Searching *searching, const SearchOptions *options);
