#include "text/reader.h"

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "index-format/id_range.h"
#include "index-format/path.h"
#include "text/cache.h"
#include "text/extractor.h"

struct TextReader {
    StoreView *view;
    TextCache cache;
    SegmentCursor cursor;
    Extractor extractor;
};

Status text_reader_open(const StoreView *view, const Cancel *cancel, TextReader **reader, Error *error) {
    *reader = malloc(sizeof **reader);
    if (!*reader)
        return error_no_memory(error);
    **reader = (TextReader){view ? view_retain(view) : NULL, TEXT_CACHE_EMPTY, .extractor.cancel = cancel};
    return STATUS_OK;
}

void text_reader_close(TextReader *reader) {
    if (!reader)
        return;
    extractor_close(&reader->extractor);
    segment_cursor_free(&reader->cursor);
    text_cache_free(&reader->cache);
    view_close(reader->view);
    free(reader);
}

// Leaves the document empty if the layer has no text for the path.
static Status read_stored(TextReader *reader, const ViewLayer *layer, const char *path, Document *document,
                          Error *error) {
    PathPlace place;
    TRY(path_locate(layer->snapshot, text_of(path), &place, error));
    if (!place.found || id_range_holds(layer->hidden, layer->hidden_count, place.entry))
        return STATUS_OK;
    StoredText *texts = NULL;
    TRY(text_cache_get(&reader->cache, reader->view, layer, &texts, error));
    uint32_t text = stored_text_of(texts, place.entry);
    Status status = snapshot_status(layer->snapshot, error);
    if (status == STATUS_OK && text < TEXT_UNREAD)
        status = stored_text_append(texts, text, &reader->cursor, &document->text, error);
    // Finding out for sure takes another read, which only a text that ends like a PDF's is worth.
    const Buffer *read = &document->text;
    if (status == STATUS_OK && read->size >= 2 && read->data[read->size - 2] == '\f')
        status = stored_text_is_paged(texts, text, &document->paged, error);
    stored_text_close(texts);
    return status;
}

static Status find_stored(TextReader *reader, const char *path, bool away, Document *document, Error *error) {
    const StoreView *view = reader->view;
    for (size_t i = 0; view && view->store && i < view->layer_count && !document->text.size; i++)
        if (view->layers[i].offline == away && view->roots[view->layers[i].root].text_stamp)
            TRY(read_stored(reader, &view->layers[i], path, document, error));
    return STATUS_OK;
}

static Status find_absent(TextReader *reader, const char *path, Document *document, Error *error) {
    Buffer resolved = {0};
    Status status = file_append_resolved(&resolved, path, error);
    if (status == STATUS_OK)
        status = find_stored(reader, buffer_string(&resolved), true, document, error);
    buffer_free(&resolved);
    return status;
}

Status text_reader_read(TextReader *reader, const char *path, bool away, Document *document, Error *error) {
    document_reset(document);
    TRY(find_stored(reader, path, away, document, error));
    if (document->text.size)
        return STATUS_OK;
    if (away) {
        document_note(document, "its drive is absent, and no text of it is stored");
        return buffer_status(&document->problem, error);
    }
    Status status = extractor_read_path(&reader->extractor, text_of(path), document, error);
    opener_close(&reader->extractor.opener); // or the drive could not be unmounted
    return status;
}

Status text_reader_read_now(TextReader *reader, const char *path, Document *document, Error *error) {
    char *real = realpath(path, NULL);
    int code = errno;
    Status status = STATUS_OK;
    document_reset(document);
    if (real)
        status = extractor_read_path(&reader->extractor, text_of(real), document, error);
    else
        status = find_absent(reader, path, document, error);
    struct stat facts;
    if (!document->text.size && !real)
        document_note(document, "%s", strerror(code));
    else if (!document->text.size && (stat(real, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size))
        document_note(document, "it has no text");
    free(real);
    return status == STATUS_OK ? buffer_status(&document->problem, error) : status;
}
