// Writes all that follows from the names: their heap, keys, signatures and extensions. A task takes the names of one
// word of every signature row. A round of tasks is read, worked on by all threads and written out before the next
// starts, so nothing is held for every name but in spools.
#include <stdlib.h>

#include "index-format/extensions.h"
#include "index-format/signature.h"

enum { TASK_NAMES = 64 * NAME_BLOCK, MAX_ROUND_TASKS = 128, TASK_MEMORY = 512 << 10 };

// Both heaps start with a NUL, as the sections do.
typedef struct {
    uint32_t count;
    uint16_t sizes[TASK_NAMES];
    Buffer names;
    Buffer keys;
    uint64_t keyed[TASK_NAMES / NAME_BLOCK]; // as in NameBlock
    uint64_t rows[SIGNATURE_ROWS];
} NameTask;

typedef struct {
    Pager *pager;
    size_t task_count;
    size_t round; // tasks
    NameTask *tasks;
    uint64_t offset; // of the next name
    uint32_t name_count;
    SpoolReader first_places;
    Spool offsets;
    Spool blocks;
    Spool key_bytes;
    Spool key_offsets;
    Spool key_names;
    Spool signatures; // by round, then row, then task
    ExtensionSet extensions;
} Dictionary;

static void read_task(NameTask *task, SpoolReader *names) {
    task->names.size = 0;
    buffer_append_byte(&task->names, 0);
    Text name;
    for (task->count = 0; task->count < TASK_NAMES && spool_next_string(names, &name); task->count++) {
        task->sizes[task->count] = (uint16_t)name.size;
        buffer_append(&task->names, name.data, name.size + 1);
    }
}

static void scan_task(void *context, size_t index, unsigned worker) {
    (void)worker;
    NameTask *task = &((Dictionary *)context)->tasks[index];
    task->keys.size = 0;
    buffer_append_byte(&task->keys, 0);
    memset(task->keyed, 0, sizeof task->keyed);
    memset(task->rows, 0, sizeof task->rows);
    for (size_t id = 0, at = 1; id < task->count && !task->names.failed; at += task->sizes[id++] + 1U) {
        Text key = {task->names.data + at, task->sizes[id]};
        if (!text_is_ascii(key)) {
            size_t start = task->keys.size;
            text_append_key(&task->keys, key);
            buffer_append_byte(&task->keys, 0);
            if (task->keys.failed)
                return;
            key = (Text){task->keys.data + start, task->keys.size - start - 1};
            task->keyed[id / NAME_BLOCK] |= UINT64_C(1) << id % NAME_BLOCK;
        }
        uint64_t bit = UINT64_C(1) << id / NAME_BLOCK;
        for (size_t i = 0; i < key.size; i++)
            task->rows[signature_row(key.data + i - 1)] |= bit;
    }
}

static void add_key_offset(Dictionary *dictionary) {
    uint64_t offset = spool_size(&dictionary->key_bytes);
    spool_append(&dictionary->key_offsets, &offset, sizeof offset);
}

static void add_block(Dictionary *dictionary, uint64_t keyed) {
    NameBlock block = {dictionary->offset, keyed, dictionary->pager->header.keys};
    spool_next(&dictionary->first_places, &block.first_place, sizeof block.first_place);
    spool_append(&dictionary->blocks, &block, sizeof block);
}

static void write_task(Dictionary *dictionary, const NameTask *task) {
    Pager *pager = dictionary->pager;
    if (!pager_needs(pager, !task->names.failed && !task->keys.failed))
        return;
    pager_append(pager, task->names.data + 1, task->names.size - 1);
    const char *next_key = task->keys.data + 1;
    for (size_t id = 0, at = 1; id < task->count; at += task->sizes[id++] + 1U) {
        if (id % NAME_BLOCK == 0)
            add_block(dictionary, task->keyed[id / NAME_BLOCK]);
        spool_append_u32(&dictionary->offsets, (uint32_t)dictionary->offset);
        Text key = {task->names.data + at, task->sizes[id]};
        dictionary->offset += key.size + 1;
        if (task->keyed[id / NAME_BLOCK] >> id % NAME_BLOCK & 1) {
            key = text_of(next_key);
            next_key += key.size + 1;
            add_key_offset(dictionary);
            spool_append(&dictionary->key_bytes, key.data, key.size + 1);
            spool_append_u32(&dictionary->key_names, dictionary->name_count);
            pager->header.keys++;
        }
        extensions_add(&dictionary->extensions, key);
        dictionary->name_count++;
    }
}

