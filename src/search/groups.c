// A search's groups: what each engine is asked, and when its first few groups are enough.
#include <stdlib.h>

#include "base/file.h"
#include "index-format/record.h"
#include "search/state.h"

static Status add_filtered(GroupTally *tally, Search *search, Error *error) {
    uint64_t count;
    TRY(search_count(search, &count, error));
    for (const Hit *hit = search->found; hit < search->found + count; hit++)
        TRY(group_tally_add_entry(tally, hit->snapshot, hit->entry, 1, error));
    return STATUS_OK;
}

static bool may_share_paths(const ViewLayer *a, const ViewLayer *b) {
    const char *first = a->snapshot->root;
    const char *second = b->snapshot->root;
    if (!first || !second || a->root == b->root)
        return true;
    return (a->offline || b->offline) && (file_is_within(first, second) || file_is_within(second, first));
}

static bool has_field(const GroupQuery *query, GroupField field) {
    for (uint32_t i = 0; i < query->key_count; i++)
        if (query->keys[i].field == field)
            return true;
    return false;
}

// The names are all the records that an import has.
static bool names_its_owners(const Snapshot *snapshot) {
    return !snapshot->root && snapshot_all_records(snapshot).size;
}

// Whether each input's first groups are enough: no group has hits in two inputs, and the engines' order is the
// report's. It is not where an import names owners itself.
static bool engines_may_limit(const Merge *merge, const GroupQuery *query) {
    enum { MOST_COMPARED = 64 }; // inputs, whose pairs would take longer than their groups
    if (query->order == GROUP_BY_LABEL || query->limit >= UINT32_MAX)
        return false;
    bool by_owner = has_field(query, GROUP_USER) || has_field(query, GROUP_OWNING_GROUP);
    const ViewLayer *earlier[MOST_COMPARED];
    size_t count = 0;
    for (const MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++) {
        if (!input->count)
            continue;
        if (count == MOST_COMPARED || (by_owner && names_its_owners(input->layer->snapshot)))
            return false;
        for (size_t i = 0; i < count; i++)
            if (!has_field(query, GROUP_FOLDER) || may_share_paths(input->layer, earlier[i]))
                return false;
        earlier[count++] = input->layer;
    }
    return true;
}

static Status add_input(GroupTally *tally, MergeInput *input, uint32_t limit, bool *cut, Error *error) {
    GroupRequest request;
    Group *groups = NULL;
    size_t count = 0;
    TRY(group_tally_request(tally, input->layer->snapshot, &request, error));
    request.shape.limit = limit;
    TRY(route_group(&input->route, &request, &groups, &count, error));
    *cut |= count == limit;
    Status status = group_tally_add_groups(tally, groups, count, error);
    free(groups);
    return status;
}

// `*cut` is set if an engine may have left groups out.
static Status add_all(GroupTally *tally, Search *search, const GroupQuery *query, bool *cut, Error *error) {
    if (search->filter)
        return add_filtered(tally, search, error);
    Merge *merge = &search->merge;
    uint32_t limit = engines_may_limit(merge, query) ? (uint32_t)query->limit : UINT32_MAX;
    for (MergeInput *input = merge->inputs; input < merge->inputs + merge->input_count; input++)
        if (input->count)
            TRY(add_input(tally, input, limit, cut, error));
    return STATUS_OK;
}

static Status make_report(Search *search, const GroupQuery *query, GroupReport *report, bool *cut, Error *error) {
    GroupTally *tally = NULL;
    TRY(group_tally_open(query, &tally, error));
    Status status = add_all(tally, search, query, cut, error);
    if (status == STATUS_OK)
        status = group_tally_finish(tally, report, error);
    group_tally_close(tally);
    return status;
}

Status search_groups(Search *search, const GroupQuery *query, GroupReport *report, Error *error) {
    bool cut = false;
    *report = (GroupReport){0};
    if (search->remote)
        return remote_search_groups(search->remote, query, report, error);
    Status status = make_report(search, query, report, &cut, error);
    if (status == STATUS_OK && cut && query->with_total) {
        GroupReport all = {0};
        status = make_report(search, &(GroupQuery){.usage = query->usage, .limit = UINT64_MAX}, &all, &cut, error);
        report->total = all.total;
        group_report_free(&all);
    }
    if (status == STATUS_OK)
        status = search_status(search, error);
    if (status != STATUS_OK)
        group_report_free(report);
    return status;
}
