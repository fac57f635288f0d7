// From the text of a query to a Plan.
#pragma once

#include "base/buffer.h"
#include "config/config.h"
#include "query/plan.h"
#include "query/visits.h"

enum { QUERY_MAX_SIZE = 4096, QUERY_MAX_TERMS = 256, QUERY_MAX_LEVELS = 32 };

// Where a plain word matches: one with no field, wildcard or slash. The last two leave negated words as they are.
typedef enum { WORDS_IN_NAME, WORDS_IN_PATH, WORDS_ABBREVIATED, WORDS_FUZZY } WordMode;

typedef struct {
    int64_t now;            // Unix seconds, for ages and `today`
    const SortOrder *order; // NULL for the default: rank if there is a fuzzy: term, else path
    const char *within;     // if not NULL, only what lies beneath this folder matches
    bool children_only;     // and then only its direct children
    WordMode words;
    bool hide_clutter;    // as if the query ended in !is:clutter
    const Config *config; // for saved:; may be NULL
    const Visits *visits; // for SORT_BEST; may be NULL
    bool for_hosts;       // the plan is for other hosts, which look up the folders and the owners that it names
    // Asked about a user or a group that this machine does not know; may be NULL.
    bool (*is_listed_owner)(const char *store, Column column, Text name);
    const char *store;
    bool (*follow_links)(const char *folder, Buffer *out); // typed_path_follow(), or NULL to take paths as they are
} QueryOptions;

// A query as it was probably meant. Zero-initialise it, and free its text.
typedef struct {
    Buffer text;
    const char *reason; // for its first change, as a clause in lower case
    size_t copied;      // how much of the query it stands for so far
} QueryCorrection;

// What compiling has to say besides the plan. Zero-initialise it, and free `hints`.
typedef struct {
    Buffer hints;      // likely slips, a line each
    size_t error_at;   // for STATUS_BAD_INPUT: the place in the text, in bytes
    size_t error_size; // may be 0 at the end of the text
    size_t unknown_at; // the place of the first label that looks like a field, is none, and has no hint
    size_t unknown_size;
    bool has_plain_words;       // that are not negated, so that another WordMode would match more
    QueryCorrection *corrected; // set it to get one
} QueryReport;

// Joins command-line arguments into a query, as the prompt would hold it. With `fixed`, each is one quoted term.
void query_join(Buffer *text, const char *const *arguments, size_t count, bool fixed);

// Appends text in the quotes that make it plain.
void query_append_quoted(Buffer *text, Text word);

// The name of a saved search, or NULL past the last.
const char *query_saved_name(const Config *config, size_t index);

// Resolves times, folders and user names, so the plan means the same in any process. The plan is to free(). The message
// of a bad query is one line; `report`, which may be NULL, has the place.
Status query_compile(Text text, const QueryOptions *options, Plan **plan, QueryReport *report, Error *error);

// Appends two lines that show the query and point at the place of its error.
void query_append_pointer(Buffer *out, Text text, const QueryReport *report);

// Reads KEY[,KEY] as --sort takes it, and completes it with the path.
Status query_parse_order(const char *text, SortOrder *order, Error *error);

// Reads a size such as 1.5G, as size: does.
Status query_parse_size(const char *text, uint64_t *bytes, Error *error);

// Reads a date or an age as modified: does, and gives the last second that it names.
Status query_parse_moment(const char *text, int64_t now, int64_t *moment, Error *error);

// Whether `size` bytes from another process are a plan that engines can run safely. They are aligned to 8 bytes.
Status plan_validate(const void *data, size_t size, Error *error);

// Whether files must be looked at: for their contents, or for where they lead.
bool plan_has_content(const Plan *plan);

// Whether a term asks for one of the flags.
bool plan_reads_flags(const Plan *plan, uint32_t flags);

// Whether a term or a sort key reads the column.
bool plan_reads_column(const Plan *plan, Column column);

// A plan with the same order and no LEAF_CONTENT, which matches every entry that `plan` may match. To free().
Status plan_without_content(const Plan *plan, Plan **narrowing, Error *error);

// The same, but each text: term becomes a LEAF_STORED_TEXT.
Status plan_with_stored_text(const Plan *plan, Plan **narrowing, Error *error);

// Whether text: terms are all that looks at files. plan_with_stored_text() is then exact for each file whose text is
// stored.
bool plan_reads_only_text(const Plan *plan);

// Appends the plan in words, with where each part runs.
void plan_explain(Buffer *out, const Plan *plan, bool on_gpu);

// Sets marks[i] for each byte of `path` that a term matched, and clears the others. For highlighting: a term that has
// no single place, or is negated, marks nothing. The name starts at `name_start`. One thread at a time.
typedef struct Marker Marker;
Status marker_open(const Plan *plan, Marker **marker, Error *error);
void marker_mark(Marker *marker, Text path, size_t name_start, bool *marks);
void marker_close(Marker *marker);
