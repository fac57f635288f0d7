#include "cli/excerpts.h"

#include <stdlib.h>

#include "base/format.h"
#include "base/quote.h"
#include "base/utf8.h"
#include "cli/json.h"
#include "content/lines.h"

#define NUMBER_COLOR "32"

struct Excerpts {
    Output *output;
    const RowStyle *style;
    RowWriter *writer;
    LineFinder *finder;
    Buffer row; // of the present row, with its line's end
};

// The lines of one row.
typedef struct {
    Excerpts *excerpts;
    bool any;
    Status status;
    Error *error;
} ExcerptVisit;

Status excerpts_open(Output *output, const RowStyle *style, RowWriter *writer, Excerpts **excerpts, Error *error) {
    *excerpts = NULL;
    LineFinder *finder = NULL;
    TRY(lines_open(style->plan, NULL, &finder, error));
    *excerpts = malloc(sizeof **excerpts);
    if (!*excerpts) {
        lines_close(finder);
        return error_no_memory(error);
    }
    **excerpts = (Excerpts){output, style, writer, finder};
    return STATUS_OK;
}

void excerpts_close(Excerpts *excerpts) {
    if (!excerpts)
        return;
    lines_close(excerpts->finder);
    buffer_free(&excerpts->row);
    free(excerpts);
}

// A file's text can drive a terminal as well as its name can.
static void append_text(Output *output, Text text, const char *color) {
    bool colored = output->color && color && text.size;
    if (colored)
        buffer_printf(&output->text, "\033[%sm", color);
    size_t start = 0;
    for (size_t at = 0; output->terminal && at < text.size;) {
        size_t before = at;
        uint32_t character = utf8_next(text.data, text.size, &at);
        if (character != '\t' && quote_is_unsafe(character)) {
            buffer_append(&output->text, text.data + start, before - start);
            quote_append_escaped(&output->text, (Text){text.data + before, at - before});
            start = at;
        }
    }
    buffer_append(&output->text, text.data + start, text.size - start);
    if (colored)
        buffer_append_string(&output->text, "\033[0m");
}

// A line that would fill a terminal, as in a minified file, is cut to the part around its match.
static void append_around_match(Output *output, const MatchingLine *line) {
    enum { LONGEST_WHOLE = 500, AROUND = 80 };
    Text text = line->text;
    size_t start = 0, end = text.size, match_end = line->match_at + line->match_size;
    if (output->terminal && text.size > LONGEST_WHOLE) {
        start = line->match_at - min_u64(line->match_at, AROUND);
        end = min_u64(min_u64(match_end + AROUND, start + LONGEST_WHOLE), text.size);
        while (start < line->match_at && (text.data[start] & 0xc0) == 0x80)
            start++;
        while (end > line->match_at && end < text.size && (text.data[end] & 0xc0) == 0x80)
            end--;
        match_end = min_u64(match_end, end);
    }
    buffer_append_string(&output->text, start ? "…" : "");
    append_text(output, (Text){text.data + start, line->match_at - start}, NULL);
    append_text(output, (Text){text.data + line->match_at, match_end - line->match_at}, MATCH_COLOR);
    append_text(output, (Text){text.data + match_end, end - match_end}, NULL);
    buffer_append_string(&output->text, end < text.size ? "…" : "");
}

static void append_plain(const Excerpts *excerpts, const MatchingLine *line) {
    Output *output = excerpts->output;
    buffer_append(&output->text, excerpts->row.data, excerpts->row.size - 1);
    buffer_append_byte(&output->text, excerpts->style->null ? '\0' : ':');
    if (line->binary) {
        buffer_append_string(&output->text, " binary file matches\n");
        return;
    }
    if (output->color)
        buffer_append_string(&output->text, "\033[" NUMBER_COLOR "m");
    format_append_number(&output->text, (int64_t)line->number);
    buffer_append_string(&output->text, output->color ? "\033[0m:" : ":");
    append_around_match(output, line);
    buffer_append_byte(&output->text, '\n');
}

// `line` is NULL for a row that has none.
static void append_json(const Excerpts *excerpts, const MatchingLine *line) {
    Buffer *out = &excerpts->output->text;
    buffer_append(out, excerpts->row.data, excerpts->row.size - strlen("}\n"));
    json_number(out, "line", line ? (int64_t)line->number : VALUE_UNKNOWN);
    if (line && line->page)
        json_number(out, "page", line->page);
    if (line && !line->binary)
        json_text(out, "text", line->text);
    else
        json_string(out, "text", NULL);
    json_close(out, '}');
    buffer_append_byte(out, '\n');
}

static Status flush_if_full(Output *output, Error *error) {
    return output_is_full(output) ? output_flush(output, error) : STATUS_OK;
}

static bool visit_line(void *context, const MatchingLine *line) {
    ExcerptVisit *visit = context;
    visit->any = true;
    if (visit->excerpts->style->format == PRINT_JSON)
        append_json(visit->excerpts, line);
    else
        append_plain(visit->excerpts, line);
    visit->status = flush_if_full(visit->excerpts->output, visit->error);
    return visit->status == STATUS_OK && !line->binary;
}

Status excerpts_print(Excerpts *excerpts, Search *search, const Row *row, Error *error) {
    excerpts->row.size = 0;
    row_writer_append(excerpts->writer, &excerpts->row, row, 1);
    TRY(buffer_status(&excerpts->row, error));
    ExcerptVisit visit = {excerpts, .error = error};
    TRY(search_lines(search, excerpts->finder, row, visit_line, &visit, error));
    if (visit.any)
        return visit.status;
    Buffer *out = &excerpts->output->text;
    if (excerpts->style->format == PRINT_JSON)
        append_json(excerpts, NULL);
    else
        buffer_append_text(out, buffer_text(&excerpts->row));
    if (excerpts->style->null)
        buffer_append_byte(out, '\n');
    return flush_if_full(excerpts->output, error);
}
