// The snapshot file as plain structs. FORMAT.md describes it. Both engines compile this header.
#pragma once

#include "base/portable.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "snapshots are little-endian, and are used straight from memory"
#endif

#define SNAPSHOT_MAGIC "warpfind"

enum {
    SNAPSHOT_VERSION = 2,
    SNAPSHOT_PAGE = 4096,    // the unit of checksums, and the size of the header
    SECTION_ALIGNMENT = 256, // suits any vector load, on either engine
    SECTION_PADDING = 256,   // at least this many zero bytes follow each section, for vector over-reads
    SECTION_SLOTS = 120,     // what fits in the header
    NAME_BLOCK = 64,         // names that share a NameBlock and a signature bit
    COLUMN_BLOCK = 1024,     // values that share a ColumnBlock: 32 lanes of 32 bits
    COLUMN_ALIGNMENT = 64,   // of each block's codes
    COLUMN_MAX_TABLE = 256,  // distinct codes of a block that has a table
    MAX_NAME_SIZE = 4096,
    MAX_DEPTH = 65535,
    MAX_ENTRIES = 0x7fffffff,
};

#define NO_ID UINT32_MAX
#define VALUE_UNKNOWN INT64_MIN

// Ids from `first` up to, and without, `end`.
typedef struct {
    uint32_t first;
    uint32_t end;
} IdRange;

// The packed columns, which the table in column.c describes. Each has a value, or VALUE_UNKNOWN, for every entry; the
// last has one for every name instead.
typedef enum {
    COLUMN_FLAGS,     // EntryType and ENTRY_* bits; always known
    COLUMN_SIZE,      // for a folder, the total beneath it
    COLUMN_ALLOCATED, // likewise
    COLUMN_MODIFIED,  // Unix seconds
    COLUMN_CHANGED,
    COLUMN_CREATED,
    COLUMN_ACCESSED,
    COLUMN_MODE, // the twelve permission bits
    COLUMN_USER,
    COLUMN_GROUP,
    COLUMN_INODE,
    COLUMN_LINKS,
    COLUMN_ENTRIES,   // folders only: how many lie beneath, without members
    COLUMN_ACL,       // folders and archives of a shared root: the key of a RECORD_ACL, or 0 for none
    COLUMN_DEPTH,     // 0 for a top entry; always known
    COLUMN_EXTENSION, // by name id: the rank of its extension, 0 for none
    COLUMN_COUNT,
} Column;

// The columns before this come from the source; the writer derives the rest.
#define FACT_COUNT COLUMN_DEPTH

typedef enum { TYPE_FILE, TYPE_DIR, TYPE_LINK, TYPE_FIFO, TYPE_SOCKET, TYPE_BLOCK, TYPE_CHAR, TYPE_COUNT } EntryType;

// COLUMN_FLAGS. The common ones fit a byte.
enum {
    ENTRY_TYPE_MASK = 7,
    ENTRY_HIDDEN = 1 << 3,     // a dot name, or inside one below the root
    ENTRY_EMPTY = 1 << 4,      // a file of no bytes, or a folder known to hold nothing
    ENTRY_MEMBER = 1 << 5,     // inside an archive
    ENTRY_REPEAT = 1 << 6,     // a hard link to a file that an earlier path counts in the totals
    ENTRY_WINDOWS = 1 << 7,    // part of a Windows path: no prefix, and printed with backslashes
    ENTRY_UNREADABLE = 1 << 8, // a folder or archive that could not be listed
    ENTRY_SKIPPED = 1 << 9,    // a folder that the crawl did not enter, such as a mount point
    ENTRY_ARCHIVE = 1 << 10,   // a file whose members were looked for
    ENTRY_PARTIAL = 1 << 11,   // an archive whose listing stopped early
    ENTRY_ENCRYPTED = 1 << 12, // an archive or member that needs a password
    ENTRY_SLASHES = 1 << 13,   // a Windows path that came with slashes, and is printed so
    ENTRY_IGNORED = 1 << 14,   // git ignores it, or a folder above it
    ENTRY_CLUTTER = 1 << 15,   // as is:clutter defines it
};

// What a source knows about one entry, by Column.
typedef struct {
    int64_t value[FACT_COUNT];
} EntryFacts;

