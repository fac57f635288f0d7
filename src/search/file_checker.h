// One thread of a file filter. A candidate is first evaluated without its contents, and read only if that leaves the
// plan open.
#pragma once

#include "search/layer_texts.h"
#include "search/misses.h"
#include "search/search.h"

typedef struct {
    const Plan *plan;
    bool existing;
    bool has_content;
    const Cancel *cancel;
    const LayerTexts *texts; // with which the engines have found the candidates
    bool reads_only_text;
    bool recheck;
} FileFilterRules;

// The bits of a member's verdict.
enum { VERDICT_TAKEN = 1, VERDICT_KEEP = 2, VERDICT_UNREADABLE = 4 };

// A file that several checkers search, each in some of its parts. Set the first two, and zero the rest.
typedef struct SharedFile {
    uint64_t part_size;
    uint32_t part_count;
    uint32_t parts_done;
    bool unreadable;
    bool found[]; // by leaf
} SharedFile;

typedef struct FileChecker FileChecker;

// The rules outlive the checker.
Status file_checker_open(const FileFilterRules *rules, FileChecker **checker, Error *error);

// Takes NULL.
void file_checker_close(FileChecker *checker);

// Decides a candidate that is no member.
Status file_checker_decide(FileChecker *checker, const Hit *hit, bool *keep, Error *error);

// Searches one part of a candidate. The call that is the last to end sets `*keep`.
Status file_checker_decide_part(FileChecker *checker, const Hit *hit, SharedFile *file, uint32_t part, bool *keep,
                                Error *error);

// Decides all members of the archive that holds `member`, in one pass, and adds to their `verdicts`, by entry.
Status file_checker_decide_archive(FileChecker *checker, const Hit *member, uint8_t *verdicts, Error *error);

// Lets go of the open folder, which would keep a drive from being unmounted, and adds what it has missed
// since the last call.
void file_checker_rest(FileChecker *checker, FileMisses *misses);
