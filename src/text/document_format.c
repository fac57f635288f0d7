#include "text/document_format.h"

#include <strings.h>

#include "base/encoding.h"
#include "base/text.h"

static const struct {
    const char *extension;
    DocumentFormat format;
} extensions[] = {
    {"pdf", DOCUMENT_PDF},        {"docx", DOCUMENT_PACKAGE},   {"docm", DOCUMENT_PACKAGE},
    {"xlsx", DOCUMENT_PACKAGE},   {"xlsm", DOCUMENT_PACKAGE},   {"pptx", DOCUMENT_PACKAGE},
    {"pptm", DOCUMENT_PACKAGE},   {"odt", DOCUMENT_PACKAGE},    {"ods", DOCUMENT_PACKAGE},
    {"odp", DOCUMENT_PACKAGE},    {"epub", DOCUMENT_PACKAGE},   {"html", DOCUMENT_HTML},
    {"htm", DOCUMENT_HTML},       {"xhtml", DOCUMENT_HTML},     {"eml", DOCUMENT_MAIL},
    {"gz", DOCUMENT_COMPRESSED},  {"bz2", DOCUMENT_COMPRESSED}, {"xz", DOCUMENT_COMPRESSED},
    {"zst", DOCUMENT_COMPRESSED},
};

#define MAGIC(bytes)                                                                                                   \
    { bytes, sizeof(bytes) - 1 }

enum { ZIP_FIRST_NAME = 30 };

// What a file starts with, whatever its name.
static const struct {
    size_t offset;
    Text bytes;
    DocumentFormat format;
} magics[] = {
    {0, MAGIC("%PDF-"), DOCUMENT_PDF},
    {0, MAGIC("\x1f\x8b\x08"), DOCUMENT_COMPRESSED},
    {4, MAGIC("1AY&SY"), DOCUMENT_COMPRESSED}, // bzip2's first block
    {0, MAGIC("\xfd\x37zXZ\0"), DOCUMENT_COMPRESSED},
    {0, MAGIC("\x28\xb5\x2f\xfd"), DOCUMENT_COMPRESSED},
    {ZIP_FIRST_NAME, MAGIC("mimetypeapplication/"), DOCUMENT_PACKAGE},
    {ZIP_FIRST_NAME, MAGIC("[Content_Types].xml"), DOCUMENT_PACKAGE},
    {ZIP_FIRST_NAME, MAGIC("_rels/.rels"), DOCUMENT_PACKAGE},
    // Mail as a server delivers it to a maildir.
    {0, MAGIC("Return-Path: "), DOCUMENT_MAIL},
    {0, MAGIC("Delivered-To: "), DOCUMENT_MAIL},
};

static bool starts_with(Text text, const char *word) {
    return text.size >= strlen(word) && strncasecmp(text.data, word, strlen(word)) == 0;
}

static bool has_extension(Text name, const char *wanted) {
    Text extension = text_extension(name);
    return extension.size == strlen(wanted) && starts_with(extension, wanted);
}

static DocumentFormat format_of_name(Text name) {
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (has_extension(name, extensions[i].extension))
            return extensions[i].format;
    return DOCUMENT_PLAIN;
}

static DocumentFormat format_of_magic(Text head) {
    bool is_zip = starts_with(head, "PK\3\4");
    for (size_t i = 0; i < COUNT_OF(magics); i++) {
        Text bytes = magics[i].bytes;
        if (head.size >= magics[i].offset + bytes.size && (is_zip || magics[i].format != DOCUMENT_PACKAGE) &&
            memcmp(head.data + magics[i].offset, bytes.data, bytes.size) == 0)
            return magics[i].format;
    }
    return DOCUMENT_PLAIN;
}

DocumentFormat document_format(Text name, Text head) {
    head.size = min_u64(head.size, DOCUMENT_HEAD_SIZE);
    DocumentFormat format = format_of_magic(head);
    if (format != DOCUMENT_PLAIN)
        return format;
    if (!head.size)
        return DOCUMENT_BINARY;
    // A file that is not what its name says is reported by that format's reader.
    format = format_of_name(name);
    if (format != DOCUMENT_PLAIN && format != DOCUMENT_COMPRESSED)
        return format;
    size_t mark_size;
    if (memchr(head.data, 0, head.size) && !encoding_detect(head, &mark_size))
        return DOCUMENT_BINARY;
    // With another extension, such as .php, it is a program's source.
    bool looks_like_html = starts_with(head, "<!doctype html") || starts_with(head, "<html");
    return looks_like_html && !text_extension(name).size ? DOCUMENT_HTML : DOCUMENT_PLAIN;
}

Text document_inner_name(Text name) {
    if (format_of_name(name) == DOCUMENT_COMPRESSED)
        name.size -= text_extension(name).size + 1;
    return name;
}

bool document_hides_words(Text name) {
    DocumentFormat format = format_of_name(name);
    if (format == DOCUMENT_COMPRESSED)
        return !has_extension(document_inner_name(name), "tar");
    return format != DOCUMENT_PLAIN && format != DOCUMENT_HTML;
}
