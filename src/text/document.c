#include "text/document.h"

#include "base/normal_text.h"
#include "index-format/text/fold.h"

void document_note(Document *document, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!document->problem.size)
        buffer_vprintf(&document->problem, format, arguments);
    va_end(arguments);
}

static bool is_blank(Text text) {
    for (size_t at = 0; at < text.size; at++)
        if (!fold_is_space((uint8_t)text.data[at]))
            return false;
    return true;
}

Status document_set_text(Document *document, Text raw, bool cut, Error *error) {
    Buffer *text = &document->text;
    text->size = 0;
    normal_text_append(text, raw, DOCUMENT_MAX_TEXT);
    if (text->size && text->data[text->size - 1] != '\n')
        buffer_append_byte(text, '\n');
    if (text->size > DOCUMENT_MAX_TEXT) {
        cut = true;
        text->size = DOCUMENT_MAX_TEXT - 1;
        while (((uint8_t)text->data[text->size] & 0xc0) == 0x80)
            text->size--;
        buffer_append_byte(text, '\n');
    }
    if (cut)
        document_note(document, "only the first %d MiB of its text are searched", DOCUMENT_MAX_TEXT >> 20);
    if (document->paged && is_blank(buffer_text(text))) {
        text->size = 0;
        document_note(document, "it has no text layer; it may be a scan");
    }
    TRY(buffer_status(text, error));
    return buffer_status(&document->problem, error);
}

void document_reset(Document *document) {
    document->text.size = document->problem.size = 0;
    document->paged = document->retry = false;
}

void document_free(Document *document) {
    buffer_free(&document->text);
    buffer_free(&document->problem);
}
