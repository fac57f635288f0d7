// The values in a table's cells, as programs and spreadsheets spell them. A cell is a trimmed string of at most
// CELL_MAX_SIZE bytes, in lower case unless it is a mode.
#pragma once

#include "import/list.h"

enum { CELL_MAX_SIZE = 160 };

typedef enum {
    READ_EXACTLY,
    READ_ROUNDED,      // read, but digits are missing
    READ_AS_SECONDS,   // read, but it could be a spreadsheet's count of days, or a date without separators
    UNREAD,            // no such value
    UNREAD_DATE_ORDER, // the day and the month could be either way round
    UNREAD_ROUNDED,    // too few digits are left
} CellReading;

// Whether it is one of the spellings of "unknown".
bool cell_is_unknown(const char *cell);

// A whole number, perhaps with its thousands grouped or with zeros after a point.
CellReading cell_read_number(const char *cell, int64_t *number);

// The same, or with a unit.
CellReading cell_read_size(const char *cell, int64_t *bytes);

CellReading cell_read_flag(const char *cell, bool *flag);

// These three set the type among the facts' flags if the cell gives one.
CellReading cell_read_type(const char *cell, EntryFacts *facts);
CellReading cell_read_mode(const char *cell, EntryFacts *facts);
CellReading cell_read_attributes(const char *cell, EntryFacts *facts);

// What a column of times shares.
typedef struct {
    DateOrder *order; // settled by the first date that can be read in only one way
    bool utc;         // a time without a zone is not local
    bool filetime;    // the column is EFU's
} TimeHabits;

// A date with an optional time and zone, or a count of seconds, smaller units, or FILETIME's ticks. The result may be
// VALUE_UNKNOWN.
CellReading cell_read_time(const char *cell, TimeHabits habits, int64_t *seconds);
