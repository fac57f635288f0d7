#include "search/file_checker.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/quote.h"
#include "content/matcher.h"
#include "content/members.h"
#include "engine/binding.h"
#include "fs/opener.h"
#include "query/query.h"
#include "search/link_checker.h"
#include "search/live_facts.h"
#include "search/text_checker.h"
#include "text/document_format.h"

typedef struct {
    const Snapshot *snapshot;
    Evaluator *evaluator;
} SnapshotEvaluator;

struct FileChecker {
    const FileFilterRules *rules;
    Matcher matcher;
    LinkChecker links; // without a plan if that has no leaf for it
    TextChecker text;  // likewise
    Opener opener;
    LiveFacts live; // for a recheck
    PathBuilder paths;
    MemberReader members;
    SnapshotEvaluator *evaluators;
    size_t evaluator_count, evaluator_capacity;
    FileMisses misses;
    uint8_t leaves[]; // a Truth for each of the plan's
};

Status file_checker_open(const FileFilterRules *rules, FileChecker **checker, Error *error) {
    if (!(*checker = calloc(1, sizeof **checker + plan_leaf_count(rules->plan))))
        return error_no_memory(error);
    (*checker)->rules = rules;
    if (link_checker_is_needed(rules->plan))
        (*checker)->links.plan = rules->plan;
    if (plan_has_text(rules->plan))
        (*checker)->text = (TextChecker){rules->plan, .extractor.cancel = rules->cancel};
    Status status = matcher_open(&(*checker)->matcher, rules->plan, rules->cancel, error);
    if (status != STATUS_OK) {
        file_checker_close(*checker);
        *checker = NULL;
    }
    return status;
}

void file_checker_close(FileChecker *checker) {
    if (!checker)
        return;
    for (size_t i = 0; i < checker->evaluator_count; i++)
        evaluator_close(checker->evaluators[i].evaluator);
    free(checker->evaluators);
    matcher_close(&checker->matcher);
    link_checker_close(&checker->links);
    text_checker_close(&checker->text);
    opener_close(&checker->opener);
    live_facts_close(&checker->live);
    path_free(&checker->paths);
    members_close(&checker->members);
    free(checker);
}

void file_checker_rest(FileChecker *checker, FileMisses *misses) {
    opener_close(&checker->opener);
    opener_close(&checker->live.opener);
    opener_close(&checker->text.extractor.opener);
    misses->unreadable += checker->misses.unreadable;
    misses->documents += checker->misses.documents;
    misses->lacks_pdftotext |= checker->misses.lacks_pdftotext;
    checker->misses = (FileMisses){0};
}

static Status find_evaluator(FileChecker *checker, const Hit *hit, Evaluator **evaluator, Error *error) {
    for (size_t i = 0; i < checker->evaluator_count; i++) {
        *evaluator = checker->evaluators[i].evaluator;
        if (checker->evaluators[i].snapshot == hit->snapshot)
            return STATUS_OK;
    }
    if (!ARRAY_RESERVE(checker->evaluators, checker->evaluator_capacity, checker->evaluator_count + 1))
        return error_no_memory(error);
    EngineJob job = {.snapshot = hit->snapshot,
                     .plan = checker->rules->plan,
                     .offline = hit->offline,
                     .cancel = checker->rules->cancel};
    TRY(evaluator_open(&job, evaluator, error));
    checker->evaluators[checker->evaluator_count++] = (SnapshotEvaluator){hit->snapshot, *evaluator};
    return STATUS_OK;
}

static Status judge_link(FileChecker *checker, const Hit *hit, Error *error) {
    bool unreadable = true;
    if (!hit_is_away(hit) && !(entry_flags(hit->snapshot, hit->entry) & ENTRY_MEMBER)) {
        Text path;
        TRY(path_build_checked(&checker->paths, hit->snapshot, hit->entry, &path, error));
        TRY(link_checker_decide(&checker->links, path, checker->leaves, &unreadable, error));
    }
    checker->misses.unreadable += unreadable;
    return STATUS_OK;
}

