// What groups are made by: the keys of --group-by, their labels, and the query terms that select one group.
#pragma once

#include "base/buffer.h"
#include "engine/group.h"
#include "search/years.h"

typedef enum {
    GROUP_EXTENSION,
    GROUP_TYPE,
    GROUP_USER,
    GROUP_YEAR,
    GROUP_FOLDER,
    GROUP_OWNING_GROUP,
    GROUP_SIZE,
    GROUP_AGE,
    GROUP_IDLE,
    GROUP_FIELD_COUNT,
} GroupField;

typedef struct {
    GroupField field;
    uint32_t depth; // for GROUP_FOLDER: that of the ancestor; MAX_DEPTH for the parent
} GroupKey;

// Which groups are wanted. With no keys, there is one group of all.
typedef struct {
    GroupKey keys[GROUP_MAX_KEYS];
    uint32_t key_count;
    GroupOrder order;
    bool usage;           // allocated bytes, no members, and each hard-linked file once
    bool with_total;      // also add up the groups past the limit, which may take a second pass
    int64_t now;          // Unix seconds, for GROUP_AGE and GROUP_IDLE
    uint64_t limit;       // only so many of the first; UINT64_MAX for all
    const YearZone *zone; // for GROUP_YEAR; NULL for that of this process
} GroupQuery;

// A group's value for one key.
typedef struct {
    const char *text; // NULL if unknown; empty for no extension
    int64_t number;   // the type, id, year or class that the text stands for; for a folder, GROUP_FOLDER_* bits
} GroupLabel;

enum {
    GROUP_FOLDER_BACKSLASHES = 1, // a Windows path that is printed so
    GROUP_FOLDER_TOP = 2,         // the folder above a snapshot's top entries
    GROUP_FOLDER_WHOLE = 4,       // the group holds all beneath the folder, not just its children
};

// Adds the keys of KEY[,KEY[,KEY]] to those that the query has.
Status group_keys_parse(const char *text, GroupQuery *query, Error *error);

// Appends a key as group_keys_parse() reads it.
void group_keys_append_name(Buffer *out, GroupKey key);

// Appends the query terms that match one label's files, separated by spaces. False if the language has none.
bool group_keys_append_terms(Buffer *out, GroupKey key, const GroupLabel *label);

// The rest is for the tally.

// How engines read the key. For a key with classes the caller adds the bounds.
GroupAxis group_keys_axis(GroupKey key);

enum { GROUP_MAX_CLASS_BOUNDS = 8 };

// Writes the ascending values at which the classes of GROUP_SIZE, GROUP_AGE or GROUP_IDLE change, and says how many.
uint32_t group_keys_class_bounds(GroupField field, int64_t now, int64_t bounds[GROUP_MAX_CLASS_BOUNDS]);

// The number of a class, in the order of its labels, from how many of those bounds a value has reached.
int64_t group_keys_class(GroupField field, int64_t reached);

// Appends the text of a label of any field but GROUP_EXTENSION and GROUP_FOLDER.
void group_keys_append_label(Buffer *out, GroupField field, int64_t number);
