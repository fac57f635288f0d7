// One name, entry or folder of a snapshot at a time. See snapshot.h for what happens on damage.
#pragma once

#include "index-format/column.h"

// An item of a uint32_t section, or 0.
static inline uint32_t snapshot_u32(const Snapshot *snapshot, Section section, uint32_t index) {
    const uint32_t *item = SNAPSHOT_ITEMS(snapshot, section, uint32_t, index, 1);
    return item ? *item : 0;
}

// A name as it is stored. Use its size: only an undamaged one is sure to end in a NUL.
static inline Text name_text(const Snapshot *snapshot, uint32_t name) {
    const uint32_t *low = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_OFFSETS, uint32_t, name, 2);
    if (!low)
        return (Text){"", 0};
    uint64_t offset = low[0];
    uint32_t size = low[1] - (uint32_t)offset - 1;
    if (snapshot_section_size(snapshot, SECTION_NAME_BYTES) > UINT32_MAX) {
        const NameBlock *block = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_BLOCKS, NameBlock, name / NAME_BLOCK, 1);
        offset = block ? name_offset(block, low[0]) : UINT64_MAX;
    }
    const char *bytes = (const char *)snapshot_bytes(snapshot, SECTION_NAME_BYTES,
                                                     size <= MAX_NAME_SIZE ? offset : UINT64_MAX, (uint64_t)size + 1);
    return bytes ? (Text){bytes, size} : (Text){"", 0};
}

// A name with its key. An ASCII name stands as its own key, NOT folded.
KeyedName name_keyed(const Snapshot *snapshot, uint32_t name);

// A name's key, or the name as it is stored.
static inline Text name_bytes(const Snapshot *snapshot, uint32_t name, bool as_key) {
    return as_key ? name_keyed(snapshot, name).key : name_text(snapshot, name);
}

// The id of the first name that is not before `name`, which may be the number of names. `found` says if it is `name`.
uint32_t name_search(const Snapshot *snapshot, KeyedName name, bool *found);

// The key of the extension of a rank, and the reverse, as for names.
Text extension_text(const Snapshot *snapshot, uint32_t rank);
uint32_t extension_search(const Snapshot *snapshot, Text key, bool *found);

// How many of the next `count` names, at least, are the same in two snapshots. 0 only if the first ones differ.
uint32_t name_equal_run(const Snapshot *older, uint32_t old_name, const Snapshot *newer, uint32_t new_name,
                        uint32_t count);

// Starts loading what name_text() reads first.
static inline void name_prefetch(const Snapshot *snapshot, uint32_t name) {
    __builtin_prefetch(SNAPSHOT_ITEMS(snapshot, SECTION_NAME_OFFSETS, uint32_t, name, 1));
}

// Where the entries of a name lie among all entries ordered by name. So its size is their number.
IdRange name_places(const Snapshot *snapshot, uint32_t name);

// The same for all names of a NAME_BLOCK, with the words of SECTION_NAME_STARTS from that of the first place to that of
// the end. On damage there are no places.
typedef struct {
    IdRange places;
    const uint64_t *starts;
} BlockPlaces;
BlockPlaces name_block_places(const Snapshot *snapshot, uint32_t block);

// The name ids of `count` entries. NULL on damage.
static inline const uint32_t *entry_names(const Snapshot *snapshot, uint32_t first, uint32_t count) {
    return SNAPSHOT_ITEMS(snapshot, SECTION_ENTRY_NAMES, uint32_t, first, count);
}

static inline uint32_t entry_name(const Snapshot *snapshot, uint32_t entry) {
    return snapshot_u32(snapshot, SECTION_ENTRY_NAMES, entry);
}

// The id of the Folder that holds the entry, or NO_ID.
static inline uint32_t entry_parent(const Snapshot *snapshot, uint32_t entry) {
    const uint32_t *parent = SNAPSHOT_ITEMS(snapshot, SECTION_ENTRY_PARENTS, uint32_t, entry, 1);
    return parent ? *parent : NO_ID;
}

static inline void entry_prefetch_parent(const Snapshot *snapshot, uint32_t entry) {
    __builtin_prefetch(SNAPSHOT_ITEMS(snapshot, SECTION_ENTRY_PARENTS, uint32_t, entry, 1));
}

static inline uint32_t entry_flags(const Snapshot *snapshot, uint32_t entry) {
    return (uint32_t)column_value(snapshot, COLUMN_FLAGS, entry);
}

EntryType entry_type(const Snapshot *snapshot, uint32_t entry);
EntryFacts entry_facts(const Snapshot *snapshot, uint32_t entry);

// The facts of up to COLUMN_BLOCK entries in a row, which is much faster than one by one.
void entry_read_facts(const Snapshot *snapshot, uint32_t first, uint32_t count, EntryFacts *facts);

// The entry's own Folder, or NO_ID if it has no children.
uint32_t entry_folder(const Snapshot *snapshot, uint32_t entry);

// The first entry after this one and all beneath it, so its next sibling if it has one. Always above `entry`.
uint32_t entry_end(const Snapshot *snapshot, uint32_t entry);

// A Folder whose parent is smaller than `folder` or NO_ID, and whose range is valid, so that walks end.
static inline Folder folder_get(const Snapshot *snapshot, uint32_t folder) {
    const Folder *stored = SNAPSHOT_ITEMS(snapshot, SECTION_FOLDERS, Folder, folder, 1);
    if (stored) {
        Folder copy = *stored;
        if ((copy.parent < folder || copy.parent == NO_ID) && copy.entry < copy.end &&
            copy.end <= snapshot->header.entries && copy.depth <= snapshot->header.max_depth)
            return copy;
        snapshot_mark_damaged(snapshot);
    }
    return (Folder){.entry = 0, .end = (uint32_t)min_u64(1, snapshot->header.entries), .parent = NO_ID};
}

// The folder at `depth` that holds `folder`, or `folder` itself if it lies no deeper. NO_ID stays.
uint32_t folder_above(const Snapshot *snapshot, uint32_t folder, uint32_t depth);

// Whether they differ in a column with COLUMN_IS_CHANGE.
bool facts_differ(const EntryFacts *a, const EntryFacts *b);

// Facts of a type with all else unknown.
static inline EntryFacts facts_unknown(EntryType type) {
    EntryFacts facts;
#pragma GCC unroll 32
    for (int column = 0; column < FACT_COUNT; column++)
        facts.value[column] = column == COLUMN_FLAGS ? (int64_t)type : VALUE_UNKNOWN;
    return facts;
}

// The type of a stat() mode.
EntryType type_of_mode(uint32_t mode);

// "file", "dir", "link", "fifo", "socket", "block" or "char".
const char *type_name(EntryType type);
