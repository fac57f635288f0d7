// A journal is the runs of one builder, one after another, each behind a RunHeader. It is a spool like any other until
// it is saved. From then on it is a named file, whose runs have checksums, and which another process can load.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/quote.h"
#include "builder/builder_parts.h"

enum { JOURNAL_VERSION = 1, PREFETCH_DISTANCE = 16 };

// All that two builders must agree in, to understand each other's runs.
static uint64_t journal_layout(void) {
    return (uint64_t)text_unicode_version() << 32 | SNAPSHOT_VERSION << 16 | FACT_COUNT << 8 | JOURNAL_VERSION;
}

static void append_names(const Ordering *ordering, Spool *journal) {
    for (size_t i = 0; i < ordering->name_count; i++) {
        const char *ahead = ordering->names[min_u64(i + PREFETCH_DISTANCE, ordering->name_count - 1)] - RECORD_HEAD;
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + CACHE_LINE);
        Text name = node_name(&(BuilderNode){.record = ordering->names[i] - RECORD_HEAD});
        spool_append(journal, name.data, name.size + 1);
    }
}

static Status append_part(Ordering *ordering, RunPart part, Error *error) {
    Builder *builder = ordering->builder;
    Spool *journal = &builder->journal;
    if (part == PART_ENTRIES)
        return ordering_write_entries(ordering, journal, error);
    if (part == PART_NAMES) {
        append_names(ordering, journal);
    } else if (part == PART_IDS) {
        spool_append(journal, ordering->ranks, ordering->entry_count * sizeof *ordering->ranks);
    } else {
        Buffer *bytes = part == PART_NOTES ? &builder->notes : &builder->records;
        TRY(buffer_status(bytes, error));
        spool_append(journal, bytes->data, bytes->size);
        buffer_free(bytes);
    }
    return STATUS_OK;
}

Status journal_add_batch(Ordering *ordering, Error *error) {
    Builder *builder = ordering->builder;
    uint64_t count = 0;
    for (uint32_t i = 0; i < builder->chunk_count; i++)
        count += builder->chunks[i]->count;
    if (count > MAX_ENTRIES)
        return builder_too_many_entries(error);
    ordering->node_count = (uint32_t)count;
    TRY(ordering_rank_names(ordering, error));
    spool_expect(&builder->journal, builder->batch_bytes);
    uint64_t start = spool_size(&builder->journal);
    RunHeader header = {.layout = journal_layout(), .name_count = ordering->name_count};
    spool_append(&builder->journal, &header, sizeof header);
    for (RunPart part = 0; part < PART_COUNT; part++) {
        uint64_t before = spool_size(&builder->journal);
        TRY(append_part(ordering, part, error));
        header.sizes[part] = spool_size(&builder->journal) - before;
    }
    header.has_links = ordering->has_links;
    spool_patch(&builder->journal, start, &header, sizeof header);
    return scratch_status(&builder->scratch, error);
}

// Reads the header at `offset`, and returns where its run ends: 0 if there is none, or it does not fit the journal.
static uint64_t read_header(const Spool *journal, uint64_t offset, RunHeader *header) {
    if (spool_size(journal) - offset < sizeof *header)
        return 0;
    spool_read(journal, offset, header, sizeof *header);
    offset += sizeof *header;
    for (RunPart part = 0; part < PART_COUNT; part++) {
        if (header->sizes[part] > spool_size(journal) - offset)
            return 0;
        offset += header->sizes[part];
    }
    return header->layout == journal_layout() ? offset : 0;
}

static uint64_t checksum_run(const Spool *journal, uint64_t start, uint64_t end) {
    Spool rest = spool_part(journal, start + sizeof(uint64_t), end - start - sizeof(uint64_t));
    SpoolReader reader = spool_reader(&rest, 1);
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset(&state);
    for (Text piece; spool_next_piece(&reader, &piece);)
        XXH3_64bits_update(&state, piece.data, piece.size);
    spool_reader_free(&reader);
    return XXH3_64bits_digest(&state);
}

Status builder_save(Builder *builder, const char *path, uint64_t *size, Error *error) {
    Spool *journal = &builder->journal;
    if (!builder->saved_size) {
        int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
        if (fd < 0)
            return error_system(error, errno, "cannot create %s", quoted(path).text);
        spool_move_to_file(journal, fd);
    }
    RunHeader header;
    for (uint64_t end; (end = read_header(journal, builder->saved_size, &header)); builder->saved_size = end) {
        header.checksum = checksum_run(journal, builder->saved_size, end);
        spool_patch(journal, builder->saved_size, &header.checksum, sizeof header.checksum);
    }
    spool_sync(journal);
    *size = builder->saved_size;
    return scratch_status(&builder->scratch, error);
}

static bool is_sound(const Spool *journal, const Cancel *cancel) {
    RunHeader header;
    for (uint64_t start = 0, end; start < spool_size(journal) && !cancel_requested(cancel); start = end) {
        end = read_header(journal, start, &header);
        if (!end || header.checksum != checksum_run(journal, start, end))
            return false;
    }
    return true;
}

Status builder_load(Builder *builder, const char *path, uint64_t size, Error *error) {
    if (!ARRAY_RESERVE(builder->loaded, builder->loaded_capacity, builder->loaded_count + 1))
        return error_no_memory(error);
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return error_system(error, errno, "cannot open %s", quoted(path).text);
    Spool journal = spool_of_file(&builder->scratch, fd, 0, size);
    struct stat facts;
    bool sound = fstat(fd, &facts) == 0 && (uint64_t)facts.st_size >= size && is_sound(&journal, builder->cancel);
    builder->loaded[builder->loaded_count++] = journal;
    TRY(scratch_status(&builder->scratch, error));
    if (cancel_requested(builder->cancel))
        return error_cancelled(error);
    if (!sound)
        return error_set(error, STATUS_DAMAGED, "%s is damaged, or from another version of warpfind",
                         quoted(path).text);
    return STATUS_OK;
}

static void append_spool(Buffer *out, const Spool *spool) {
    if (spool_size(spool) && buffer_reserve(out, spool_size(spool))) {
        spool_read(spool, 0, out->data + out->size, spool_size(spool));
        out->size += spool_size(spool);
    }
}

Status journal_list_runs(Builder *builder, SortedRun **runs, size_t *count, Buffer *notes, Buffer *records,
                         Error *error) {
    size_t capacity = 0;
    for (size_t i = 0; i <= builder->loaded_count; i++) {
        const Spool *journal = i < builder->loaded_count ? &builder->loaded[i] : &builder->journal;
        RunHeader header;
        for (uint64_t offset = 0; read_header(journal, offset, &header);) {
            if (!ARRAY_RESERVE(*runs, capacity, *count + 1))
                return error_no_memory(error);
            Spool parts[PART_COUNT];
            offset += sizeof header;
            for (RunPart part = 0; part < PART_COUNT; offset += header.sizes[part++])
                parts[part] = spool_part(journal, offset, header.sizes[part]);
            (*runs)[(*count)++] = (SortedRun){{parts[PART_NAMES], parts[PART_IDS], header.name_count},
                                              parts[PART_ENTRIES],
                                              (uint32_t)(header.sizes[PART_IDS] / sizeof(uint32_t)),
                                              header.has_links};
            append_spool(notes, &parts[PART_NOTES]);
            append_spool(records, &parts[PART_RECORDS]);
        }
    }
    TRY(buffer_status(notes, error));
    TRY(buffer_status(records, error));
    return scratch_status(&builder->scratch, error);
}
