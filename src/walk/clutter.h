// Which entries of the disk are ignored by git, and which are clutter. A cursor stands in one folder at a time, and
// knows the rules that hold there. It is for one thread.
#pragma once

#include "base/buffer.h"

// The kind of the note on a folder with an ignore file that is too large, and its reason.
#define NOTE_IGNORE_FILE "ignore-file"
#define CLUTTER_REASON_CUT "only the first 256 KiB of its ignore file count"

typedef struct ClutterCursor ClutterCursor;

// `root` is absolute and real. NULL without memory.
ClutterCursor *clutter_open(const char *root);

// Takes NULL.
void clutter_close(ClutterCursor *cursor);

// Moves to the folder `fd`, whose `path` is the root's or lies beneath it, and reads its rules. Those of the folders
// above are read unless the cursor was already beneath them. `listing` is all that getdents64() gives for the folder,
// which spares looking for files that are not there; it has no data if it is not at hand. It holds at most two
// descriptors, for a moment.
Status clutter_enter(ClutterCursor *cursor, Text path, int fd, Text listing, Error *error);

// Whether the cursor stands in that folder.
bool clutter_is_at(const ClutterCursor *cursor, Text path);

// ENTRY_IGNORED and ENTRY_CLUTTER for the cursor's folder itself.
uint32_t clutter_of_folder(const ClutterCursor *cursor);

// The same for one of its entries. A folder is also clutter if clutter_is_tagged() says so.
uint32_t clutter_of_entry(const ClutterCursor *cursor, Text name, bool is_folder);

// Whether a folder says of itself that it is a cache or a Python environment.
bool clutter_is_tagged(int fd);

// Whether an ignore file of the cursor's folder was too large to be read whole.
bool clutter_was_cut(const ClutterCursor *cursor);

// A hash of all that the flags beneath the cursor's folder depend on, except what lies in the folders beneath. Not 0.
uint64_t clutter_fingerprint(const ClutterCursor *cursor);

// Whether the cursor has ever been inside one.
bool clutter_has_met_work_tree(const ClutterCursor *cursor);

// Reads afresh what lies outside the root, and gives a hash of it: the user's settings and global ignore file, and the
// rules that hold in the root.
Status clutter_look_outside(ClutterCursor *cursor, const char *root, uint64_t *fingerprint, Error *error);
