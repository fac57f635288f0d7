// Adding lines to a preview.
#include <utf8proc.h>

#include "base/format.h"
#include "base/quote.h"
#include "base/utf8.h"
#include "tui/preview_parts.h"

enum {
    MAX_LINE_SIZE = 1024,
    MAX_PAINTED_SIZE = 16 * 1024, // a picture has two colours for each cell
    LEAD_SIZE = 24,               // of what precedes a match that is far into its line
    LABEL_COLUMNS = 8,            // left free for the number of a line or a page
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

// How much of the text goes on a line of this many columns: up to a space, if there is one.
static size_t fitting_size(Text text, int columns) {
    size_t after_space = 0;
    for (size_t at = 0; at < text.size;) {
        size_t before = at;
        uint32_t character = utf8_next(text.data, text.size, &at);
        columns -= character < ' ' || character >= UTF8_INVALID ? 1 : utf8proc_charwidth((utf8proc_int32_t)character);
        if (character == ' ')
            after_space = at;
        else if (columns < 0 && before)
            return after_space ? after_space : before;
    }
    return text.size;
}

// Adds the first line's worth of `*text`, with spaces for tabs, and takes that away.
static PreviewLine *add_fitting(PreviewWriter *writer, const char *label, Text *text, int columns) {
    size_t size = fitting_size((Text){text->data, min_u64(text->size, MAX_LINE_SIZE)}, columns);
    PreviewLine *line = preview_add(writer, LINE_TEXT, label, (Text){text->data, size});
    for (char *tab = line ? (char *)line->text.data : NULL; tab && (tab = strchr(tab, '\t'));)
        *tab = ' ';
    *text = (Text){text->data + size, text->size - size};
    return line;
}

void preview_add_wrapped(PreviewWriter *writer, Text text) {
    do
        add_fitting(writer, "", &text, writer->subject->columns);
    while (text.size && writer->preview->count < PREVIEW_MAX_LINES && !writer->failed);
}

// Appends the line from a little before its match, and gives where the match is in that.
static size_t append_near_match(Buffer *out, const MatchingLine *match, size_t lead) {
    size_t start = match->match_at > lead + lead / 2 ? match->match_at - lead : 0;
    const char *bytes = match->text.data;
    const char *space = start ? memchr(bytes + start, ' ', lead / 2) : NULL;
    buffer_append_string(out, start ? "…" : "");
    start = space ? (size_t)(space - bytes) : start;
    while (start < match->match_at && (bytes[start] == ' ' || bytes[start] == '\t' || (bytes[start] & 0xc0) == 0x80))
        start++;
    size_t match_at = out->size + match->match_at - start;
    buffer_append(out, bytes + start, min_u64(match->text.size - start, MAX_LINE_SIZE));
    return match_at;
}

bool preview_add_match(PreviewWriter *writer, const char *label, const MatchingLine *match, size_t most_lines) {
    if (!writer->matches++)
        preview_add(writer, LINE_RULE, "", text_of("Matching lines"));
    int columns = writer->subject->columns - LABEL_COLUMNS;
    Buffer text = {0};
    size_t first = append_near_match(&text, match, most_lines > 1 ? 2 * LEAD_SIZE : LEAD_SIZE);
    Text rest = buffer_text(&text);
    for (size_t i = 0; i < most_lines && (rest.size || !i) && !writer->failed; i++) {
        size_t offset = text.size - rest.size;
        PreviewLine *line = add_fitting(writer, i ? "" : label, &rest, i + 1 < most_lines ? columns : MAX_LINE_SIZE);
        bool *marks = line ? arena_allocate(&writer->preview->memory, line->text.size + 1) : NULL;
        writer->failed |= !marks;
        for (size_t at = 0; marks && at < line->text.size; at++)
            marks[at] = offset + at >= first && offset + at < first + match->match_size;
        if (marks)
            line->marks = marks;
    }
    buffer_free(&text);
    return !writer->failed && writer->preview->count < PREVIEW_MAX_LINES;
}
