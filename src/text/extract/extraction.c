#include "text/extract/extraction.h"

#include <archive.h>

enum {
    MAX_DEPTH = 4, // such as a compressed mail with a compressed PDF attached
    READ_SIZE = 64 << 10,
    // UTF-32 takes four bytes for one of UTF-8.
    MAX_PLAIN_INPUT = 4 * (DOCUMENT_MAX_TEXT + 2),
};

void extraction_append(Extraction *extraction, Text text) {
    size_t room = extraction_is_full(extraction) ? 0 : DOCUMENT_MAX_TEXT - extraction->text.size;
    if (text.size > room)
        extraction->flags |= EXTRACTED_CUT;
    buffer_append(&extraction->text, text.data, min_u64(text.size, room));
}

void extraction_end_line(Extraction *extraction) {
    if (extraction->text.size && extraction->text.data[extraction->text.size - 1] != '\n')
        extraction_append(extraction, text_of("\n"));
}

void extraction_fail(Extraction *extraction, const char *problem) {
    if (!extraction->problem)
        extraction->problem = problem;
}

bool extraction_is_among(const char *word, const char *words) {
    size_t size = strlen(word);
    for (const char *at = words; at && size && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[size] == ' ' || !at[size]))
            return true;
    return false;
}

void plain_extract(Extraction *extraction, Text bytes, const char *charset) {
    Buffer text = {0};
    bytes.size = min_u64(bytes.size, MAX_PLAIN_INPUT);
    charset_append_utf8(extraction, &text, bytes, charset);
    extraction_append(extraction, buffer_text(&text));
    extraction->text.failed |= text.failed;
    buffer_free(&text);
}

// Unpacks no more than the text of its kind can need, which for a tar is only its start.
static void unpack(Extraction *extraction, struct archive *archive, Text name, Buffer *out) {
    size_t limit = DOCUMENT_HEAD_SIZE;
    for (bool judged = false; out->size < limit && buffer_reserve(out, READ_SIZE);) {
        la_ssize_t count = archive_read_data(archive, out->data + out->size, min_u64(READ_SIZE, limit - out->size));
        if (count < 0)
            extraction_fail(extraction, "its compressed data are damaged or cut short");
        if (count <= 0)
            return;
        out->size += (size_t)count;
        if (!judged && out->size == limit) {
            judged = true;
            DocumentFormat format = document_format(name, buffer_text(out));
            if (format == DOCUMENT_BINARY)
                return;
            bool is_utf8 = format == DOCUMENT_PLAIN && !memchr(out->data, 0, out->size);
            limit = is_utf8 ? DOCUMENT_MAX_TEXT + 1 : EXTRACTION_MAX_UNPACKED;
        }
    }
    if (out->size == EXTRACTION_MAX_UNPACKED)
        extraction_fail(extraction, "it unpacks to more than 512 MiB");
}

static void extract_compressed(Extraction *extraction, Text name, Text bytes) {
    struct archive *archive = archive_read_new();
    struct archive_entry *entry = NULL;
    Buffer inner = {.failed = !archive};
    name = document_inner_name(name);
    if (archive) {
        // Only these four, as the library hands some other filters to another program.
        archive_read_support_filter_gzip(archive);
        archive_read_support_filter_bzip2(archive);
        archive_read_support_filter_xz(archive);
        archive_read_support_filter_zstd(archive);
        archive_read_support_format_raw(archive);
        archive_read_support_format_empty(archive);
        int result = archive_read_open_memory(archive, bytes.data, bytes.size);
        if (result == ARCHIVE_OK)
            result = archive_read_next_header(archive, &entry);
        if (result == ARCHIVE_OK && archive_filter_count(archive) > 1)
            unpack(extraction, archive, name, &inner);
        else if (result != ARCHIVE_EOF)
            extraction_fail(extraction, "its compressed data are damaged or cut short");
    }
    archive_read_free(archive);
    extraction->text.failed |= inner.failed;
    extraction_read(extraction, name, buffer_text(&inner), -1);
    buffer_free(&inner);
}

void extraction_read(Extraction *extraction, Text name, Text bytes, int fd) {
    if (extraction->depth == MAX_DEPTH) {
        extraction_fail(extraction, "it has documents nested too deeply");
        return;
    }
    extraction->depth++;
    switch (document_format(name, bytes)) {
    case DOCUMENT_BINARY:
        break;
    case DOCUMENT_PLAIN:
        plain_extract(extraction, bytes, NULL);
        break;
    case DOCUMENT_HTML:
        html_extract(extraction, bytes, NULL);
        break;
    case DOCUMENT_MAIL:
        mail_extract(extraction, bytes);
        break;
    case DOCUMENT_PDF:
        pdf_extract(extraction, bytes, fd);
        break;
    case DOCUMENT_PACKAGE:
        package_extract(extraction, bytes);
        break;
    case DOCUMENT_COMPRESSED:
        extract_compressed(extraction, name, bytes);
        break;
    }
    extraction->depth--;
}
