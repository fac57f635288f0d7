#include "search/sieve_lane.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/quote.h"
#include "content/matcher.h"
#include "content/members.h"
#include "engine/binding.h"
#include "fs/opener.h"

typedef struct {
    const Snapshot *snapshot;
    Judge *judge;
} SnapshotJudge;

struct SieveLane {
    const SieveRules *rules;
    Matcher matcher;
    Opener opener;
    PathBuilder paths;
    MemberReader members;
    SnapshotJudge *judges;
    size_t judge_count, judge_capacity;
    uint64_t unreadable;
    uint8_t leaves[]; // a Truth for each of the plan's
};

Status sieve_lane_open(const SieveRules *rules, SieveLane **lane, Error *error) {
    if (!(*lane = calloc(1, sizeof **lane + plan_leaf_count(rules->plan))))
        return error_no_memory(error);
    (*lane)->rules = rules;
    Status status = matcher_open(&(*lane)->matcher, rules->plan, rules->cancel, error);
    if (status != STATUS_OK) {
        sieve_lane_close(*lane);
        *lane = NULL;
    }
    return status;
}

void sieve_lane_close(SieveLane *lane) {
    if (!lane)
        return;
    for (size_t i = 0; i < lane->judge_count; i++)
        judge_close(lane->judges[i].judge);
    free(lane->judges);
    matcher_close(&lane->matcher);
    opener_close(&lane->opener);
    path_free(&lane->paths);
    members_close(&lane->members);
    free(lane);
}

uint64_t sieve_lane_rest(SieveLane *lane) {
    opener_close(&lane->opener);
    uint64_t unreadable = lane->unreadable;
    lane->unreadable = 0;
    return unreadable;
}

static Status find_judge(SieveLane *lane, const Hit *hit, Judge **judge, Error *error) {
    for (size_t i = 0; i < lane->judge_count; i++) {
        *judge = lane->judges[i].judge;
        if (lane->judges[i].snapshot == hit->snapshot)
            return STATUS_OK;
    }
    if (!ARRAY_RESERVE(lane->judges, lane->judge_capacity, lane->judge_count + 1))
        return error_no_memory(error);
    EngineJob job = {
        .snapshot = hit->snapshot, .plan = lane->rules->plan, .offline = hit->offline, .cancel = lane->rules->cancel};
    TRY(judge_open(&job, judge, error));
    lane->judges[lane->judge_count++] = (SnapshotJudge){hit->snapshot, *judge};
    return STATUS_OK;
}

// Decides the leaves that need no contents.
static Status judge_facts(SieveLane *lane, const Hit *hit, Error *error) {
    const Plan *plan = lane->rules->plan;
    Judge *judge = NULL;
    TRY(find_judge(lane, hit, &judge, error));
    for (uint32_t leaf = 0; leaf < plan_leaf_count(plan); leaf++) {
        bool matches = false;
        if (plan_leaf(plan, leaf)->kind == LEAF_CONTENT)
            continue;
        TRY(judge_leaf(judge, leaf, hit->entry, &matches, error));
        lane->leaves[leaf] = matches;
    }
    return STATUS_OK;
}

static bool keeps_without_contents(SieveLane *lane) {
    matcher_assume(&lane->matcher, TRUTH_NO, lane->leaves);
    return matcher_evaluate(lane->rules->plan, lane->leaves) == TRUTH_YES;
}

// Decides an entry as far as the snapshot allows.
static Status judge_unread(SieveLane *lane, const Hit *hit, Truth *truth, Error *error) {
    *truth = TRUTH_YES;
    if (!lane->rules->has_content)
        return STATUS_OK;
    TRY(judge_facts(lane, hit, error));
    matcher_assume(&lane->matcher, entry_type(hit->snapshot, hit->entry) == TYPE_FILE ? TRUTH_OPEN : TRUTH_NO,
                   lane->leaves);
    *truth = matcher_evaluate(lane->rules->plan, lane->leaves);
    return STATUS_OK;
}

static Status build_path(SieveLane *lane, const Hit *hit, Text *path, Error *error) {
    *path = path_build(&lane->paths, hit->snapshot, hit->entry);
    return path_status(&lane->paths, error);
}

