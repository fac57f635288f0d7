#include "index-format/text/stored_text.h"

#include <stdlib.h>

#include "base/quote.h"

static Status open_segments(StoredText *texts, const char *folder, const Catalog *catalog, Error *error) {
    texts->firsts = catalog_firsts(catalog);
    texts->segments = calloc((size_t)catalog_segment_count(catalog) + 1, sizeof *texts->segments);
    if (!texts->firsts || !texts->segments)
        return error_no_memory(error);
    for (uint32_t i = 0; i < catalog_segment_count(catalog); i++) {
        const CatalogSegment *listed = &catalog_segments(catalog)[i];
        TRY(segment_open(folder, listed->id, &texts->segments[i], error));
        const Segment *segment = texts->segments[texts->segment_count++];
        if (segment->header.text_count != listed->text_count)
            return part_damaged(&segment->file, error);
        texts->size += segment->header.size;
    }
    for (const TextLink *link = texts->links; link < texts->links + texts->link_count; link++)
        *(link->text == TEXT_UNREAD ? &texts->unread : &texts->linked) += bits_count(link->entries);
    // An overlay may have a few texts of a large segment.
    if (texts->linked < stored_text_count(texts))
        texts->size = texts->size / stored_text_count(texts) * texts->linked;
    return STATUS_OK;
}

Status stored_text_open(const char *folder, Catalog *catalog, uint32_t entries, StoredText **texts, Error *error) {
    *texts = NULL;
    const TextLink *links = (const TextLink *)catalog->links.data;
    uint32_t count = (uint32_t)(catalog->links.size / sizeof *links);
    for (uint32_t i = count; i-- > 0 && links[i].word >= entries / 64;)
        if (links[i].word > entries / 64 || links[i].entries >> entries % 64)
            return error_set(error, STATUS_DAMAGED,
                             "the stored text %s is damaged; run `warpfind refresh` to replace it",
                             quoted(folder).text);
    StoredText *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory(error);
    *made = (StoredText){.id = catalog->id, .links = links, .link_count = count, .references = 1};
    made->is_partial = catalog->partial_count != 0;
    catalog->links = (Buffer){0};
    Status status = open_segments(made, folder, catalog, error);
    if (status == STATUS_OK)
        *texts = made;
    else
        stored_text_close(made);
    return status;
}

StoredText *stored_text_retain(const StoredText *texts) {
    StoredText *shared = (StoredText *)texts;
    __atomic_add_fetch(&shared->references, 1, __ATOMIC_RELAXED);
    return shared;
}

void stored_text_close(StoredText *texts) {
    if (!texts || __atomic_sub_fetch(&texts->references, 1, __ATOMIC_ACQ_REL) != 0)
        return;
    for (uint32_t i = 0; i < texts->segment_count; i++)
        segment_close(texts->segments[i]);
    free((void *)texts->segments);
    free(texts->firsts);
    free((void *)texts->links);
    free(texts);
}

const TextLink *stored_text_links_from(const StoredText *texts, uint32_t word) {
    uint32_t low = 0;
    for (uint32_t high = texts->link_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (texts->links[middle].word < word)
            low = middle + 1;
        else
            high = middle;
    }
    return texts->links + low;
}

uint32_t stored_text_of(const StoredText *texts, uint32_t entry) {
    if (!texts)
        return TEXT_UNREAD;
    for (const TextLink *link = stored_text_links_from(texts, entry / 64);
         link < texts->links + texts->link_count && link->word == entry / 64; link++)
        if (link->entries >> entry % 64 & 1)
            return link_text(link, entry % 64);
    return TEXT_NONE;
}

Status stored_text_append(const StoredText *texts, uint32_t text, SegmentCursor *cursor, Buffer *out, Error *error) {
    uint32_t segment = catalog_segment_of(texts->firsts, texts->segment_count, text);
    return segment_append_text(texts->segments[segment], text - texts->firsts[segment], cursor, out, error);
}

Status stored_text_is_paged(const StoredText *texts, uint32_t text, bool *paged, Error *error) {
    uint32_t segment = catalog_segment_of(texts->firsts, texts->segment_count, text);
    Buffer table = {0};
    Status status = segment_read_texts(texts->segments[segment], &table, error);
    *paged =
        status == STATUS_OK && ((const SegmentText *)buffer_text(&table).data)[text - texts->firsts[segment]].paged;
    buffer_free(&table);
    return status;
}
