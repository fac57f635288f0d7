#include "cli/row_writer.h"

#include <stdlib.h>

#include "base/format.h"
#include "base/owner.h"
#include "base/quote.h"
#include "cli/json.h"
#include "cli/record.h"
#include "query/query.h"

enum { OWNER_COLUMNS = 8, SIZE_COLUMNS = 5, TIME_COLUMNS = 16 };

struct RowWriter {
    const RowStyle *style;
    Buffer escaped;
    Buffer hosted;
    Marker *marker;
    bool *marks;
    size_t mark_capacity;
    OwnerCache *owners; // NULL for a format without them
};

Status row_writer_open(const RowStyle *style, RowWriter **writer, Error *error) {
    *writer = calloc(1, sizeof **writer);
    if (!*writer)
        return error_no_memory(error);
    (*writer)->style = style;
    Status status = style->colors && style->plan ? marker_open(style->plan, &(*writer)->marker, error) : STATUS_OK;
    bool has_owners = style->format == PRINT_LONG || (style->fields && style->fields->count);
    if (status == STATUS_OK && has_owners && !((*writer)->owners = calloc(1, sizeof(OwnerCache))))
        status = error_no_memory(error);
    if (status != STATUS_OK) {
        row_writer_close(*writer);
        *writer = NULL;
    }
    return status;
}

void row_writer_close(RowWriter *writer) {
    if (!writer)
        return;
    if (writer->marker)
        marker_close(writer->marker);
    buffer_free(&writer->escaped);
    buffer_free(&writer->hosted);
    free(writer->marks);
    free(writer->owners);
    free(writer);
}

static const char *color_of(const LsColors *colors, const Row *row, Text name) {
    EntryType type = row_type(row);
    int64_t mode = type == TYPE_FILE ? row->value[COLUMN_MODE] : VALUE_UNKNOWN;
    return ls_colors_find(colors, mode != VALUE_UNKNOWN && mode & 0111 ? LS_EXECUTABLE : (LsKind)type, name);
}

static void append_run(Buffer *out, Text run, const char *color, bool escaped) {
    if (*color) {
        buffer_append(out, "\033[", 2);
        buffer_append_string(out, color);
        buffer_append_byte(out, 'm');
    }
    if (escaped)
        quote_append_escaped(out, run);
    else
        buffer_append_text(out, run);
    if (*color)
        buffer_append(out, "\033[0m", 4);
}

// Runs of one colour end between characters, so that each can be escaped by itself.
static void append_colored_path(RowWriter *writer, Buffer *out, const Row *row) {
    Text path = row->path;
    size_t name_start = row->name_start;
    if (writer->marker && !ARRAY_RESERVE(writer->marks, writer->mark_capacity, path.size + 1)) {
        out->failed = true;
        return;
    }
    if (writer->marker)
        marker_mark(writer->marker, path, name_start, writer->marks);
    const LsColors *colors = writer->style->colors;
    const char *folder_color = ls_colors_find(colors, LS_DIR, (Text){"", 0});
    const char *name_color = color_of(colors, row, (Text){path.data + name_start, path.size - name_start});
    bool escaped = writer->style->quote && quote_needed(path);
    if (escaped)
        buffer_append(out, "$'", 2);
    const char *color = "";
    size_t start = 0;
    for (size_t at = 0; at < path.size; utf8_next(path.data, path.size, &at)) {
        const char *next = at < name_start ? folder_color : name_color;
        next = writer->marker && writer->marks[at] ? MATCH_COLOR : next;
        if (next != color) {
            append_run(out, (Text){path.data + start, at - start}, color, escaped);
            start = at;
            color = next;
        }
    }
    append_run(out, (Text){path.data + start, path.size - start}, color, escaped);
    if (escaped)
        buffer_append_byte(out, '\'');
}

// After a newline in its path, a host could pass a line off as another's, or as a local path.
static bool splits_line(const RowWriter *writer, const Row *row) {
    return row->host && !writer->style->null && memchr(row->path.data, '\n', row->path.size);
}