static Status check_resources(int code, Text path, Error *error) {
    return opener_is_exhausted(code) ? error_system(error, code, "cannot open %s", quoted_text(path).text) : STATUS_OK;
}

// Whether an entry passes `existing`.
static Status check_exists(SieveLane *lane, const Hit *hit, bool *exists, Error *error) {
    *exists = !lane->rules->existing;
    if (*exists || hit_is_away(hit))
        return STATUS_OK;
    Text path;
    TRY(build_path(lane, hit, &path, error));
    int code = opener_probe(&lane->opener, path);
    *exists = code == 0;
    return check_resources(code, path, error);
}

// Decides all that needs no contents. TRUTH_OPEN means that the file has to be read.
static Status judge_file(SieveLane *lane, const Hit *hit, Truth *truth, Error *error) {
    bool exists = true;
    TRY(judge_unread(lane, hit, truth, error));
    if (*truth != TRUTH_NO)
        TRY(check_exists(lane, hit, &exists, error));
    if (!exists)
        *truth = TRUTH_NO;
    return STATUS_OK;
}

// Sets the content leaves from a file, or from one part of it if it is `shared`.
static Status read_file(SieveLane *lane, const Hit *hit, const SharedFile *shared, uint32_t part, bool *unreadable,
                        Error *error) {
    Text path;
    TRY(build_path(lane, hit, &path, error));
    struct stat facts;
    int fd = -1;
    int code = hit_is_away(hit) ? 0 : opener_open(&lane->opener, path, &facts, &fd);
    if (fd < 0) {
        *unreadable = code != OPENER_NOT_REGULAR;
        matcher_assume(&lane->matcher, TRUTH_NO, lane->leaves);
        return check_resources(code, path, error);
    }
    FileSource file = source_of_file(fd, (uint64_t)facts.st_size);
    if (shared)
        file = source_of_part(fd, part * shared->part_size,
                              part + 1 < shared->part_count ? (part + 1) * shared->part_size : UINT64_MAX);
    Status status =
        (shared ? matcher_scan_part : matcher_scan)(&lane->matcher, &file.source, path, lane->leaves, error);
    close(fd);
    *unreadable = file.source.failed;
    return status;
}

Status sieve_lane_decide(SieveLane *lane, const Hit *hit, bool *keep, Error *error) {
    Truth truth;
    TRY(judge_file(lane, hit, &truth, error));
    if (truth == TRUTH_OPEN) {
        bool unreadable = false;
        TRY(read_file(lane, hit, NULL, 0, &unreadable, error));
        lane->unreadable += unreadable;
        truth = matcher_evaluate(lane->rules->plan, lane->leaves);
    }
    *keep = truth == TRUTH_YES;
    return STATUS_OK;
}

// The plan's value, from the terms that any part has found, with `otherwise` for the rest.
static Truth evaluate_shared(SieveLane *lane, const SharedFile *file, Truth otherwise) {
    for (const MatcherTerm *term = lane->matcher.terms; term < lane->matcher.terms + lane->matcher.term_count; term++)
        lane->leaves[term->leaf] =
            (uint8_t)(__atomic_load_n(&file->found[term->leaf], __ATOMIC_RELAXED) ? TRUTH_YES : otherwise);
    return matcher_evaluate(lane->rules->plan, lane->leaves);
}

Status sieve_lane_decide_part(SieveLane *lane, const Hit *hit, SharedFile *file, uint32_t part, bool *keep,
                              Error *error) {
    Truth truth;
    TRY(judge_file(lane, hit, &truth, error));
    if (truth == TRUTH_OPEN && evaluate_shared(lane, file, TRUTH_OPEN) == TRUTH_OPEN) {
        bool unreadable = false;
        TRY(read_file(lane, hit, file, part, &unreadable, error));
        lane->unreadable += unreadable && !__atomic_exchange_n(&file->unreadable, true, __ATOMIC_RELAXED);
        for (const MatcherTerm *term = lane->matcher.terms; term < lane->matcher.terms + lane->matcher.term_count;
             term++) {
            if (lane->leaves[term->leaf] == TRUTH_YES)
                __atomic_store_n(&file->found[term->leaf], true, __ATOMIC_RELAXED);
        }
    }
    if (__atomic_add_fetch(&file->parts_done, 1, __ATOMIC_ACQ_REL) == file->part_count)
        *keep = (truth == TRUTH_OPEN ? evaluate_shared(lane, file, TRUTH_NO) : truth) == TRUTH_YES;
    return STATUS_OK;
}