static Status check_resources(int code, Text path, Error *error) {
    return opener_is_exhausted(code) ? error_system(error, code, "cannot open %s", quoted_text(path).text) : STATUS_OK;
}

// Whether the entry's value comes from the disk, and not from the snapshot.
static bool is_live(const FileChecker *checker, const Hit *hit, Column column) {
    return checker->rules->recheck && column < FACT_COUNT && !(entry_flags(hit->snapshot, hit->entry) & ENTRY_MEMBER);
}

static int64_t value_of(const FileChecker *checker, const Hit *hit, Column column) {
    return is_live(checker, hit, column) ? checker->live.facts.value[column]
                                         : column_value(hit->snapshot, column, hit->entry);
}

// A member has only whole seconds, and a file on an absent drive is not one that is here.
static Status judge_status(FileChecker *checker, const Hit *hit, const PlanLeaf *leaf, bool *matches, Error *error) {
    bool is_newer = leaf->subject == SUBJECT_NEWER;
    if (value_of(checker, hit, leaf->column) != leaf->low || entry_flags(hit->snapshot, hit->entry) & ENTRY_MEMBER)
        return STATUS_OK;
    if (hit_is_away(hit)) {
        checker->misses.unreadable += is_newer || !hit->snapshot->root;
        return STATUS_OK;
    }
    Text path;
    struct stat now;
    TRY(path_build_checked(&checker->paths, hit->snapshot, hit->entry, &path, error));
    int code = opener_examine(&checker->opener, path, &now);
    if (code)
        checker->misses.unreadable++;
    else if (is_newer)
        *matches = now.st_mtime > leaf->low || (now.st_mtime == leaf->low && now.st_mtim.tv_nsec > leaf->high);
    else
        *matches = (int64_t)now.st_ino == leaf->low && (int64_t)now.st_dev == leaf->high;
    return check_resources(code, path, error);
}

// Decides the leaves that need no contents.
static Status judge_facts(FileChecker *checker, const Hit *hit, Error *error) {
    const Plan *plan = checker->rules->plan;
    Evaluator *evaluator = NULL;
    TRY(find_evaluator(checker, hit, &evaluator, error));
    for (uint32_t leaf = 0; leaf < plan_leaf_count(plan); leaf++) {
        bool matches = false;
        if (leaf_is_column(plan_leaf(plan, leaf)))
            matches = leaf_accepts_value(plan_leaf(plan, leaf), value_of(checker, hit, plan_leaf(plan, leaf)->column));
        else if (plan_leaf(plan, leaf)->kind != LEAF_CONTENT)
            TRY(evaluator_leaf(evaluator, leaf, hit->entry, &matches, error));
        else if (leaf_is_status(plan_leaf(plan, leaf)))
            TRY(judge_status(checker, hit, plan_leaf(plan, leaf), &matches, error));
        else if (leaf_reads_bytes(plan_leaf(plan, leaf)))
            continue;
        checker->leaves[leaf] = matches;
    }
    return checker->links.plan && entry_type(hit->snapshot, hit->entry) == TYPE_LINK ? judge_link(checker, hit, error)
                                                                                     : STATUS_OK;
}

static bool keeps_without_contents(FileChecker *checker) {
    matcher_assume(&checker->matcher, TRUTH_NO, checker->leaves);
    return matcher_evaluate(checker->rules->plan, checker->leaves) == TRUTH_YES;
}

static bool has_text(const FileChecker *checker, const Hit *hit) {
    return checker->text.plan && (entry_flags(hit->snapshot, hit->entry) & TEXT_COVERAGE_MASK) == TYPE_FILE;
}

// Whether being a candidate is proof of a match.
static bool is_decided_by_engine(const FileChecker *checker, const Hit *hit) {
    const FileFilterRules *rules = checker->rules;
    return rules->reads_only_text &&
           stored_text_of(layer_texts_of(rules->texts, hit->snapshot), hit->entry) != TEXT_UNREAD;
}

