// The one sink of every source of entries. Entries come from any number of threads, in any order that has a parent
// before its children. Finishing puts them in order, derives what follows from the tree, and writes the snapshot.
//
// What builder_finish() derives:
// - ENTRY_HIDDEN: a dot name, or beneath one. The root of a crawl does not pass it on.
// - ENTRY_MEMBER: given, or beneath a member or a non-folder. ENTRY_WINDOWS: given, or beneath such an entry.
// - ENTRY_EMPTY: a file of size 0; a childless folder without ENTRY_UNREADABLE, ENTRY_SKIPPED or BUILDER_OCCUPIED.
// - ENTRY_REPEAT: a non-folder of several links that an earlier path shares its device and inode with.
// - A folder's size and allocated size: the sum of the known ones of the non-folders beneath it, without repeats and
//   members. The value given for the folder itself only says whether it is known: the total is unknown if that value
//   and all beneath it are. It counts as unknown with ENTRY_UNREADABLE or ENTRY_SKIPPED. A folder inside an archive has
//   no total.
#pragma once

#include "index-format/writer.h"

typedef struct Builder Builder;

// One thread's way into a builder. It lasts as long as the builder.
typedef struct BuilderInput BuilderInput;

// A flag for builder_add() and builder_add_flags() that is not stored: the folder holds something that was left out.
enum { BUILDER_OCCUPIED = 1 << 29 };

typedef enum {
    BUILDER_DERIVE,      // as above
    BUILDER_KEEP_TOTALS, // for an overlay: totals and ENTRY_REPEAT stay as they were given
} BuilderMode;

Status builder_create(BuilderMode mode, Builder **builder, Error *error);

// Takes NULL.
void builder_destroy(Builder *builder);

// A new input, from any thread. NULL without memory.
BuilderInput *builder_input(Builder *builder);
Builder *builder_of_input(const BuilderInput *input);

// The device of the entries that the input adds from now on, which tells hard links apart. It starts as 0, which means
// unknown: then files are taken to be one if they agree in inode, size and all three times.
void builder_set_device(BuilderInput *input, uint64_t device);

// Adds an entry beneath the node `parent`, which may come from another input, or a top entry for NO_ID. A crawl has one
// top entry, with the last component of the root as its name (empty for "/"). `name` holds no slash or NUL, and is
// copied. Siblings should differ in name: of several that do not, one is kept, with all beneath it. `node` may be NULL.
// STATUS_BAD_INPUT past MAX_NAME_SIZE, MAX_DEPTH or MAX_ENTRIES.
Status builder_add(BuilderInput *input, uint32_t parent, Text name, const EntryFacts *facts, uint32_t *node,
                   Error *error);

// What a node was given. The name is NUL-terminated, and lasts as long as the builder. These and the two functions
// after them take a node of any input, but no other thread may use a node while its facts are being replaced.
Text builder_name(const Builder *builder, uint32_t node);
uint32_t builder_flags(const Builder *builder, uint32_t node);
EntryFacts builder_facts(const Builder *builder, uint32_t node);

// Replaces a node's facts, type and flags included.
Status builder_set_facts(BuilderInput *input, uint32_t node, const EntryFacts *facts, Error *error);

// Sets more ENTRY_* bits.
void builder_add_flags(Builder *builder, uint32_t node, uint32_t flags);

// Names the one snapshot that builder_graft() takes from, and keeps it open. False if it cannot serve: its names are
// damaged, or in the order of another Unicode version.
bool builder_set_donor(Builder *builder, const Snapshot *donor, Pool *pool);

// Gives the archive `node` the members of the donor's `entry`, which has the same absolute path, from any thread. They
// stay as they are there and get no nodes, and `node` takes no other children. `grafted` is false, and nothing is
// added, if they are damaged or the roots differ. Damage that arises later fails builder_finish().
Status builder_graft(Builder *builder, uint32_t node, uint32_t entry, bool *grafted, Error *error);

// Records something that was skipped or could not be read, from any thread. The snapshot gets the label's notes and
// then these, by path. A failed allocation is reported by builder_finish().
void builder_note(Builder *builder, SnapshotNote note);

// Writes the snapshot, once no input is in use. After it, only builder_destroy() may be called. `entries` may be NULL.
Status builder_finish(Builder *builder, const SnapshotLabel *label, const SnapshotOutput *output, uint32_t *entries,
                      Error *error);
