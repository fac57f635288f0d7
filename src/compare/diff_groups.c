#include "compare/diff_groups.h"

static Status add_view(GroupTally *tally, Searcher *searcher, const StoreView *view, const Plan *plan, GroupQuery query,
                       int sign, Error *error) {
    Search *search = NULL;
    GroupReport report = {0};
    query.limit = UINT64_MAX;
    TRY(search_start(searcher, view, plan, NULL, &search, error));
    Status status = search_groups(search, &query, &report, error);
    for (GroupRow *row = report.rows; status == STATUS_OK && row < report.rows + report.count; row++) {
        row->count *= sign;
        row->bytes *= sign;
        status = group_tally_add_row(tally, row, error);
    }
    group_report_free(&report);
    search_close(search);
    return status;
}

Status diff_groups(const char *store, const Diff *diff, Searcher *searcher, const Plan *plan, const GroupQuery *query,
                   GroupReport *report, Error *error) {
    GroupTally *tally = NULL;
    TRY(group_tally_open(query, &tally, error));
    Status status = STATUS_OK;
    for (int sign = 1; status == STATUS_OK && sign >= -1; sign -= 2) {
        StoreView *view = NULL;
        status = diff_open_side(store, diff, sign < 0, &view, error);
        if (status == STATUS_OK)
            status = add_view(tally, searcher, view, plan, *query, sign, error);
        view_close(view);
    }
    if (status == STATUS_OK)
        status = group_tally_finish(tally, report, error);
    group_tally_close(tally);
    TRY(diff_status(diff, error)); // which has better advice for a damaged file of the history
    return status;
}
