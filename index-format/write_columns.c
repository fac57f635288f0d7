// Packs the entries' columns. A task packs all columns of a run of blocks, so the source gathers each entry only once.
#include <stdlib.h>

#include "index-format/pager.h"

enum { ENTRY_COLUMNS = COLUMN_EXTENSION, TASK_BLOCKS = 16 };

ColumnBlock pack_block(const int64_t *values, uint32_t count, Buffer *codes) {
    ColumnBlock block = {
        .minimum = INT64_MAX, .maximum = INT64_MIN, .position = (uint32_t)(codes->size / COLUMN_ALIGNMENT)};
    // Many blocks hold one value throughout: an owner, or what members and lists do not tell.
    bool uniform = count && memcmp(values, values + 1, (count - 1) * sizeof *values) == 0;
    for (uint32_t i = 0, differing = uniform ? 1 : count; i < differing; i++) {
        block.has_unknown |= values[i] == VALUE_UNKNOWN;
        block.minimum = values[i] != VALUE_UNKNOWN && values[i] < block.minimum ? values[i] : block.minimum;
        block.maximum = values[i] > block.maximum ? values[i] : block.maximum;
    }
    uint64_t base = (uint64_t)block.minimum - block.has_unknown;
    uint64_t largest = block.minimum > block.maximum ? 0 : (uint64_t)block.maximum - base;
    while (block.width < 8 && largest >> 8 * block.width)
        block.width = block.width ? block.width * 2 : 1;
    size_t size = (size_t)block.width * COLUMN_BLOCK;
    if (!size || !buffer_reserve(codes, size + sizeof(uint64_t)))
        return block;
    // Each code is stored as eight bytes, and the next one overwrites its excess.
    char *out = codes->data + codes->size;
    for (uint32_t i = 0; i < COLUMN_BLOCK; i++) {
        uint64_t code = i >= count || values[i] == VALUE_UNKNOWN ? 0 : (uint64_t)values[i] - base;
        memcpy(out + (size_t)i * block.width, &code, sizeof code);
    }
    codes->size += size;
    return block;
}

typedef struct {
    EntryFacts facts[COLUMN_BLOCK];
    int64_t values[COLUMN_BLOCK];
} ColumnScratch;

typedef struct {
    const SnapshotDraft *draft;
    const Cancel *cancel;
    size_t block_count;
    ColumnBlock *blocks;    // by column, then block
    Buffer *codes;          // by task, then column
    ColumnScratch *scratch; // by worker
} Packing;

static void pack_task(void *context, size_t task, unsigned worker) {
    const Packing *packing = context;
    const SnapshotDraft *draft = packing->draft;
    ColumnScratch *scratch = &packing->scratch[worker];
    size_t end = min_u64((task + 1) * TASK_BLOCKS, packing->block_count);
    for (size_t block = task * TASK_BLOCKS; block < end && !cancel_requested(packing->cancel); block++) {
        uint32_t first = (uint32_t)(block * COLUMN_BLOCK);
        uint32_t count = (uint32_t)min_u64(COLUMN_BLOCK, draft->entry_count - first);
        draft->read_facts(draft->context, first, count, scratch->facts);
        for (size_t column = 0; column < ENTRY_COLUMNS; column++) {
            for (uint32_t i = 0; i < count; i++)
                scratch->values[i] =
                    column == COLUMN_DEPTH ? draft->depths[first + i] : scratch->facts[i].value[column];
            packing->blocks[column * packing->block_count + block] =
                pack_block(scratch->values, count, &packing->codes[task * ENTRY_COLUMNS + column]);
        }
    }
}

static void write_column(Pager *pager, const Packing *packing, Column column) {
    ColumnBlock *blocks = packing->blocks + column * packing->block_count;
    uint32_t position = 0;
    for (size_t block = 0; block < packing->block_count; block++) {
        blocks[block].position = position;
        position += blocks[block].width * (COLUMN_BLOCK / COLUMN_ALIGNMENT);
    }
    pager_section(pager, column_blocks_section(column), blocks, packing->block_count * sizeof *blocks);
    pager_begin(pager, column_codes_section(column));
    for (size_t task = 0; task < groups_of(packing->block_count, TASK_BLOCKS); task++) {
        const Buffer *codes = &packing->codes[task * ENTRY_COLUMNS + column];
        if (pager_needs(pager, !codes->failed))
            pager_append(pager, codes->data, codes->size);
    }
}

void write_columns(Pager *pager, const SnapshotDraft *draft) {
    Pool *pool = pager->output->pool;
    Packing packing = {draft, pager->output->cancel, groups_of(draft->entry_count, COLUMN_BLOCK)};
    size_t tasks = groups_of(packing.block_count, TASK_BLOCKS);
    packing.blocks = calloc(packing.block_count * ENTRY_COLUMNS + 1, sizeof(ColumnBlock));
    packing.codes = calloc(tasks * ENTRY_COLUMNS + 1, sizeof(Buffer));
    packing.scratch = malloc(pool_width(pool) * sizeof(ColumnScratch));
    if (pager_needs(pager, packing.blocks && packing.codes && packing.scratch)) {
        pool_run(pool, tasks, pack_task, &packing);
        for (size_t column = 0; column < ENTRY_COLUMNS && pager_is_good(pager); column++)
            write_column(pager, &packing, (Column)column);
        for (size_t i = 0; i < tasks * ENTRY_COLUMNS; i++)
            buffer_free(&packing.codes[i]);
    }
    free(packing.blocks);
    free(packing.codes);
    free(packing.scratch);
}