typedef enum {
    SECTION_METADATA,          // NUL-terminated strings, in pairs: key, value
    SECTION_NOTES,             // the same in threes: kind, path, reason
    SECTION_HIDDEN,            // IdRange: what an overlay hides of its base, ascending and disjoint
    SECTION_RECORD_BYTES,      // for each record a RecordHead and its bytes, with a NUL and padding; by kind, then key
    SECTION_RECORD_OFFSETS,    // uint64_t[records]
    SECTION_NAME_BYTES,        // a NUL, then the distinct names in name order, each NUL-terminated
    SECTION_NAME_OFFSETS,      // uint32_t[names + 1]: the low 32 bits of each name's offset; see name_offset()
    SECTION_NAME_BLOCKS,       // NameBlock[blocks + 1]; the last marks the end
    SECTION_KEY_BYTES,         // a NUL, then the key of each name that is not ASCII, each NUL-terminated
    SECTION_KEY_OFFSETS,       // uint64_t[keys + 1]
    SECTION_KEY_NAMES,         // uint32_t[keys]: the name id of each key, ascending
    SECTION_EXTENSION_BYTES,   // the distinct extensions' keys in name order, each NUL-terminated; the first is empty
    SECTION_EXTENSION_OFFSETS, // uint64_t[extensions + 1]
    SECTION_SIGNATURES,        // see signature.h
    SECTION_NAME_STARTS,       // uint64_t[]: a bit for each place in SECTION_BY_NAME where a name starts, and the end
    SECTION_BY_NAME,           // uint32_t[entries]: entry ids by name id, then ascending
    SECTION_ENTRY_NAMES,       // uint32_t[entries]: name ids
    SECTION_ENTRY_PARENTS,     // uint32_t[entries]: folder ids, NO_ID for a top entry
    SECTION_FOLDERS,           // Folder[folders], in tree order
    SECTION_COLUMNS,           // two for each Column; see column_blocks_section() and column_codes_section()
    SECTION_COUNT = SECTION_COLUMNS + 2 * COLUMN_COUNT,
} Section;

SHARED_INLINE Section column_blocks_section(Column column) {
    return (Section)(SECTION_COLUMNS + 2 * (int)column);
}

SHARED_INLINE Section column_codes_section(Column column) {
    return (Section)(SECTION_COLUMNS + 2 * (int)column + 1);
}

enum { SECTION_REQUIRED = 1 };

typedef struct {
    char tag[8]; // ASCII, NUL-padded
    uint64_t flags;
    uint64_t offset;
    uint64_t size;
} SectionSlot;

typedef struct {
    uint8_t bytes[16];
} SnapshotId;

enum {
    SNAPSHOT_IMPORTED = 1 << 0, // made from a list: it has no root, and any number of top entries
    SNAPSHOT_OVERLAY = 1 << 1,  // changes to the snapshot `base`
};

// What the crawl recorded. An upgrade cannot add any of it, so only a refresh does.
enum {
    SNAPSHOT_FROM_VERSION_1 = 1 << 0, // an upgrade, or an overlay or fold of one: no access times, clutter only by name
    SNAPSHOT_HAS_ACCESS_RULES = 1 << 1, // COLUMN_ACL
};

// Records are what many entries share, and refer to by a number in a column.
typedef enum {
    RECORD_ACL,        // by COLUMN_ACL
    RECORD_USER_NAME,  // by COLUMN_USER, for a list that names its owners
    RECORD_GROUP_NAME, // by COLUMN_GROUP, likewise
    RECORD_ABOVE,      // with the key 0: what decides access to the folders above a shared root
} RecordKind;

typedef struct {
    uint32_t kind;
    uint32_t size; // of the bytes that follow, without their NUL
    int64_t key;
} RecordHead;

typedef struct {
    char magic[8];
    uint64_t checksum; // of the rest of the header; these first three fields keep their place in every version
    uint32_t version;
    uint32_t flags;
    uint64_t file_size;
    uint64_t checksums_offset; // where the pages end and their checksums start
    SnapshotId id;             // random
    SnapshotId base;
    int64_t crawled; // Unix seconds at the start of the crawl
    uint32_t unicode_version;
    uint32_t entries;
    uint32_t names;
    uint32_t keys;
    uint32_t extensions;
    uint32_t folders;
    uint32_t max_depth;
    uint32_t section_count;
    uint32_t features; // SNAPSHOT_FROM_VERSION_1 and SNAPSHOT_HAS_*
    uint8_t reserved[140];
    SectionSlot sections[SECTION_SLOTS];
} SnapshotHeader;

typedef struct {
    uint64_t offset;      // of its first name in SECTION_NAME_BYTES
    uint64_t keyed;       // a bit for each name that is not ASCII, and so has a key of its own
    uint32_t keys_before; // the number of such names in earlier blocks
    uint32_t first_place; // of its first name's entries in SECTION_BY_NAME
} NameBlock;

// The full offset of a name, from its block and its value in SECTION_NAME_OFFSETS.
SHARED_INLINE uint64_t name_offset(const NameBlock *block, uint32_t low_bits) {
    return block->offset + (uint32_t)(low_bits - (uint32_t)block->offset);
}

// An entry that has children: a folder that is not empty, or an archive with members. Its descendants are the entries
// after `entry` and before `end`.
typedef struct {
    uint32_t entry;
    uint32_t end;
    uint32_t parent; // a smaller folder id, or NO_ID
    uint32_t name;
    uint32_t depth;
} Folder;

