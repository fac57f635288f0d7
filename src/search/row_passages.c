#include "search/row_passages.h"

#include <stdlib.h>

Status row_passages_read(RowPassages *passages, const Row *row, Error *error) {
    document_reset(&passages->document);
    if (row->host || row_type(row) != TYPE_FILE || (row_flags(row) & ENTRY_MEMBER))
        return STATUS_OK;
    if (!passages->reader)
        TRY(text_reader_open(passages->view, passages->cancel, &passages->reader, error));
    char *path = row_stored_path(row);
    if (!path)
        return error_no_memory(error);
    Status status = text_reader_read(passages->reader, path, row_is_away(row), &passages->document, error);
    free(path);
    return status;
}

Status row_passages_find(RowPassages *passages, const Row *row, LineVisitor *visit, void *context, Error *error) {
    if (!plan_has_text(passages->plan) || (row_flags(row) & TEXT_COVERAGE_MASK) != TYPE_FILE)
        return STATUS_OK;
    if (!passages->finder)
        TRY(passages_open(passages->plan, &passages->finder, error));
    TRY(row_passages_read(passages, row, error));
    return passages_find(passages->finder, &passages->document, visit, context, error);
}

void row_passages_close(RowPassages *passages) {
    text_reader_close(passages->reader);
    passages_close(passages->finder);
    document_free(&passages->document);
}
