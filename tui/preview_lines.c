// Adding lines to a preview.
#include "base/format.h"
#include "base/quote.h"
#include "tui/preview_parts.h"

enum {
    MAX_LINE_SIZE = 1024,
    MAX_PAINTED_SIZE = 16 * 1024, // a picture has two colours for each cell
    LEAD_SIZE = 24,               // of what precedes a match that is far into its line
};

PreviewLine *preview_add(PreviewWriter *writer, LineKind kind, const char *label, Text text) {
    Preview *preview = writer->preview;
    text.size = min_u64(text.size, kind == LINE_PAINTED ? MAX_PAINTED_SIZE : MAX_LINE_SIZE);
    PreviewLine line = {
        kind, arena_copy(&preview->memory, text_of(label)), {arena_copy(&preview->memory, text), text.size}};
    writer->failed |=
        !line.label || !line.text.data || !ARRAY_RESERVE(preview->lines, preview->capacity, preview->count + 1);
    if (writer->failed)
        return NULL;
    preview->lines[preview->count] = line;
    return &preview->lines[preview->count++];
}

void preview_add_formatted(PreviewWriter *writer, LineKind kind, const char *label, const char *format, ...) {
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    writer->failed |= text.failed;
    preview_add(writer, kind, label, buffer_text(&text));
    buffer_free(&text);
}

void preview_add_note(PreviewWriter *writer, const char *note) {
    preview_add(writer, LINE_NOTE, "", text_of(note));
}

void preview_add_quoted(PreviewWriter *writer, const char *label, Text name) {
    Buffer text = {0};
    quote_append(&text, name);
    preview_add(writer, LINE_DETAIL, label, buffer_text(&text));
    buffer_free(&text);
}

void preview_add_lines(PreviewWriter *writer, LineKind kind, Text text) {
    for (size_t number = 1; text.size && number <= PREVIEW_MAX_LINES; number++) {
        const char *newline = memchr(text.data, '\n', text.size);
        size_t size = newline ? (size_t)(newline - text.data) : text.size;
        Text line = {text.data, size - (size && text.data[size - 1] == '\r')};
        preview_add(writer, kind, kind == LINE_TEXT ? format_count(number).text : "", line);
        text = (Text){text.data + size + (newline != NULL), text.size - size - (newline != NULL)};
    }
}

bool preview_add_match(PreviewWriter *writer, const char *label, const MatchingLine *match) {
    if (!writer->matches++)
        preview_add(writer, LINE_RULE, "", text_of("Matching lines"));
    size_t start = match->match_at > 2 * LEAD_SIZE ? match->match_at - LEAD_SIZE : 0;
    bool is_cut = start > 0;
    const char *bytes = match->text.data;
    while (start < match->match_at && (bytes[start] == ' ' || bytes[start] == '\t' || (bytes[start] & 0xc0) == 0x80))
        start++;
    Buffer text = {0};
    buffer_append_string(&text, is_cut ? "…" : "");
    size_t first = text.size + match->match_at - start;
    buffer_append(&text, bytes + start, min_u64(match->text.size - start, MAX_LINE_SIZE));
    PreviewLine *line = preview_add(writer, LINE_TEXT, label, buffer_text(&text));
    buffer_free(&text);
    bool *marks = line ? arena_allocate(&writer->preview->memory, line->text.size + 1) : NULL;
    if (!marks)
        return false;
    for (size_t i = first; i < min_u64(first + match->match_size, line->text.size); i++)
        marks[i] = true;
    line->marks = marks;
    return writer->matches < PREVIEW_MAX_LINES;
}
