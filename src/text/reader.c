#include "text/reader.h"

#include <errno.h>
#include <stdlib.h>

#include "text/extractor.h"

struct TextReader {
    StoreView *view;
    Extractor extractor;
};

Status text_reader_open(const StoreView *view, const Cancel *cancel, TextReader **reader, Error *error) {
    *reader = malloc(sizeof **reader);
    if (!*reader)
        return error_no_memory(error);
    **reader = (TextReader){view ? view_retain(view) : NULL, .extractor.cancel = cancel};
    return STATUS_OK;
}

void text_reader_close(TextReader *reader) {
    if (!reader)
        return;
    extractor_close(&reader->extractor);
    view_close(reader->view);
    free(reader);
}

Status text_reader_read(TextReader *reader, const char *path, bool away, Document *document, Error *error) {
    document_reset(document);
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
    struct stat facts;
    if (!document->text.size && !real)
        document_note(document, "%s", strerror(code));
    else if (!document->text.size && (stat(real, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size))
        document_note(document, "it has no text");
    free(real);
    return status == STATUS_OK ? buffer_status(&document->problem, error) : status;
}