static void write_names(Dictionary *dictionary, const Spool *names) {
    Pager *pager = dictionary->pager;
    SpoolReader reader = spool_reader(names, 1);
    pager_section(pager, SECTION_NAME_BYTES, "", 1);
    spool_append(&dictionary->key_bytes, "", 1);
    for (size_t first = 0; first < dictionary->task_count && pager_is_good(pager); first += dictionary->round) {
        size_t count = min_u64(dictionary->round, dictionary->task_count - first);
        for (size_t i = 0; i < count; i++)
            read_task(&dictionary->tasks[i], &reader);
        pool_run(pager->output->pool, count, scan_task, dictionary);
        for (size_t i = 0; i < count; i++)
            write_task(dictionary, &dictionary->tasks[i]);
        for (size_t row = 0; row < SIGNATURE_ROWS; row++)
            for (size_t i = 0; i < count; i++)
                spool_append(&dictionary->signatures, &dictionary->tasks[i].rows[row], sizeof(uint64_t));
    }
    spool_reader_free(&reader);
    spool_append_u32(&dictionary->offsets, (uint32_t)dictionary->offset);
    add_block(dictionary, 0);
    add_key_offset(dictionary);
}

// Gathers each row from the rounds.
static void write_signatures(Dictionary *dictionary) {
    Pager *pager = dictionary->pager;
    pager_begin(pager, SECTION_SIGNATURES);
    for (size_t row = 0; row < SIGNATURE_ROWS && pager_is_good(pager); row++) {
        for (size_t first = 0; first < dictionary->task_count; first += dictionary->round) {
            uint64_t words[MAX_ROUND_TASKS];
            size_t count = min_u64(dictionary->round, dictionary->task_count - first);
            spool_read(&dictionary->signatures, (first * SIGNATURE_ROWS + row * count) * sizeof *words, words,
                       count * sizeof *words);
            pager_append(pager, words, count * sizeof *words);
        }
    }
    spool_free(&dictionary->signatures);
}

void write_dictionary(Pager *pager, const SnapshotDraft *draft, const Spool *first_places) {
    Scratch *scratch = draft->scratch;
    size_t task_count = signature_row_words(draft->name_count);
    size_t round = min_u64(MAX_ROUND_TASKS, scratch_quarter(scratch) / TASK_MEMORY);
    round = max_u64(1, min_u64(round, task_count));
    Dictionary dictionary = {.pager = pager,
                             .task_count = task_count,
                             .first_places = spool_reader(first_places, 2),
                             .round = round,
                             .tasks = calloc(round, sizeof(NameTask)),
                             .offset = 1,
                             .offsets = {scratch},
                             .blocks = {scratch},
                             .key_bytes = {scratch},
                             .key_offsets = {scratch},
                             .key_names = {scratch},
                             .signatures = {scratch},
                             .extensions = extensions_start(scratch)};
    if (pager_needs(pager, dictionary.tasks))
        write_names(&dictionary, &draft->names);
    for (size_t i = 0; dictionary.tasks && i < round; i++) {
        buffer_free(&dictionary.tasks[i].names);
        buffer_free(&dictionary.tasks[i].keys);
    }
    free(dictionary.tasks);
    spool_reader_free(&dictionary.first_places);
    pager_spooled_section(pager, SECTION_NAME_OFFSETS, &dictionary.offsets);
    pager_spooled_section(pager, SECTION_NAME_BLOCKS, &dictionary.blocks);
    pager_spooled_section(pager, SECTION_KEY_BYTES, &dictionary.key_bytes);
    pager_spooled_section(pager, SECTION_KEY_OFFSETS, &dictionary.key_offsets);
    pager_spooled_section(pager, SECTION_KEY_NAMES, &dictionary.key_names);
    write_signatures(&dictionary);
    extensions_write(pager, &dictionary.extensions);
}
