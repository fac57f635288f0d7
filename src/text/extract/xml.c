// libxml2 streams the elements. The handler knows no entities but XML's own five, so nothing is expanded or fetched.
#include "text/extract/xml.h"

#include <libxml/parser.h>
#include <stdlib.h>

#include "base/utf8.h"

enum { CHUNK_SIZE = 256 << 10, ATTRIBUTE_FIELDS = 5, ATTRIBUTE_VALUE = 3, ATTRIBUTE_END = 4 };

typedef struct {
    Extraction *extraction;
    const XmlDialect *dialect;
    unsigned text_depth;
    unsigned skipped_depth;
    SharedStrings *collected;     // the strings being read, or NULL
    const SharedStrings *strings; // for a sheet, else NULL
    bool cell_is_shared;
    size_t cell_string;
} XmlReader;

static xmlParserInputPtr refuse_entity(const char *address, const char *id, xmlParserCtxtPtr parser) {
    (void)address;
    (void)id;
    (void)parser;
    return NULL;
}

static void ignore_error(void *context, const char *format, ...) {
    (void)context;
    (void)format;
}

void xml_prepare(void) {
    xmlInitParser();
    xmlSetExternalEntityLoader(refuse_entity);
    xmlSetGenericErrorFunc(NULL, ignore_error);
}

static void start_cell(XmlReader *reader, const xmlChar **attributes, int count) {
    reader->cell_is_shared = false;
    reader->cell_string = 0;
    for (int i = 0; i < count; i++, attributes += ATTRIBUTE_FIELDS)
        if (xmlStrEqual(attributes[0], (const xmlChar *)"t"))
            reader->cell_is_shared =
                attributes[ATTRIBUTE_END] - attributes[ATTRIBUTE_VALUE] == 1 && *attributes[ATTRIBUTE_VALUE] == 's';
    const Buffer *text = &reader->extraction->text;
    if (text->size && !strchr("\n\t", text->data[text->size - 1]))
        extraction_append(reader->extraction, text_of("\t"));
}

static void start_element(void *context, const xmlChar *local_name, const xmlChar *prefix, const xmlChar *space,
                          int space_count, const xmlChar **spaces, int attribute_count, int defaulted,
                          const xmlChar **attributes) {
    (void)prefix, (void)space, (void)space_count, (void)spaces, (void)defaulted;
    XmlReader *reader = context;
    const XmlDialect *dialect = reader->dialect;
    const char *name = (const char *)local_name;
    reader->skipped_depth += reader->skipped_depth || extraction_is_among(name, dialect->skipped);
    if (reader->skipped_depth)
        return;
    reader->text_depth += extraction_is_among(name, dialect->text);
    if (extraction_is_among(name, dialect->lines))
        extraction_end_line(reader->extraction);
    else if (extraction_is_among(name, dialect->tabs))
        extraction_append(reader->extraction, text_of("\t"));
    else if (extraction_is_among(name, dialect->spaces))
        extraction_append(reader->extraction, text_of(" "));
    else if (extraction_is_among(name, dialect->hyphens))
        extraction_append(reader->extraction, text_of("-"));
    else if (reader->strings && strcmp(name, "c") == 0)
        start_cell(reader, attributes, attribute_count);
}

static void end_shared_string(SharedStrings *strings) {
    if (ARRAY_RESERVE(strings->ends, strings->capacity, strings->count + 1))
        strings->ends[strings->count++] = strings->all.text.size;
    else
        strings->all.text.failed = true;
}

static void append_shared_string(XmlReader *reader) {
    const SharedStrings *strings = reader->strings;
    size_t index = reader->cell_string;
    if (index >= strings->count)
        return;
    size_t start = index ? strings->ends[index - 1] : 0;
    extraction_append(reader->extraction,
                      (Text){buffer_text(&strings->all.text).data + start, strings->ends[index] - start});
}

static void end_element(void *context, const xmlChar *local_name, const xmlChar *prefix, const xmlChar *space) {
    (void)prefix, (void)space;
    XmlReader *reader = context;
    const char *name = (const char *)local_name;
    if (reader->skipped_depth) {
        reader->skipped_depth--;
        return;
    }
    reader->text_depth -= reader->text_depth && extraction_is_among(name, reader->dialect->text);
    if (extraction_is_among(name, reader->dialect->lines))
        extraction_end_line(reader->extraction);
    else if (reader->collected && strcmp(name, "si") == 0)
        end_shared_string(reader->collected);
    else if (reader->cell_is_shared && strcmp(name, "v") == 0)
        append_shared_string(reader);
}

static void take_characters(void *context, const xmlChar *bytes, int count) {
    XmlReader *reader = context;
    if (reader->skipped_depth || !reader->text_depth)
        return;
    if (!reader->cell_is_shared)
        extraction_append(reader->extraction, (Text){(const char *)bytes, (size_t)count});
    for (int i = 0; reader->cell_is_shared && i < count; i++)
        if (ascii_is_digit(bytes[i]))
            reader->cell_string = min_u64(reader->cell_string * 10 + bytes[i] - '0', UINT32_MAX);
}

static void parse(XmlReader *reader, Text xml) {
    xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
                             .startElementNs = start_element,
                             .endElementNs = end_element,
                             .characters = take_characters,
                             .ignorableWhitespace = take_characters,
                             .cdataBlock = take_characters};
    Extraction *extraction = reader->extraction;
    xmlParserCtxtPtr parser = xmlCreatePushParserCtxt(&handler, reader, NULL, 0, NULL);
    if (!parser) {
        extraction->text.failed = true;
        return;
    }
    xmlCtxtUseOptions(parser, XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    for (size_t at = 0; at < xml.size && parser->wellFormed && !extraction_is_full(extraction); at += CHUNK_SIZE)
        xmlParseChunk(parser, xml.data + at, (int)min_u64(CHUNK_SIZE, xml.size - at), xml.size - at <= CHUNK_SIZE);
    if (!parser->wellFormed)
        extraction_fail(extraction, "its XML is damaged");
    xmlFreeDoc(parser->myDoc);
    xmlFreeParserCtxt(parser);
    extraction_end_line(extraction);
}

void xml_extract(Extraction *extraction, Text xml, const XmlDialect *dialect) {
    parse(&(XmlReader){extraction, dialect}, xml);
}

void xml_read_shared_strings(SharedStrings *strings, Text xml) {
    static const XmlDialect dialect = {.text = "t", .skipped = "rPh"};
    parse(&(XmlReader){&strings->all, &dialect, .collected = strings}, xml);
}

void xml_free_shared_strings(SharedStrings *strings) {
    buffer_free(&strings->all.text);
    free(strings->ends);
}

void xml_extract_sheet(Extraction *extraction, Text xml, const SharedStrings *strings) {
    static const XmlDialect dialect = {.text = "v t", .skipped = "rPh extLst", .lines = "row"};
    parse(&(XmlReader){extraction, &dialect, .strings = strings}, xml);
}
