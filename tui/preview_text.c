// Previews of a file's words: the lines that content: matches, the passages that text: does, and a document's text.
#include <stdio.h>

#include "base/format.h"
#include "search/lookup.h"
#include "search/row_passages.h"
#include "tui/preview_parts.h"

enum { PASSAGE_LINES = 3, FOLLOWING_SIZE = 400 };

static bool add_matching_line(void *context, const MatchingLine *match) {
    return preview_add_match(context, format_count(match->number).text, match, 1);
}

typedef struct {
    PreviewWriter *writer;
    const Document *document;
} PassageVisit;

// A match may go on in the next line, and the lines of a PDF are only where its pages break them.
static void append_passage(Buffer *out, const Document *document, const MatchingLine *match) {
    Text passage = match->text;
    size_t left = (size_t)(document->text.data + document->text.size - passage.data);
    if (document->paged || match->match_beyond) {
        size_t most = min_u64(left, passage.size + min_u64(match->match_beyond, FOLLOWING_SIZE) + FOLLOWING_SIZE);
        const char *page_end = memchr(passage.data + passage.size, '\f', most - passage.size);
        passage.size = page_end ? (size_t)(page_end - passage.data) : most;
    }
    buffer_append_text(out, passage);
    for (size_t at = 0; at < out->size; at++)
        if (out->data[at] == '\n')
            out->data[at] = ' ';
}

static bool add_passage(void *context, const MatchingLine *match) {
    const PassageVisit *visit = context;
    char page[16];
    snprintf(page, sizeof page, "p. %u", match->page);
    Buffer text = {0};
    append_passage(&text, visit->document, match);
    MatchingLine passage = {
        .text = buffer_text(&text), .match_at = match->match_at, .match_size = match->match_size + match->match_beyond};
    visit->writer->failed |= text.failed;
    bool goes_on =
        !text.failed && preview_add_match(visit->writer, match->page ? page : format_count(match->number).text,
                                          &passage, PASSAGE_LINES);
    buffer_free(&text);
    return goes_on;
}

static Status add_matching_lines(PreviewWriter *writer, Error *error) {
    const PreviewSubject *subject = writer->subject;
    LineFinder *finder;
    TRY(lines_open(subject->content_plan, writer->cancel, &finder, error));
    Status status = lookup_lines(subject->snapshots, finder, &subject->row, add_matching_line, writer, error);
    lines_close(finder);
    return status;
}

Status preview_add_matches(PreviewWriter *writer, Error *error) {
    const PreviewSubject *subject = writer->subject;
    if (row_is_here(&subject->row))
        TRY(add_matching_lines(writer, error));
    if (!row_is_here(&subject->row) && !row_is_away(&subject->row))
        return STATUS_OK;
    RowPassages passages = {subject->snapshots, subject->content_plan, writer->cancel};
    Status status =
        row_passages_find(&passages, &subject->row, add_passage, &(PassageVisit){writer, &passages.document}, error);
    row_passages_close(&passages);
    return status;
}

static void add_words(PreviewWriter *writer, const Document *document) {
    unsigned page = 1;
    bool follows_blank = true;
    preview_add(writer, LINE_RULE, "", text_of(document->paged ? "Page 1" : "Text"));
    for (Text rest = buffer_text(&document->text); rest.size && writer->preview->count < PREVIEW_MAX_LINES;) {
        const char *newline = memchr(rest.data, '\n', rest.size);
        Text line = {rest.data, newline ? (size_t)(newline - rest.data) : rest.size};
        rest = (Text){rest.data + line.size + (newline != NULL), rest.size - line.size - (newline != NULL)};
        bool ends_page = document->paged && text_equal(line, text_of("\f"));
        if (ends_page && rest.size)
            preview_add_formatted(writer, LINE_RULE, "", "Page %u", ++page);
        else if (!ends_page && (line.size || !follows_blank))
            preview_add_wrapped(writer, line);
        follows_blank = ends_page || !line.size;
    }
}

static Status read_document(const PreviewWriter *writer, Document *document, Error *error) {
    const Row *row = &writer->subject->row;
    TextReader *reader;
    TRY(text_reader_open(writer->subject->snapshots, writer->cancel, &reader, error));
    Status status = row_type(row) == TYPE_LINK
                        ? text_reader_read_now(reader, row->path.data, document, error)
                        : text_reader_read(reader, row->path.data, row_is_away(row), document, error);
    text_reader_close(reader);
    return status;
}

Status preview_add_document(PreviewWriter *writer, bool *has_text, Error *error) {
    Document document = {0};
    Status status = read_document(writer, &document, error);
    *has_text = status == STATUS_OK && strspn(buffer_string(&document.text), " \n\f") < document.text.size;
    if (status == STATUS_OK && document.problem.size && !row_is_away(&writer->subject->row))
        preview_add_formatted(writer, LINE_NOTE, "", "Text is missing: %s", buffer_string(&document.problem));
    if (*has_text)
        add_words(writer, &document);
    document_free(&document);
    return status;
}