// Decides an entry as far as the snapshot allows.
static Status evaluate_unread(FileChecker *checker, const Hit *hit, Truth *truth, Error *error) {
    *truth = TRUTH_YES;
    if (!checker->rules->recheck && (!checker->rules->has_content || is_decided_by_engine(checker, hit)))
        return STATUS_OK;
    TRY(judge_facts(checker, hit, error));
    if (has_text(checker, hit))
        text_checker_assume(&checker->text, TRUTH_OPEN, checker->leaves);
    matcher_assume(&checker->matcher, entry_type(hit->snapshot, hit->entry) == TYPE_FILE ? TRUTH_OPEN : TRUTH_NO,
                   checker->leaves);
    *truth = matcher_evaluate(checker->rules->plan, checker->leaves);
    return STATUS_OK;
}

// Whether an entry passes `existing`.
static Status check_exists(FileChecker *checker, const Hit *hit, bool *exists, Error *error) {
    *exists = !checker->rules->existing;
    if (*exists || hit_is_away(hit))
        return STATUS_OK;
    Text path;
    TRY(path_build_checked(&checker->paths, hit->snapshot, hit->entry, &path, error));
    int code = opener_probe(&checker->opener, path);
    *exists = code == 0;
    return check_resources(code, path, error);
}

// Reads the entry's facts for a recheck. What cannot be examined does not pass.
static Status read_live(FileChecker *checker, const Hit *hit, bool *is_present, Error *error) {
    LiveState state = LIVE_PRESENT;
    if (checker->rules->recheck)
        TRY(live_facts_read(&checker->live, hit, plan_reads_flags(checker->rules->plan, ENTRY_EMPTY), &state, error));
    checker->misses.unreadable += state == LIVE_UNKNOWN;
    *is_present = state == LIVE_PRESENT;
    return STATUS_OK;
}

// Decides all that needs no contents. TRUTH_OPEN means that the file has to be read.
static Status judge_file(FileChecker *checker, const Hit *hit, Truth *truth, Error *error) {
    bool exists = true;
    *truth = TRUTH_NO;
    TRY(read_live(checker, hit, &exists, error));
    if (exists)
        TRY(evaluate_unread(checker, hit, truth, error));
    if (*truth != TRUTH_NO)
        TRY(check_exists(checker, hit, &exists, error));
    if (!exists)
        *truth = TRUTH_NO;
    return STATUS_OK;
}

// Sets the content leaves from a file, or from one part of it if it is `shared`.
static Status read_file(FileChecker *checker, const Hit *hit, const SharedFile *shared, uint32_t part, bool *unreadable,
                        Error *error) {
    Text path;
    TRY(path_build_checked(&checker->paths, hit->snapshot, hit->entry, &path, error));
    struct stat facts;
    int fd = -1;
    int code = hit_is_away(hit) ? 0 : opener_open(&checker->opener, path, &facts, &fd);
    if (fd < 0) {
        *unreadable = code != OPENER_NOT_REGULAR;
        matcher_assume(&checker->matcher, TRUTH_NO, checker->leaves);
        return check_resources(code, path, error);
    }
    FileSource file = source_of_file(fd, (uint64_t)facts.st_size);
    if (shared)
        file = source_of_part(fd, part * shared->part_size,
                              part + 1 < shared->part_count ? (part + 1) * shared->part_size : UINT64_MAX);
    Status status =
        (shared ? matcher_scan_part : matcher_scan)(&checker->matcher, &file.source, path, checker->leaves, error);
    close(fd);
    *unreadable = file.source.failed;
    return status;
}

