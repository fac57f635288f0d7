// Adds up groups from several snapshots or hosts, and labels and sorts them.
#pragma once

#include "base/arena.h"
#include "index-format/snapshot.h"
#include "search/group_keys.h"

// The numbers are negative only for the changes that a diff adds up.
typedef struct {
    const GroupLabel *labels[GROUP_MAX_KEYS];
    int64_t count;
    int64_t bytes;
} GroupRow;

// It owns its rows and labels, and nothing of a snapshot.
typedef struct {
    GroupRow *rows;
    size_t count;
    GroupRow total; // with no labels; of all groups if the query has `with_total`, else of at least the rows
    Arena labels;
} GroupReport;

// Takes a zeroed report, and leaves one.
void group_report_free(GroupReport *report);

typedef struct GroupTally GroupTally;

Status group_tally_open(const GroupQuery *query, GroupTally **tally, Error *error);

// Takes NULL.
void group_tally_close(GroupTally *tally);

// What to ask an engine about a snapshot. It has no limit, and lasts until the tally's next use with another snapshot.
Status group_tally_request(GroupTally *tally, const Snapshot *snapshot, GroupRequest *request, Error *error);

// Adds an engine's answer to the last request.
Status group_tally_add_groups(GroupTally *tally, const Group *groups, size_t count, Error *error);

// Adds one entry with a `sign` of 1, or takes it away with -1, unless groups do not count it.
Status group_tally_add_entry(GroupTally *tally, const Snapshot *snapshot, uint32_t entry, int sign, Error *error);

// Adds a row of another report for the same keys, such as another host's. Labels with the same text are one. A tally
// that is given rows is given nothing else.
Status group_tally_add_row(GroupTally *tally, const GroupRow *row, Error *error);

// Gives the first groups in the query's order, without those whose numbers are both 0. With no keys, it always has the
// one group. The tally is then only good for closing.
Status group_tally_finish(GroupTally *tally, GroupReport *report, Error *error);