// The members of one archive that have to be read.
typedef struct {
    Hit archive;
    uint8_t *verdicts;
    Buffer names;
    uint32_t *entries;
    size_t count, capacity;
} Wanted;

// Gives each member a verdict. That of one that has to be read is for the case that the archive does not yield it.
static Status choose_members(SieveLane *lane, Wanted *wanted, Error *error) {
    bool exists;
    Text path;
    TRY(check_exists(lane, &wanted->archive, &exists, error));
    TRY(build_path(lane, &wanted->archive, &path, error));
    size_t archive_size = path.size;
    Hit member = wanted->archive;
    uint32_t end = exists ? entry_end(member.snapshot, member.entry) : 0;
    while (++member.entry < end) {
        Truth truth;
        TRY(judge_unread(lane, &member, &truth, error));
        if (truth != TRUTH_OPEN) {
            wanted->verdicts[member.entry] |= truth == TRUTH_YES ? VERDICT_KEEP : 0;
            continue;
        }
        wanted->verdicts[member.entry] |= VERDICT_UNREADABLE | (keeps_without_contents(lane) ? VERDICT_KEEP : 0);
        if (!ARRAY_RESERVE(wanted->entries, wanted->capacity, wanted->count + 1))
            return error_no_memory(error);
        wanted->entries[wanted->count++] = member.entry;
        TRY(build_path(lane, &member, &path, error));
        members_append_name(&wanted->names, path, archive_size);
    }
    return buffer_status(&wanted->names, error);
}

// The bytes may belong to several hard links, so they are searched with all the other leaves open.
static Status decide_present_member(SieveLane *lane, const Wanted *wanted, Error *error) {
    const Plan *plan = lane->rules->plan;
    MemberReader *reader = &lane->members;
    Hit member = wanted->archive;
    member.entry = wanted->entries[reader->indexes[0]];
    Text path;
    TRY(build_path(lane, &member, &path, error));
    memset(lane->leaves, TRUTH_OPEN, plan_leaf_count(plan));
    TRY(matcher_scan(&lane->matcher, &reader->source, path, lane->leaves, error));
    for (size_t i = 0; i < reader->index_count; i++) {
        member.entry = wanted->entries[reader->indexes[i]];
        TRY(judge_facts(lane, &member, error));
        bool keep = matcher_evaluate(plan, lane->leaves) == TRUTH_YES;
        wanted->verdicts[member.entry] =
            (uint8_t)(VERDICT_TAKEN | (keep ? VERDICT_KEEP : 0) | (reader->source.failed ? VERDICT_UNREADABLE : 0));
    }
    return STATUS_OK;
}

static Status read_members(SieveLane *lane, const Wanted *wanted, Error *error) {
    Text path;
    TRY(build_path(lane, &wanted->archive, &path, error));
    HelperRequest request = {.action = UNPACK_SEARCH,
                             .charset = members_charset(wanted->archive.snapshot),
                             .names = buffer_text(&wanted->names),
                             .cancel = lane->rules->cancel};
    struct stat facts;
    int code = opener_open(&lane->opener, path, &facts, &request.fd);
    if (code)
        return check_resources(code, path, error);
    request.max_milliseconds = members_search_milliseconds((uint64_t)facts.st_size);
    Status status = members_request(&lane->members, &request, wanted->count, error);
    close(request.fd);
    for (bool more = true; status == STATUS_OK && more;) {
        status = members_next(&lane->members, &more, error);
        if (status == STATUS_OK && more)
            status = decide_present_member(lane, wanted, error);
    }
    return status;
}

Status sieve_lane_decide_archive(SieveLane *lane, const Hit *member, uint8_t *verdicts, Error *error) {
    Wanted wanted = {*member, verdicts};
    wanted.archive.entry = members_archive(member->snapshot, member->entry);
    Status status = choose_members(lane, &wanted, error);
    if (status == STATUS_OK && wanted.count && !hit_is_away(member))
        status = read_members(lane, &wanted, error);
    buffer_free(&wanted.names);
    free(wanted.entries);
    return status;
}
