// The one sink of every source of entries. Entries come from any number of threads, in any order that has a parent
// before its children. Finishing puts them in order, derives what follows from the tree, and writes the snapshot.
// A builder with a limit on its memory spills: its source then calls builder_spill() whenever builder_is_full().
//
// What builder_finish() derives:
// - ENTRY_HIDDEN: a dot name, or beneath one. The root of a crawl does not pass it on.
// - ENTRY_MEMBER: given, or beneath a member or a non-folder. ENTRY_WINDOWS: given, or beneath such an entry.
// - ENTRY_CLUTTER: given, named as clutter is, or beneath such an entry; never the root of a crawl.
// - ENTRY_IGNORED: given, or a member of such an entry. A folder does not pass it on: a work tree may start there.
// - ENTRY_EMPTY: a file of size 0; a childless folder without ENTRY_UNREADABLE, ENTRY_SKIPPED or BUILDER_OCCUPIED.
// - ENTRY_REPEAT: a non-folder of several links that an earlier path shares its device and inode with.
// - A folder's size and allocated size: the sum of the known ones of the non-folders beneath it, without repeats and
//   members. The value given for the folder itself only says whether it is known: the total is unknown if that value
//   and all beneath it are. It counts as unknown with ENTRY_UNREADABLE or ENTRY_SKIPPED. A folder inside an archive has
//   no total.
// - COLUMN_ENTRIES, except in an overlay: for a folder that is no member, the entries beneath it that are none. It is
//   unknown for a childless folder with ENTRY_UNREADABLE or ENTRY_SKIPPED.
#pragma once

#include "index-format/record.h"
#include "index-format/writer.h"

typedef struct Builder Builder;

// One thread's way into a builder. It lasts as long as the builder.
typedef struct BuilderInput BuilderInput;

// Flags for builder_add() and builder_add_flags() that are not stored.
enum {
    BUILDER_OCCUPIED = 1 << 29, // the folder holds something that was left out
    BUILDER_IMPLIED = 1 << 28,  // it stands in for an entry that may be added elsewhere; see builder_add()
};

typedef enum {
    BUILDER_DERIVE,      // as above
    BUILDER_KEEP_TOTALS, // for an overlay: totals and ENTRY_REPEAT stay as they were given
} BuilderMode;

Status builder_create(BuilderMode mode, Builder **builder, Error *error);

// Takes NULL.
void builder_destroy(Builder *builder);

// Bounds the memory, before anything is added. The pool and `cancel`, which may be NULL, serve builder_spill().
void builder_limit(Builder *builder, ScratchLimits limits, Pool *pool, const Cancel *cancel);

// Whether it is time for builder_spill(). Cheap, and from any thread. More may still be added.
bool builder_is_full(const Builder *builder);

// Counts memory that the source holds until the next spill.
void builder_charge(BuilderInput *input, size_t bytes);

// Sorts what was added, and moves it out of the way, while no input is in use. That ends all nodes, and what
// builder_name() gave, except that `nodes` are added anew with all above them, and replaced by their new ids.
Status builder_spill(Builder *builder, uint32_t *nodes, size_t count, Error *error);

// Makes all that has been spilled outlast the process: it is then the first `*size` bytes of the new file `path`. Later
// calls name the same file, and add to it.
Status builder_save(Builder *builder, const char *path, uint64_t *size, Error *error);

// Takes in what another builder saved, as if it had been added before all that this one has spilled and not loaded.
// STATUS_DAMAGED if the file is not what was saved, or another version of the program wrote it.
Status builder_load(Builder *builder, const char *path, uint64_t size, Error *error);

// A new input, from any thread. NULL without memory.
BuilderInput *builder_input(Builder *builder);
Builder *builder_of_input(const BuilderInput *input);

// The device of the entries that the input adds from now on, which tells hard links apart. It starts as 0, which means
// unknown: then files are taken to be one if they agree in inode, size and all three times.
void builder_set_device(BuilderInput *input, uint64_t device);

// Adds an entry beneath the node `parent`, which may come from another input, or a top entry for NO_ID. A crawl has one
// top entry, with the last component of the root as its name (empty for "/"). `name` holds no slash or NUL, and is
// copied. `node` may be NULL. STATUS_BAD_INPUT past MAX_NAME_SIZE, MAX_DEPTH or MAX_ENTRIES.
//
// Siblings of one name become one entry, with the children of all. Its facts are those that came last without
// BUILDER_IMPLIED, and the others with it only add their flags and fill in what is unknown. If it has children, it is a
// folder or an archive, as path_tree_add() decides.
Status builder_add(BuilderInput *input, uint32_t parent, Text name, const EntryFacts *facts, uint32_t *node,
                   Error *error);

// What a node was given. The name is NUL-terminated, and lasts as long as the node. These and the two functions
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

// Gives the archive `node` the members of the donor's `entry`, which has the same absolute path. They stay as they are
// there, and `node` takes no other children. `grafted` is false, and nothing is added, if they are damaged or the roots
// differ. Damage that arises later fails builder_finish().
Status builder_graft(BuilderInput *input, uint32_t node, uint32_t entry, bool *grafted, Error *error);

// Records something that was skipped or could not be read, from any thread. The snapshot gets the label's notes and
// then these, by path. A failed allocation is reported by builder_finish().
void builder_note(Builder *builder, SnapshotNote note);

// Adds to the label's records, from any thread. One that was added a moment ago costs nothing more.
void builder_record(Builder *builder, RecordKind kind, int64_t key, Text bytes);

// Writes the snapshot, once no input is in use. After it, only builder_destroy() may be called. `entries` may be NULL.
Status builder_finish(Builder *builder, const SnapshotLabel *label, const SnapshotOutput *output, uint32_t *entries,
                      Error *error);
