// Packs the entries' columns. A task packs all columns of a run of blocks, so the source gathers each entry only once.
// After each round of tasks, what they made moves to the columns' spools. The rest of the writer mostly keeps one core
// busy, so the packing starts first and goes on beside it, on the other cores.
#include <stdlib.h>

#include "index-format/pager.h"

enum { TASK_BLOCKS = 8, MAX_ROUND_TASKS = 128, TASK_MEMORY = 2 << 20 };

void packed_column_add(PackedColumn *packed, const ColumnBlock *blocks, size_t count, Buffer *codes) {
    for (size_t i = 0; i < count; i++) {
        ColumnBlock block = blocks[i];
        block.position += (uint32_t)(spool_size(&packed->codes) / COLUMN_ALIGNMENT);
        spool_append(&packed->blocks, &block, sizeof block);
    }
    if (scratch_needs(packed->codes.scratch, !codes->failed))
        spool_append(&packed->codes, codes->data, codes->size);
    codes->size = 0;
}

void packed_column_write(Pager *pager, Column column, PackedColumn *packed) {
    pager_spooled_section(pager, column_blocks_section(column), &packed->blocks);
    pager_spooled_section(pager, column_codes_section(column), &packed->codes);
}

typedef struct {
    EntryFacts facts[COLUMN_BLOCK];
    uint16_t depths[COLUMN_BLOCK];
    int64_t values[COLUMN_BLOCK];
} ColumnScratch;

// What a task makes, by column.
typedef struct {
    size_t block_count;
    ColumnBlock blocks[ENTRY_COLUMNS][TASK_BLOCKS];
    Buffer codes[ENTRY_COLUMNS];
} PackedTask;

typedef struct {
    const SnapshotDraft *draft;
    size_t first_task;      // of this round
    PackedTask *tasks;      // of this round
    ColumnScratch *scratch; // by worker
} Packing;

static Status pack_task(void *context, size_t index, unsigned worker, Error *error) {
    (void)error;
    const Packing *packing = context;
    const SnapshotDraft *draft = packing->draft;
    ColumnScratch *scratch = &packing->scratch[worker];
    PackedTask *task = &packing->tasks[index];
    size_t first_block = (packing->first_task + index) * TASK_BLOCKS;
    task->block_count = min_u64(TASK_BLOCKS, groups_of(draft->entry_count, COLUMN_BLOCK) - first_block);
    for (size_t block = 0; block < task->block_count; block++) {
        uint32_t first = (uint32_t)((first_block + block) * COLUMN_BLOCK);
        uint32_t count = (uint32_t)min_u64(COLUMN_BLOCK, draft->entry_count - first);
        draft->read_facts(draft->context, first, count, scratch->facts);
        spool_read(&draft->depths, first * sizeof(uint16_t), scratch->depths, count * sizeof(uint16_t));
        for (size_t column = 0; column < ENTRY_COLUMNS; column++) {
            for (uint32_t i = 0; i < count; i++)
                scratch->values[i] = column == COLUMN_DEPTH ? scratch->depths[i] : scratch->facts[i].value[column];
            task->blocks[column][block] = pack_block(scratch->values, count, true, &task->codes[column]);
        }
    }
    return STATUS_OK;
}

static void *pack_columns(void *context) {
    EntryColumns *columns = context;
    const SnapshotDraft *draft = columns->draft;
    Pool *pool = columns->output->pool;
    size_t task_count = groups_of(draft->entry_count, TASK_BLOCKS * COLUMN_BLOCK);
    size_t round =
        min_u64(min_u64(MAX_ROUND_TASKS, 8 * pool_width(pool)), scratch_quarter(draft->scratch) / TASK_MEMORY);
    round = max_u64(1, min_u64(round, task_count));
    Packing packing = {draft, 0, calloc(round, sizeof(PackedTask)), malloc(pool_width(pool) * sizeof(ColumnScratch))};
    for (; scratch_needs(draft->scratch, packing.tasks && packing.scratch) && packing.first_task < task_count;
         packing.first_task += round) {
        size_t count = min_u64(round, task_count - packing.first_task);
        unsigned workers = pool_width(pool) - !__atomic_load_n(&columns->is_awaited, __ATOMIC_RELAXED);
        PoolJob job = {count, pack_task, &packing, columns->output->cancel, workers};
        Error error;
        if (cancel_requested(&columns->abandoned) || pool_try(pool, &job, &error) != STATUS_OK)
            break;
        for (PackedTask *task = packing.tasks; task < packing.tasks + count; task++)
            for (size_t column = 0; column < ENTRY_COLUMNS; column++)
                packed_column_add(&columns->packed[column], task->blocks[column], task->block_count,
                                  &task->codes[column]);
    }
    for (size_t task = 0; packing.tasks && task < round; task++)
        for (size_t column = 0; column < ENTRY_COLUMNS; column++)
            buffer_free(&packing.tasks[task].codes[column]);
    free(packing.tasks);
    free(packing.scratch);
    return NULL;
}

void start_columns(const Pager *pager, const SnapshotDraft *draft, EntryColumns *columns) {
    *columns = (EntryColumns){draft, pager->output};
    for (size_t column = 0; column < ENTRY_COLUMNS; column++)
        columns->packed[column] = (PackedColumn){{draft->scratch}, {draft->scratch}};
    columns->has_thread = draft->entry_count > TASK_BLOCKS * COLUMN_BLOCK && pool_width(pager->output->pool) > 1 &&
                          thread_start(&columns->thread, pack_columns, columns);
}

void write_columns(Pager *pager, EntryColumns *columns) {
    if (!pager_is_good(pager))
        cancel_request(&columns->abandoned);
    __atomic_store_n(&columns->is_awaited, true, __ATOMIC_RELAXED);
    if (columns->has_thread)
        pthread_join(columns->thread, NULL);
    else
        pack_columns(columns);
    for (size_t column = 0; column < ENTRY_COLUMNS; column++)
        packed_column_write(pager, (Column)column, &columns->packed[column]);
}
