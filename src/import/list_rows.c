// libcsv reads the rows that have a quoted cell. The others are cut in place, which is several times as fast, and
// leaves a quote inside a name alone.
#include "import/list_rows.h"

#include <stdlib.h>

static void add_cell(ListRow *row, Text cell) {
    if (row->count < row->capacity || ARRAY_RESERVE(row->cells, row->capacity, row->count + 1))
        row->cells[row->count++] = cell;
    else
        row->unquoted.failed = true;
}

// Spaces around a cell that has no quotes are padding, as libcsv takes them. False at a cell that starts with a quote.
static bool split_plain(ListRow *row, Text line) {
    for (const char *at = line.data, *end = line.data + line.size;;) {
        const char *next = row->delimiter ? memchr(at, row->delimiter, (size_t)(end - at)) : NULL;
        Text cell = {at, (size_t)((next ? next : end) - at)};
        while (cell.size && (cell.data[0] == ' ' || cell.data[0] == '\t'))
            cell = (Text){cell.data + 1, cell.size - 1};
        while (cell.size && cell.data[cell.size - 1] && strchr(" \t\r", cell.data[cell.size - 1]))
            cell.size--;
        if (cell.size && cell.data[0] == '"')
            return false;
        add_cell(row, cell);
        if (!next)
            return true;
        at = next + 1;
    }
}

static void take_cell(void *data, size_t size, void *context) {
    ListRow *row = context;
    buffer_append(&row->unquoted, data, size);
    add_cell(row, (Text){NULL, size});
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    ((ListRow *)context)->row_ended = true;
}

static int is_padding(unsigned char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static int is_newline(unsigned char byte) {
    return byte == '\n';
}

static Status feed(ListRow *row, const ListInput *input, Text text, Error *error) {
    if (csv_parse(&row->parser, text.data, text.size, take_cell, end_row, row) == text.size)
        return STATUS_OK;
    if (csv_error(&row->parser) != CSV_EPARSE)
        return error_no_memory(error);
    return list_error(input, error, "a quote is out of place; inside a quoted cell, a quote is written twice");
}

static Status split_quoted(ListRow *row, ListInput *input, Text line, Error *error) {
    if (!row->has_parser) {
        csv_init(&row->parser, CSV_STRICT);
        csv_set_space_func(&row->parser, is_padding);
        csv_set_term_func(&row->parser, is_newline);
        csv_set_blk_size(&row->parser, 4096);
        row->has_parser = true;
    }
    csv_set_delim(&row->parser, (unsigned char)row->delimiter);
    row->count = 0;
    row->unquoted.size = 0;
    row->row_ended = false;
    uint64_t first_line = input->line;
    for (size_t size = line.size; line.data && size <= LIST_MAX_LINE; size += line.size + 1) {
        TRY(feed(row, input, line, error));
        TRY(feed(row, input, text_of("\n"), error));
        if (row->row_ended)
            break;
        TRY(list_input_next(input, &line, error));
        input->line = first_line;
    }
    if (!row->row_ended)
        return list_error(input, error, "a quote opens here and is not closed%s", line.data ? " within 1 MiB" : "");
    TRY(buffer_status(&row->unquoted, error));
    const char *at = buffer_text(&row->unquoted).data;
    for (size_t i = 0; i < row->count; at += row->cells[i++].size)
        row->cells[i].data = at;
    return STATUS_OK;
}

Status list_row_read(ListRow *row, ListInput *input, Error *error) {
    row->count = 0;
    Text line;
    TRY(list_input_next(input, &line, error));
    if (!line.data)
        return STATUS_OK;
    // Lists that were joined have a mark at each seam.
    if (line.size >= 3 && memcmp(line.data, "\xef\xbb\xbf", 3) == 0)
        line = (Text){line.data + 3, line.size - 3};
    return split_plain(row, line) ? buffer_status(&row->unquoted, error) : split_quoted(row, input, line, error);
}

void list_row_free(ListRow *row) {
    if (row->has_parser)
        csv_free(&row->parser);
    free(row->cells);
    buffer_free(&row->unquoted);
    *row = (ListRow){.delimiter = row->delimiter};
}