// COLUMN_BLOCK values, stored as codes of one width. The last block of a column is filled up with zero codes.
//
// A block may instead hold an index for each value, followed by a table of its distinct codes in ascending order.
// Indexes of less than a byte lie in planes: the lowest bits of all bytes come first, and then the next ones. So
// neighbouring values are in neighbouring bytes at any size.
typedef struct {
    int64_t minimum; // of the known values; above `maximum` if there is none
    int64_t maximum;
    uint32_t position;   // of the codes in their section, in units of COLUMN_ALIGNMENT
    uint8_t width;       // bytes a code: 0, 1, 2, 4 or 8
    uint8_t has_unknown; // 1 if code 0 stands for VALUE_UNKNOWN
    uint8_t index_bits;  // 1, 2, 4 or 8; 0 if there is no table
    uint8_t last_index;  // of the table
} ColumnBlock;

SHARED_INLINE bool column_block_is_valid(const ColumnBlock *block) {
    unsigned width = block->width, bits = block->index_bits;
    return width <= 8 && !(width & (width - 1)) && block->has_unknown <= 1 && bits <= 8 && !(bits & (bits - 1)) &&
           (width || !bits);
}

SHARED_INLINE uint32_t column_indexes_size(const ColumnBlock *block) {
    return block->index_bits * (COLUMN_BLOCK / 8U);
}

// The bytes that it takes in the section of codes.
SHARED_INLINE uint32_t column_block_size(const ColumnBlock *block) {
    if (!block->index_bits)
        return block->width * (uint32_t)COLUMN_BLOCK;
    uint32_t table = (block->last_index + 1U) * block->width;
    return column_indexes_size(block) + (table + COLUMN_ALIGNMENT - 1) / COLUMN_ALIGNMENT * COLUMN_ALIGNMENT;
}

// The code at `index` among a block's codes.
SHARED_INLINE uint64_t column_code(const void *codes, unsigned width, uint32_t index) {
    switch (width) {
    case 1:
        return ((const uint8_t *)codes)[index];
    case 2:
        return ((const uint16_t *)codes)[index];
    case 4:
        return ((const uint32_t *)codes)[index];
    case 8:
        return ((const uint64_t *)codes)[index];
    default:
        return 0;
    }
}

// The byte that holds the index of the value at `place` in a block with a table, and the shift within that byte.
SHARED_INLINE uint32_t column_index_byte(const ColumnBlock *block, uint32_t place) {
    return place & (column_indexes_size(block) - 1);
}

SHARED_INLINE uint32_t column_index_shift(const ColumnBlock *block, uint32_t place) {
    return place / (COLUMN_BLOCK / 8U) & ~(block->index_bits - 1U);
}

SHARED_INLINE uint32_t column_index_within(const ColumnBlock *block, uint32_t byte, uint32_t place) {
    return byte >> column_index_shift(block, place) & ((1U << block->index_bits) - 1);
}

// The code at `index` in the table of a block whose bytes start at `data`. An index past the end counts as the last.
SHARED_INLINE uint64_t column_table_code(const ColumnBlock *block, const void *data, uint32_t index) {
    return column_code((const char *)data + column_indexes_size(block), block->width,
                       index < block->last_index ? index : block->last_index);
}

// The code of the value at `place` in any block.
SHARED_INLINE uint64_t column_block_code(const ColumnBlock *block, const void *data, uint32_t place) {
    if (!block->index_bits)
        return column_code(data, block->width, place);
    uint32_t byte = ((const uint8_t *)data)[column_index_byte(block, place)];
    return column_table_code(block, data, column_index_within(block, byte, place));
}

SHARED_INLINE int64_t column_decode(const ColumnBlock *block, uint64_t code) {
    return code < block->has_unknown ? VALUE_UNKNOWN : (int64_t)((uint64_t)block->minimum + code - block->has_unknown);
}

// The codes of the known values from `low` to `high`, both included. False if the block can hold none.
SHARED_INLINE bool column_code_range(const ColumnBlock *block, int64_t low, int64_t high, uint64_t *first,
                                     uint64_t *last) {
    low = low > block->minimum ? low : block->minimum;
    high = high < block->maximum ? high : block->maximum;
    *first = (uint64_t)low - (uint64_t)block->minimum + block->has_unknown;
    *last = (uint64_t)high - (uint64_t)block->minimum + block->has_unknown;
    return low <= high;
}

// How many codes of a block's table are at most `code`.
SHARED_INLINE uint32_t column_table_rank(const ColumnBlock *block, const void *data, uint64_t code) {
    uint32_t low = 0;
    for (uint32_t high = block->last_index + 1U; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (column_table_code(block, data, middle) <= code)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Turns a range of codes into that of their indexes in a block's table. False if it has none of them.
SHARED_INLINE bool column_index_range(const ColumnBlock *block, const void *data, uint64_t *first, uint64_t *last) {
    uint32_t end = column_table_rank(block, data, *last);
    *first = *first ? column_table_rank(block, data, *first - 1) : 0;
    *last = end - 1U;
    return *first < end;
}