// Sets the text leaves from the stored text, or else from the file.
static Status read_text(FileChecker *checker, const Hit *hit, bool *unreadable, Error *error) {
    Document *document = &checker->text.document;
    document_reset(document);
    const StoredText *texts = layer_texts_of(checker->rules->texts, hit->snapshot);
    uint32_t stored = stored_text_of(texts, hit->entry);
    *unreadable = stored == TEXT_UNREAD && hit_is_away(hit);
    if (stored < TEXT_UNREAD) {
        TRY(stored_text_append(texts, stored, &checker->text.cursor, &document->text, error));
    } else if (stored == TEXT_UNREAD && !*unreadable) {
        Text path;
        TRY(path_build_checked(&checker->paths, hit->snapshot, hit->entry, &path, error));
        TRY(extractor_read_path(&checker->text.extractor, path, document, error));
        *unreadable = document->problem.size != 0;
        checker->misses.lacks_pdftotext |= text_equal(buffer_text(&document->problem), text_of(PDFTOTEXT_MISSING));
    }
    return text_checker_decide(&checker->text, checker->leaves, error);
}

// Counts a file in whose bytes a content term has found nothing, if its words are not in its bytes.
static void note_if_document(FileChecker *checker, const Hit *hit) {
    bool found = false;
    for (size_t i = 0; i < checker->matcher.term_count; i++)
        found |= checker->leaves[checker->matcher.terms[i].leaf] == TRUTH_YES;
    if (!found && !checker->text.plan)
        checker->misses.documents +=
            document_hides_words(name_bytes(hit->snapshot, entry_name(hit->snapshot, hit->entry), false));
}

Status file_checker_decide(FileChecker *checker, const Hit *hit, bool *keep, Error *error) {
    Truth truth;
    bool lacks_text = false;
    bool lacks_bytes = false;
    TRY(judge_file(checker, hit, &truth, error));
    if (truth == TRUTH_OPEN && has_text(checker, hit)) {
        TRY(read_text(checker, hit, &lacks_text, error));
        truth = matcher_evaluate(checker->rules->plan, checker->leaves);
    }
    if (truth == TRUTH_OPEN) {
        TRY(read_file(checker, hit, NULL, 0, &lacks_bytes, error));
        truth = matcher_evaluate(checker->rules->plan, checker->leaves);
        if (!lacks_bytes)
            note_if_document(checker, hit);
    }
    checker->misses.unreadable += lacks_text || lacks_bytes;
    *keep = truth == TRUTH_YES;
    return STATUS_OK;
}

// The plan's value, from the terms that any part has found, with `otherwise` for the rest.
static Truth evaluate_shared(FileChecker *checker, const SharedFile *file, Truth otherwise) {
    for (const MatcherTerm *term = checker->matcher.terms; term < checker->matcher.terms + checker->matcher.term_count;
         term++)
        checker->leaves[term->leaf] =
            (uint8_t)(__atomic_load_n(&file->found[term->leaf], __ATOMIC_RELAXED) ? TRUTH_YES : otherwise);
    return matcher_evaluate(checker->rules->plan, checker->leaves);
}

