#include "index-format/column.h"

enum { SORTED_FACT = COLUMN_IS_SORTABLE | COLUMN_IS_ON_GPU | COLUMN_IS_CHANGE };

const ColumnInfo column_table[COLUMN_COUNT] = {
    [COLUMN_FLAGS] = {"flags", "flags", VALUES_BITS, COLUMN_IS_ESSENTIAL | COLUMN_IS_ON_GPU | COLUMN_IS_CHANGE},
    [COLUMN_SIZE] = {"size", "size", VALUES_BYTES, SORTED_FACT},
    [COLUMN_ALLOCATED] = {"alloc", "allocated", VALUES_BYTES, SORTED_FACT},
    [COLUMN_MODIFIED] = {"mtime", "modified", VALUES_TIME, SORTED_FACT},
    [COLUMN_CHANGED] = {"ctime", "changed", VALUES_TIME, SORTED_FACT},
    [COLUMN_CREATED] = {"btime", "created", VALUES_TIME, SORTED_FACT},
    [COLUMN_ACCESSED] = {"atime", "accessed", VALUES_TIME, COLUMN_IS_SORTABLE | COLUMN_IS_ON_GPU},
    [COLUMN_MODE] = {"mode", "mode", VALUES_BITS, COLUMN_IS_ON_GPU | COLUMN_IS_CHANGE},
    [COLUMN_USER] = {"uid", "user", VALUES_NUMBER, COLUMN_IS_ON_GPU | COLUMN_IS_CHANGE},
    [COLUMN_GROUP] = {"gid", "group", VALUES_NUMBER, COLUMN_IS_ON_GPU | COLUMN_IS_CHANGE},
    [COLUMN_INODE] = {"inode", "inode", VALUES_NUMBER, COLUMN_IS_ON_GPU | COLUMN_IS_CHANGE},
    [COLUMN_LINKS] = {"links", "links", VALUES_NUMBER, COLUMN_IS_ON_GPU | COLUMN_IS_CHANGE},
    [COLUMN_ENTRIES] = {"count", "entries", VALUES_NUMBER, COLUMN_IS_SORTABLE | COLUMN_IS_ON_GPU},
    [COLUMN_ACL] = {"acl", "acl", VALUES_NUMBER, COLUMN_IS_CHANGE},
    [COLUMN_DEPTH] = {"depth", "depth", VALUES_NUMBER, COLUMN_IS_ESSENTIAL | COLUMN_IS_ON_GPU},
    [COLUMN_EXTENSION] = {"rank", "extension", VALUES_NUMBER, COLUMN_IS_ESSENTIAL | COLUMN_IS_ON_GPU},
};

Column column_named(const char *name) {
    Column column = 0;
    while (column < COLUMN_COUNT && strcmp(column_table[column].name, name) != 0)
        column++;
    return column;
}

// The block of `first`, of which only what `count` values from that id on need is checked.
static inline ColumnSlice read_codes(const Snapshot *snapshot, Column column, uint32_t first, uint32_t count) {
    static const uint64_t no_codes;
    const ColumnSlice nothing = {.codes = &no_codes};
    ColumnSlice slice = {*column_block(snapshot, column, first / COLUMN_BLOCK), &no_codes};
    if (!column_block_is_valid(&slice.block)) {
        snapshot_mark_damaged(snapshot);
        return nothing;
    }
    if (!slice.block.width)
        return slice;
    uint64_t skipped = slice.block.index_bits ? 0 : first % COLUMN_BLOCK * slice.block.width;
    uint64_t size = slice.block.index_bits ? column_block_size(&slice.block) : count * slice.block.width;
    uint64_t offset = (uint64_t)slice.block.position * COLUMN_ALIGNMENT + skipped;
    const char *bytes = snapshot_bytes(snapshot, column_codes_section(column), offset, size);
    return bytes ? (ColumnSlice){slice.block, bytes - skipped} : nothing;
}

ColumnSlice column_slice(const Snapshot *snapshot, Column column, uint32_t block) {
    return read_codes(snapshot, column, block * COLUMN_BLOCK, COLUMN_BLOCK);
}

ColumnSlice column_slice_for(const Snapshot *snapshot, Column column, uint32_t id) {
    return read_codes(snapshot, column, id, 1);
}

void column_check(const Snapshot *snapshot, Column column, uint32_t id) {
    column_slice(snapshot, column, id / COLUMN_BLOCK);
}

int64_t column_value(const Snapshot *snapshot, Column column, uint32_t index) {
    ColumnSlice slice = read_codes(snapshot, column, index, 1);
    return column_slice_value(&slice, index % COLUMN_BLOCK);
}

void column_read(const Snapshot *snapshot, Column column, uint32_t first, uint32_t count, int64_t *values) {
    for (uint32_t done = 0, run = 0; done < count; done += run) {
        run = (uint32_t)min_u64(count - done, COLUMN_BLOCK - (first + done) % COLUMN_BLOCK);
        ColumnSlice slice = read_codes(snapshot, column, first + done, run);
        column_slice_read(slice, NULL, (first + done) % COLUMN_BLOCK, run, values + done);
    }
}

ValueRange column_range(const Snapshot *snapshot, Column column, IdRange ids) {
    ValueRange range = NO_VALUES;
    for (uint32_t index = ids.first / COLUMN_BLOCK; index < groups_of(ids.end, COLUMN_BLOCK); index++) {
        const ColumnBlock *block = column_block(snapshot, column, index);
        value_range_add(&range, (ValueRange){block->minimum, block->maximum, block->has_unknown});
    }
    return range;
}
