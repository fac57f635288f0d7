// A segment never changes. To be rid of its dead texts, its live ones are copied to a new one, which the next catalog
// lists in its place.
#include <stdlib.h>

#include "index-format/text/fold.h"
#include "store/text_folder.h"
#include "text/revision.h"

// So many small segments are joined. A watcher, which should write little, joins only the smallest.
enum { SMALL_SEGMENT = 32 << 20, TINY_SEGMENT = 1 << 20, MANY_SMALL = 8 };

typedef struct {
    Revision *revision;
    uint32_t *firsts;
    uint32_t *numbers; // by text: its new number, which at first is its own; TEXT_NONE if it is dead
    SegmentCursor cursor;
    Buffer table;
    Buffer text;
} Compaction;

static bool is_small(const Revision *revision, const CatalogSegment *segment) {
    return segment->size < (revision->update->is_refresh ? SMALL_SEGMENT : TINY_SEGMENT);
}

static uint32_t count_live(const Compaction *compaction, uint32_t segment) {
    uint32_t live = 0;
    for (uint32_t text = compaction->firsts[segment]; text < compaction->firsts[segment + 1]; text++)
        live += compaction->numbers[text] != TEXT_NONE;
    return live;
}

static Status copy_texts(Compaction *compaction, const Segment *segment, uint32_t *numbers, Error *error) {
    Revision *revision = compaction->revision;
    TRY(segment_read_texts(segment, &compaction->table, error));
    const SegmentText *descriptions = (const SegmentText *)compaction->table.data;
    for (uint32_t text = 0; text < segment->header.text_count; text++) {
        if (numbers[text] == TEXT_NONE)
            continue;
        if (cancel_requested(revision->update->cancel))
            return error_cancelled(error);
        compaction->text.size = 0;
        TRY(segment_append_text(segment, text, &compaction->cursor, &compaction->text, error));
        if (compaction->text.size != descriptions[text].size)
            return part_damaged(&segment->file, error);
        numbers[text] = revision_add_text(revision, buffer_text(&compaction->text), descriptions[text]);
        revision->changed = true;
        if (revision->draft.stream.size >= REVISION_SEGMENT_SIZE)
            TRY(revision_flush(revision, error));
    }
    return STATUS_OK;
}

static Status consider(Compaction *compaction, uint32_t index, bool joins_small, Error *error) {
    const TextUpdate *update = compaction->revision->update;
    CatalogSegment listed = catalog_segments(&compaction->revision->catalog)[index];
    uint32_t live = count_live(compaction, index);
    Segment *segment = NULL;
    TRY(segment_open(text_folder_path(update->store, update->id).text, listed.id, &segment, error));
    bool is_wasteful = live < (update->is_refresh ? listed.text_count : listed.text_count / 2);
    Status status = STATUS_OK;
    if (is_wasteful || (joins_small && is_small(compaction->revision, &listed)) ||
        segment->header.fold_hash != fold_table_hash)
        status = copy_texts(compaction, segment, compaction->numbers + compaction->firsts[index], error);
    segment_close(segment);
    return status;
}

static bool is_own(const Compaction *compaction, const Catalog *shared, uint32_t index) {
    uint64_t id = catalog_segments(&compaction->revision->catalog)[index].id;
    return count_live(compaction, index) && !(shared && catalog_has_segment(shared, id));
}

static Status compact(Compaction *compaction, const Catalog *shared, Error *error) {
    const Catalog *catalog = &compaction->revision->catalog;
    uint32_t segments = catalog_segment_count(catalog);
    uint32_t texts = compaction->firsts[segments];
    CatalogFile *files = catalog_files(catalog);
    memset(compaction->numbers, 0xff, texts * sizeof *compaction->numbers);
    for (size_t i = 0; i < catalog_file_count(catalog); i++)
        if (files[i].text < texts)
            compaction->numbers[files[i].text] = files[i].text;
    uint32_t small = 0;
    for (uint32_t i = 0; i < segments; i++)
        small += is_own(compaction, shared, i) && is_small(compaction->revision, &catalog_segments(catalog)[i]);
    Status status = STATUS_OK;
    for (uint32_t i = 0; status == STATUS_OK && i < segments; i++)
        if (is_own(compaction, shared, i))
            status = consider(compaction, i, small >= MANY_SMALL, error);
    for (size_t i = 0; i < catalog_file_count(catalog); i++)
        if (files[i].text < texts)
            files[i].text = compaction->numbers[files[i].text];
    return status;
}

Status revision_compact(Revision *revision, const Catalog *shared, Error *error) {
    Compaction compaction = {revision, catalog_firsts(&revision->catalog),
                             calloc(catalog_text_count(&revision->catalog) + 1, sizeof(uint32_t))};
    Status status =
        compaction.firsts && compaction.numbers ? compact(&compaction, shared, error) : error_no_memory(error);
    segment_cursor_free(&compaction.cursor);
    buffer_free(&compaction.table);
    buffer_free(&compaction.text);
    free(compaction.firsts);
    free(compaction.numbers);
    return status;
}
