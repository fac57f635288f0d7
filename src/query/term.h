// One word of a query on its way into a draft, and the functions that read each kind.
#pragma once

#include "query/best_order.h"
#include "query/draft.h"
#include "query/fields.h"
#include "query/query.h"

enum { TERM_ON_PATH = 1, TERM_HAS_CASE = 2, TERM_IS_REGEX = 4, TERM_ON_TARGET = 8 };

typedef struct Term Term;

struct Term {
    Draft *draft;
    BestOrder *best; // gets the words that names should fit; NULL if the order has no use for them
    QueryReport *report;
    Error *error;
    int64_t now;
    const QueryOptions *options;
    // Reads a query that the word stands for, as a group.
    Status (*read_query)(const Term *term, Text text, DraftNode *node);
    void *parser;
    Text query;
    Text source;       // the word as it was typed
    size_t start;      // of the word in the query
    Text group_fields; // those before the groups that it stands in, as in path:(a OR b)
    bool negated;      // an odd number of times
    bool in_saved;     // `query` is not the one that was typed

    unsigned modifiers;     // TERM_*
    const char *field;      // its name, or NULL
    Text typed;             // after the fields
    Text value;             // the same without quotes, and NUL-terminated
    const bool *quoted;     // for each byte of the value, whether it stood in quotes
    const uint16_t *places; // for each byte of the value and its end, the place in the query
    bool is_plain;          // no field reads the value
    Text unknown_field;     // then, the label with which it starts, if that looks like a field
    const char *widened_by; // then, the field and colon that the options give it, or NULL
};

typedef Status TermReader(const Term *term, DraftNode *node);

// Reads the word in `source`, whatever its kind. The members from `modifiers` on are its to fill.
Status field_read_word(Term *term, DraftNode *node);

// Whether a word that starts so is a regex.
bool field_starts_regex(Text word);

// The size of the fields and colons with which a word starts, or 0. `takes`, which may be NULL, gets what follows.
size_t field_prefix_size(Text word, FieldTakes *takes);

// The same if they end in a text: that takes a phrase.
size_t field_phrase_prefix_size(Text word);

// The same if they can apply to a group, and a parenthesis follows them.
size_t field_group_prefix_size(Text word);

// The letters that start the word, if one of `ends` follows them. Else empty.
Text field_label(Text word, const char *ends);

bool field_exists(Text label);

// Whether the field of this name, which may be NULL, takes a list with commas.
bool field_takes_list(const char *name);

// A bad query, at `part` of the value.
Status term_fail(const Term *term, Text part, const char *format, ...) __attribute__((format(printf, 3, 4)));

// Gives `part` of the value as the place of a failure that has its message already. Passes on the status.
Status term_place(const Term *term, Text part, Status status);

void term_hint(const Term *term, const char *format, ...) __attribute__((format(printf, 2, 3)));

// ORs what `read` makes of each item of the value. Any of `separators` separates them, and an empty one is an error.
typedef Status ItemReader(const Term *term, Text item, void *context, DraftNode *node);
Status term_read_list(const Term *term, const char *separators, ItemReader *read, void *context, DraftNode *node);

// Whether `text` is `word`, which is in lower case, with A-Z folded.
bool term_is_word(Text text, const char *word);

// name_terms.c
TermReader term_read_plain, term_read_glob, term_read_regex, term_read_exact, term_read_fuzzy, term_read_content,
    term_read_abbreviation, term_read_start, term_read_end;

// Whether plain text has no wildcard or slash.
bool term_is_plain_word(const Term *term);

// text_terms.c
TermReader term_read_text;

// Tells the order about a term that `read` has read, if it is a word for names to fit.
Status term_note_word(const Term *term, TermReader *read);

// list_terms.c
TermReader term_read_listed;

// saved_terms.c
TermReader term_read_saved;

// reference_terms.c
TermReader term_read_same_file, term_read_newer;

// extension_terms.c
TermReader term_read_extensions, term_read_kinds;
const char *term_kind_name(size_t index);

// fact_terms.c
TermReader term_read_types, term_read_beneath, term_read_children, term_read_column, term_read_inode, term_read_users,
    term_read_groups, term_read_permissions, term_read_states;

// A symbolic link that passes a test of where it leads now.
DraftNode term_link_leaf(const Term *term, LeafSubject subject, unsigned flags, Text pattern);

const char *term_type_name(size_t index);
const char *term_state_name(size_t index);
const char *term_flag_name(int64_t flag); // as is: calls it

// times.c
const char *term_period_name(size_t index);
