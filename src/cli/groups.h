// The options that ask for groups, and the printing of their totals.
#pragma once

#include "cli/command.h"
#include "search/group_tally.h"

// --group-by, --total, --usage and --group-sort.
extern const Option options_groups[];

// Whether the options ask for groups.
bool groups_are_wanted(const Invocation *call);

// What they ask for, with room for the first `limit` groups after `offset`.
Status groups_read_options(const Invocation *call, uint64_t offset, uint64_t limit, GroupQuery *query, Error *error);

typedef struct {
    const GroupQuery *query;
    const GroupReport *report;
    uint64_t offset; // of the first row to print
    bool is_growth;  // the numbers are changes, as a diff has them
} GroupListing;

// In the format that --json, --csv and --null choose, or else as a table for a terminal and with tabs for a pipe.
Status groups_print(Invocation *call, const GroupListing *listing, Error *error);