static void append_path(RowWriter *writer, Buffer *out, const Row *row) {
    if (row->host) {
        buffer_append_string(out, row->host);
        buffer_append_byte(out, ':');
    }
    if (writer->style->colors && (writer->style->quote || !splits_line(writer, row)))
        append_colored_path(writer, out, row);
    else if (writer->style->quote || splits_line(writer, row))
        quote_append(out, row->path);
    else
        buffer_append_text(out, row->path);
    buffer_append_byte(out, writer->style->null ? '\0' : '\n');
}

static const char *owner_name(RowWriter *writer, int64_t id, bool is_group) {
    return id == VALUE_UNKNOWN ? "-" : owner_cached(writer->owners, id, is_group);
}

static void append_column(Buffer *out, const char *text, size_t width, bool to_the_right) {
    static const char spaces[] = "                 ";
    size_t size = strlen(text);
    size_t gap = size < width ? width - size : 0;
    buffer_append(out, spaces, to_the_right ? gap : 0);
    buffer_append(out, text, size);
    buffer_append(out, spaces, to_the_right ? 1 : gap + 1);
}

static void append_details(RowWriter *writer, Buffer *out, const Row *row) {
    int64_t mode = row->value[COLUMN_MODE];
    int64_t user = row->value[COLUMN_USER];
    int64_t group = row->value[COLUMN_GROUP];
    append_column(out, format_mode(row_type(row), mode).text, 0, false);
    append_column(out, row->user_name ? row->user_name : owner_name(writer, user, false), OWNER_COLUMNS, false);
    append_column(out, row->group_name ? row->group_name : owner_name(writer, group, true), OWNER_COLUMNS, false);
    append_column(out, format_size(row->value[COLUMN_SIZE]).text, SIZE_COLUMNS, true);
    append_column(out, format_time(row->value[COLUMN_MODIFIED]).text, TIME_COLUMNS, false);
}

// CSV has no escapes of its own, so on a terminal it borrows the shell's.
static void escape_path(Buffer *escaped, Row *record) {
    Text path = record->path;
    escaped->size = 0;
    quote_append_escaped(escaped, (Text){path.data, record->name_start});
    size_t name_start = escaped->size;
    quote_append_escaped(escaped, (Text){path.data + record->name_start, path.size - record->name_start});
    record->path = buffer_text(escaped);
    record->name_start = name_start;
}

static void append_record(RowWriter *writer, Buffer *out, const Row *row) {
    Row record = *row;
    RecordLayout layout = {writer->style->fields, writer->owners};
    if (row->host && writer->style->format != PRINT_JSON && !record_has(&layout, CELL_HOST)) {
        writer->hosted.size = 0;
        row_append_full_path(&writer->hosted, row);
        record.path = buffer_text(&writer->hosted);
        record.name_start = writer->hosted.failed ? 0 : row->name_start + record.path.size - row->path.size;
    }
    bool escapes = writer->style->quote || (writer->style->format == PRINT_TABBED && splits_line(writer, row));
    if (escapes && writer->style->format != PRINT_JSON && quote_needed(record.path))
        escape_path(&writer->escaped, &record);
    if (writer->style->format == PRINT_CSV) {
        record_append_csv(out, &record, &layout);
    } else if (writer->style->format == PRINT_TABBED) {
        record_append_tabbed(out, &record, &layout);
        buffer_append_byte(out, writer->style->null ? '\0' : '\n');
    } else if (writer->style->format == PRINT_EFU) {
        record_append_efu(out, &record);
    } else {
        json_open(out, NULL, '{');
        record_append_json(out, &record, &layout);
        json_close(out, '}');
        buffer_append_byte(out, '\n');
    }
}

void row_writer_append(RowWriter *writer, Buffer *out, const Row *rows, size_t count) {
    PrintFormat format = writer->style->format;
    for (const Row *row = rows; row < rows + count; row++) {
        if (format == PRINT_LONG)
            append_details(writer, out, row);
        if (format == PRINT_PATHS || format == PRINT_LONG)
            append_path(writer, out, row);
        else
            append_record(writer, out, row);
    }
    if (writer->escaped.failed || writer->hosted.failed)
        out->failed = true;
}
