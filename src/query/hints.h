// Words that are valid, but probably not what was meant, and what to write in their place.
#pragma once

#include "query/term.h"

// Looks at a word that has been read. Adds to the report's hints, and to its corrected query if it has one.
void hints_check_word(const Term *term);

// Completes the report's corrected query.
void hints_finish(QueryReport *report, Text query);
