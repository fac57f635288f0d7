// HTML as it reads: without tags, scripts and styles, with runs of white space as one space, and a line for each block.
#include <libxml/HTMLparser.h>
#include <stdio.h>

#include "index-format/text/fold.h"
#include "text/extract/extraction.h"

enum { CHARSET_SEARCH_SIZE = 2048, CHARSET_SIZE = 40 };

static const char unseen[] = "script style template";
static const char preformatted[] = "pre textarea";
static const char cells[] = "td th";
static const char blocks[] = "address article aside blockquote body br button caption center dd details dialog div dl "
                             "dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav "
                             "ol option p pre section summary table textarea title tr ul";

typedef struct {
    Extraction *extraction;
    unsigned unseen_depth;
    unsigned preformatted_depth;
    char gap; // the space or tab that is due before the next word, or 0
} HtmlReader;

static HtmlReader *reader_of(void *parser) {
    return ((htmlParserCtxtPtr)parser)->_private;
}

static void pass_tag(HtmlReader *reader, const char *name) {
    if (extraction_is_among(name, blocks))
        extraction_end_line(reader->extraction);
    else if (extraction_is_among(name, cells))
        reader->gap = '\t';
}

static void start_element(void *parser, const xmlChar *tag, const xmlChar **attributes) {
    (void)attributes;
    HtmlReader *reader = reader_of(parser);
    const char *name = (const char *)tag;
    reader->unseen_depth += extraction_is_among(name, unseen);
    reader->preformatted_depth += extraction_is_among(name, preformatted);
    pass_tag(reader, name);
}

static void end_element(void *parser, const xmlChar *tag) {
    HtmlReader *reader = reader_of(parser);
    const char *name = (const char *)tag;
    reader->unseen_depth -= reader->unseen_depth && extraction_is_among(name, unseen);
    reader->preformatted_depth -= reader->preformatted_depth && extraction_is_among(name, preformatted);
    pass_tag(reader, name);
}

static void append_word(HtmlReader *reader, Text word) {
    const Buffer *text = &reader->extraction->text;
    if (reader->gap && text->size && text->data[text->size - 1] != '\n')
        extraction_append(reader->extraction, (Text){&reader->gap, 1});
    reader->gap = 0;
    extraction_append(reader->extraction, word);
}

static void take_characters(void *parser, const xmlChar *bytes, int count) {
    HtmlReader *reader = reader_of(parser);
    size_t size = reader->unseen_depth ? 0 : (size_t)count;
    for (size_t at = 0, end; at < size; at = end + 1) {
        end = at;
        while (end < size && (reader->preformatted_depth || !fold_is_space(bytes[end])))
            end++;
        if (end > at)
            append_word(reader, (Text){(const char *)bytes + at, end - at});
        if (end < size && !reader->gap)
            reader->gap = ' ';
    }
}

// What a meta element near the start declares, or NULL.
static const char *find_charset(Text bytes, char charset[CHARSET_SIZE]) {
    char head[CHARSET_SEARCH_SIZE];
    snprintf(head, sizeof head, "%.*s", (int)min_u64(bytes.size, sizeof head), bytes.data);
    const char *value = strcasestr(head, "charset=");
    if (!value)
        return NULL;
    value += strlen("charset=");
    value += strspn(value, "\"' ");
    snprintf(charset, CHARSET_SIZE, "%.*s", (int)strcspn(value, "\"' ;/>\r\n"), value);
    // Browsers read pages that declare Latin-1 so, and one whose declaration can be read here is not UTF-16.
    if (strcasecmp(charset, "iso-8859-1") == 0)
        return "WINDOWS-1252";
    return strncasecmp(charset, "utf-16", strlen("utf-16")) == 0 ? NULL : charset;
}

void html_extract(Extraction *extraction, Text bytes, const char *charset) {
    char declared[CHARSET_SIZE];
    Buffer page = {0};
    bytes.size = min_u64(bytes.size, EXTRACTION_MAX_UNPACKED);
    charset_append_utf8(extraction, &page, bytes, charset ? charset : find_charset(bytes, declared));
    HtmlReader reader = {extraction};
    htmlParserCtxtPtr parser = htmlNewParserCtxt();
    extraction->text.failed |= page.failed || !parser;
    if (parser && page.size && !page.failed) {
        *parser->sax = (xmlSAXHandler){.startElement = start_element,
                                       .endElement = end_element,
                                       .characters = take_characters,
                                       .ignorableWhitespace = take_characters};
        parser->_private = &reader;
        int options = HTML_PARSE_RECOVER | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_NONET;
        xmlFreeDoc(
            htmlCtxtReadMemory(parser, page.data, (int)page.size, NULL, "UTF-8", options | HTML_PARSE_IGNORE_ENC));
    }
    htmlFreeParserCtxt(parser);
    buffer_free(&page);
    extraction_end_line(extraction);
}
