// Growth by group: the totals of the matches now, less those of the matches then. So a file that was given away, or
// that falls into another class now, leaves one group and joins another.
#pragma once

#include "compare/diff.h"

// For a diff that was opened on `store`. Groups that have not changed are left out.
Status diff_groups(const char *store, const Diff *diff, Searcher *searcher, const Plan *plan, const GroupQuery *query,
                   GroupReport *report, Error *error);