Status file_checker_decide_part(FileChecker *checker, const Hit *hit, SharedFile *file, uint32_t part, bool *keep,
                                Error *error) {
    Truth truth;
    TRY(judge_file(checker, hit, &truth, error));
    if (truth == TRUTH_OPEN && evaluate_shared(checker, file, TRUTH_OPEN) == TRUTH_OPEN) {
        bool unreadable = false;
        TRY(read_file(checker, hit, file, part, &unreadable, error));
        checker->misses.unreadable += unreadable && !__atomic_exchange_n(&file->unreadable, true, __ATOMIC_RELAXED);
        for (const MatcherTerm *term = checker->matcher.terms;
             term < checker->matcher.terms + checker->matcher.term_count; term++) {
            if (checker->leaves[term->leaf] == TRUTH_YES)
                __atomic_store_n(&file->found[term->leaf], true, __ATOMIC_RELAXED);
        }
    }
    if (__atomic_add_fetch(&file->parts_done, 1, __ATOMIC_ACQ_REL) < file->part_count)
        return STATUS_OK;
    *keep = (truth == TRUTH_OPEN ? evaluate_shared(checker, file, TRUTH_NO) : truth) == TRUTH_YES;
    if (truth == TRUTH_OPEN && !file->unreadable)
        note_if_document(checker, hit);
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
static Status choose_members(FileChecker *checker, Wanted *wanted, Error *error) {
    bool exists;
    Text path;
    TRY(check_exists(checker, &wanted->archive, &exists, error));
    Hit member = wanted->archive;
    if (exists)
        TRY(read_live(checker, &(Hit){member.snapshot, member.entry + 1, member.root, member.offline}, &exists, error));
    TRY(path_build_checked(&checker->paths, wanted->archive.snapshot, wanted->archive.entry, &path, error));
    size_t archive_size = path.size;
    uint32_t end = exists ? entry_end(member.snapshot, member.entry) : 0;
    while (++member.entry < end) {
        Truth truth;
        TRY(evaluate_unread(checker, &member, &truth, error));
        if (truth != TRUTH_OPEN) {
            wanted->verdicts[member.entry] |= truth == TRUTH_YES ? VERDICT_KEEP : 0;
            continue;
        }
        wanted->verdicts[member.entry] |= VERDICT_UNREADABLE | (keeps_without_contents(checker) ? VERDICT_KEEP : 0);
        if (!ARRAY_RESERVE(wanted->entries, wanted->capacity, wanted->count + 1))
            return error_no_memory(error);
        wanted->entries[wanted->count++] = member.entry;
        TRY(path_build_checked(&checker->paths, member.snapshot, member.entry, &path, error));
        members_append_name(&wanted->names, path, archive_size);
    }
    return buffer_status(&wanted->names, error);
}

// The bytes may belong to several hard links, so they are searched with all the other leaves open.
static Status decide_present_member(FileChecker *checker, const Wanted *wanted, Error *error) {
    const Plan *plan = checker->rules->plan;
    MemberReader *reader = &checker->members;
    Hit member = wanted->archive;
    member.entry = wanted->entries[reader->indexes[0]];
    Text path;
    TRY(path_build_checked(&checker->paths, member.snapshot, member.entry, &path, error));
    memset(checker->leaves, TRUTH_OPEN, plan_leaf_count(plan));
    TRY(matcher_scan(&checker->matcher, &reader->source, path, checker->leaves, error));
    for (size_t i = 0; i < reader->index_count; i++) {
        member.entry = wanted->entries[reader->indexes[i]];
        TRY(judge_facts(checker, &member, error));
        bool keep = matcher_evaluate(plan, checker->leaves) == TRUTH_YES;
        wanted->verdicts[member.entry] =
            (uint8_t)(VERDICT_TAKEN | (keep ? VERDICT_KEEP : 0) | (reader->source.failed ? VERDICT_UNREADABLE : 0));
    }
    return STATUS_OK;
}

static Status read_members(FileChecker *checker, const Wanted *wanted, Error *error) {
    Text path;
    TRY(path_build_checked(&checker->paths, wanted->archive.snapshot, wanted->archive.entry, &path, error));
    HelperRequest request = {.action = UNPACK_SEARCH,
                             .charset = members_charset(wanted->archive.snapshot),
                             .names = buffer_text(&wanted->names),
                             .cancel = checker->rules->cancel};
    struct stat facts;
    int code = opener_open(&checker->opener, path, &facts, &request.fd);
    if (code)
        return check_resources(code, path, error);
    request.max_milliseconds = members_search_milliseconds((uint64_t)facts.st_size);
    Status status = members_request(&checker->members, &request, wanted->count, error);
    close(request.fd);
    for (bool more = true; status == STATUS_OK && more;) {
        status = members_next(&checker->members, &more, error);
        if (status == STATUS_OK && more)
            status = decide_present_member(checker, wanted, error);
    }
    return status;
}

Status file_checker_decide_archive(FileChecker *checker, const Hit *member, uint8_t *verdicts, Error *error) {
    Wanted wanted = {*member, verdicts};
    wanted.archive.entry = members_archive(member->snapshot, member->entry);
    Status status = choose_members(checker, &wanted, error);
    if (status == STATUS_OK && wanted.count && !hit_is_away(member))
        status = read_members(checker, &wanted, error);
    buffer_free(&wanted.names);
    free(wanted.entries);
    return status;
}
