// A mail as its reader shows it: the main headers, then each part, with the text of attached documents.
#include <gmime/gmime.h>

#include "text/extract/extraction.h"

// Levels of multiparts and forwarded mails.
enum { MAX_NESTING = 32 };

static void extract_object(Extraction *extraction, GMimeObject *object, unsigned nesting);

void mail_prepare(void) {
    g_mime_init();
}

static void append_field(Extraction *extraction, const char *name, const char *value) {
    if (!value)
        return;
    extraction_append(extraction, text_of(name));
    extraction_append(extraction, text_of(": "));
    extraction_append(extraction, text_of(value));
    extraction_end_line(extraction);
}

static void extract_message(Extraction *extraction, GMimeMessage *message, unsigned nesting) {
    static const char *const headers[] = {"From", "To", "Cc", "Bcc", "Date", "Subject"};
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        append_field(extraction, headers[i], g_mime_object_get_header(GMIME_OBJECT(message), headers[i]));
    extraction_append(extraction, text_of("\n"));
    extract_object(extraction, g_mime_message_get_mime_part(message), nesting + 1);
}

static void extract_body(Extraction *extraction, GMimePart *part, Text bytes) {
    GMimeContentType *type = g_mime_object_get_content_type(GMIME_OBJECT(part));
    const char *declared = g_mime_content_type_get_parameter(type, "charset");
    const char *charset = declared ? g_mime_charset_iconv_name(declared) : NULL;
    const char *name = g_mime_part_get_filename(part);
    append_field(extraction, "Attachment", name);
    if (g_mime_content_type_is_type(type, "text", "html")) {
        html_extract(extraction, bytes, charset);
    } else if (g_mime_content_type_is_type(type, "text", "*")) {
        plain_extract(extraction, bytes, charset);
    } else if (!g_mime_content_type_is_type(type, "image", "*")) {
        extraction_read(extraction, text_of(name ? name : ""), bytes, -1);
    }
    extraction_end_line(extraction);
}

static void extract_leaf(Extraction *extraction, GMimePart *part) {
    GMimeDataWrapper *content = g_mime_part_get_content(part);
    if (!content)
        return;
    GMimeStream *decoded = g_mime_stream_mem_new();
    g_mime_data_wrapper_write_to_stream(content, decoded);
    const GByteArray *bytes = g_mime_stream_mem_get_byte_array(GMIME_STREAM_MEM(decoded));
    if (bytes->len)
        extract_body(extraction, part, (Text){(const char *)bytes->data, bytes->len});
    g_object_unref(decoded);
}

static void extract_object(Extraction *extraction, GMimeObject *object, unsigned nesting) {
    if (!object)
        return;
    if (nesting > MAX_NESTING) {
        extraction_fail(extraction, "it has parts nested too deeply");
    } else if (GMIME_IS_MULTIPART_ENCRYPTED(object) || GMIME_IS_APPLICATION_PKCS7_MIME(object)) {
        extraction_fail(extraction, "it is encrypted");
    } else if (GMIME_IS_MULTIPART(object)) {
        for (int i = 0; i < g_mime_multipart_get_count(GMIME_MULTIPART(object)); i++)
            extract_object(extraction, g_mime_multipart_get_part(GMIME_MULTIPART(object), i), nesting + 1);
    } else if (GMIME_IS_MESSAGE_PART(object)) {
        GMimeMessage *message = g_mime_message_part_get_message(GMIME_MESSAGE_PART(object));
        if (message)
            extract_message(extraction, message, nesting);
    } else if (GMIME_IS_PART(object)) {
        extract_leaf(extraction, GMIME_PART(object));
    }
}

void mail_extract(Extraction *extraction, Text bytes) {
    GMimeStream *stream = g_mime_stream_mem_new_with_buffer(bytes.data, bytes.size);
    GMimeParser *parser = g_mime_parser_new_with_stream(stream);
    GMimeMessage *message = g_mime_parser_construct_message(parser, NULL);
    if (message) {
        extract_message(extraction, message, 0);
        g_object_unref(message);
    } else {
        extraction_fail(extraction, "it is damaged, or not a mail");
    }
    g_object_unref(parser);
    g_object_unref(stream);
    // The pages of an attachment are not the mail's.
    extraction->flags &= ~(uint32_t)EXTRACTED_PAGED;
}
