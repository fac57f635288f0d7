// Turns the cells of a row into an entry's facts, whichever form the table has.
#pragma once

#include "import/list_header.h"

typedef struct {
    const ListHeader *header;
    ListInput *input;
    DateOrder dates; // as far as the rows have settled it
} FactReader;

// Reads all but the path. A cell that is missing or empty is unknown. Warns of guesses, and names the line in an error.
Status list_facts_read(FactReader *reader, const Text *cells, size_t count, EntryFacts *facts, Error *error);

// Only settles the order of day and month, if this row can.
void list_facts_preview(FactReader *reader, const Text *cells, size_t count);
