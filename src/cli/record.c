#include "cli/record.h"

#include <inttypes.h>

#include "base/base64.h"
#include "base/format.h"
#include "cli/json.h"
#include "import/list_fields.h"

static bool flag_of(const Row *row, CellKind kind) {
    return kind == CELL_OFFLINE ? row->offline : (row_flags(row) & ENTRY_MEMBER) != 0;
}

static Formatted octal(int64_t mode) {
    Formatted result = {0};
    for (int digit = 0; digit < 4; digit++)
        result.text[digit] = (char)('0' + (mode >> (9 - 3 * digit) & 7));
    return result;
}

static const ListField *field_at(const RecordLayout *layout, size_t index) {
    return record_field(layout ? layout->fields : NULL, index);
}

bool record_has(const RecordLayout *layout, CellKind kind) {
    const ListField *field = NULL;
    for (size_t i = 0; (field = field_at(layout, i)) && field->kind != kind;)
        i++;
    return field != NULL;
}

// NULL if it is unknown.
static const char *owner_of(const Row *row, const ListField *field, const RecordLayout *layout) {
    int64_t id = row->value[field->column];
    const char *remote = field->column == COLUMN_GROUP ? row->group_name : row->user_name;
    if (remote)
        return remote;
    return id != VALUE_UNKNOWN ? owner_cached(layout->owners, id, field->column == COLUMN_GROUP) : NULL;
}

// The upper half of inode numbers is stored as negative values.
static void append_number(Buffer *out, const ListField *field, int64_t value) {
    if (field->column == COLUMN_INODE && value < 0)
        buffer_printf(out, "%" PRIu64, (uint64_t)value);
    else
        format_append_number(out, value);
}

void record_append_json(Buffer *out, const Row *row, const RecordLayout *layout) {
    const ListField *field = NULL;
    if (row->host && !record_has(layout, CELL_HOST))
        json_string(out, "host", row->host);
    for (size_t i = 0; (field = field_at(layout, i)); i++) {
        int64_t value = row->value[field->column];
        switch (field->kind) {
        case CELL_PATH:
            json_path(out, field->name, row->path);
            break;
        case CELL_NAME:
            json_text(out, field->name, row_name(row));
            break;
        case CELL_TYPE:
            json_string(out, field->name, type_name(row_type(row)));
            break;
        case CELL_MODE:
            json_string(out, field->name, value == VALUE_UNKNOWN ? NULL : octal(value).text);
            break;
        case CELL_MEMBER:
        case CELL_OFFLINE:
            json_bool(out, field->name, flag_of(row, field->kind));
            break;
        case CELL_OWNER:
            json_string(out, field->name, owner_of(row, field, layout));
            break;
        case CELL_HOST:
            json_string(out, field->name, row->host);
            break;
        case CELL_BASE64:
            if (!record_has(layout, CELL_PATH) && !text_is_utf8(row->path)) {
                json_literal(out, field->name, "\"");
                base64_append_encoded(out, row->path);
                buffer_append_byte(out, '"');
            }
            break;
        default:
            json_literal(out, field->name, value == VALUE_UNKNOWN ? "null" : "");
            if (value != VALUE_UNKNOWN)
                append_number(out, field, value);
        }
    }
}

void record_append_csv_header(Buffer *out, const RecordFields *fields) {
    for (size_t i = 0; record_field(fields, i); i++) {
        buffer_append_string(out, record_field(fields, i)->name);
        buffer_append_byte(out, record_field(fields, i + 1) ? ',' : '\n');
    }
}

// Whether the bytes can stand in a cell as they are. A spreadsheet may split at a semicolon or a tab too, and would
// run what follows.
static bool is_bare(Text text) {
    bool special = text.size && (text.data[0] == ' ' || text.data[text.size - 1] == ' ');
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        special |= byte < ' ' || byte == '"' || byte == ',' || byte == ';';
    }
    return !special;
}

// Doubles the quotes, and makes invalid bytes U+FFFD.
static void append_cell_text(Buffer *out, Text text) {
    if (!memchr(text.data, '"', text.size) && text_is_utf8(text)) {
        buffer_append_text(out, text);
        return;
    }
    for (size_t at = 0; at < text.size;) {
        uint32_t character = utf8_next(text.data, text.size, &at);
        if (character == '"')
            buffer_append_byte(out, '"');
        text_append_character(out, character >= UTF8_INVALID ? 0xfffd : character);
    }
}

void record_append_csv_cell(Buffer *out, Text text) {
    bool bare = is_bare(text);
    if (!bare)
        buffer_append_byte(out, '"');
    if (list_cell_needs_guard(text))
        buffer_append_byte(out, '\'');
    append_cell_text(out, text);
    if (!bare)
        buffer_append_byte(out, '"');
}

typedef void TextAppender(Buffer *out, Text text);

static void append_value(Buffer *out, const Row *row, const ListField *field, const RecordLayout *layout,
                         TextAppender *append_text) {
    int64_t value = row->value[field->column];
    switch (field->kind) {
    case CELL_PATH:
        append_text(out, row->path);
        break;
    case CELL_NAME:
        append_text(out, row_name(row));
        break;
    case CELL_OWNER:
        append_text(out, text_of(owner_of(row, field, layout)));
        break;
    case CELL_HOST:
        append_text(out, text_of(row->host ? row->host : ""));
        break;
    case CELL_TYPE:
        buffer_append_string(out, type_name(row_type(row)));
        break;
    case CELL_TIME:
        buffer_append_string(out, format_iso_time(value).text);
        break;
    case CELL_MODE:
        buffer_append_string(out, octal(value).text);
        break;
    case CELL_MEMBER:
    case CELL_OFFLINE:
        buffer_append_string(out, flag_of(row, field->kind) ? "true" : "false");
        break;
    case CELL_BASE64:
        if (!text_is_utf8(row->path))
            base64_append_encoded(out, row->path);
        break;
    default:
        append_number(out, field, value);
    }
}

static void append_values(Buffer *out, const Row *row, const RecordLayout *layout, char separator,
                          TextAppender *append_text) {
    const ListField *field = NULL;
    for (size_t i = 0; (field = field_at(layout, i)); i++) {
        if (i)
            buffer_append_byte(out, separator);
        if (row->value[field->column] != VALUE_UNKNOWN)
            append_value(out, row, field, layout, append_text);
    }
}

void record_append_csv(Buffer *out, const Row *row, const RecordLayout *layout) {
    append_values(out, row, layout, ',', record_append_csv_cell);
    buffer_append_byte(out, '\n');
}

void record_append_tabbed(Buffer *out, const Row *row, const RecordLayout *layout) {
    append_values(out, row, layout, '\t', buffer_append_text);
}

void record_append_efu_header(Buffer *out) {
    buffer_append_string(out, EFU_HEADER "\n");
}

// A time that FILETIME cannot hold is left unknown.
static void append_filetime(Buffer *out, int64_t seconds) {
    if (seconds > -FILETIME_EPOCH && seconds <= INT64_MAX / FILETIME_TICKS - FILETIME_EPOCH)
        format_append_number(out, (seconds + FILETIME_EPOCH) * FILETIME_TICKS);
    buffer_append_byte(out, ',');
}

// EFU's header is fixed, so the exact bytes of a path that is not UTF-8 go in a cell past its end.
void record_append_efu(Buffer *out, const Row *row) {
    const int64_t *value = row->value;
    buffer_append_byte(out, '"');
    append_cell_text(out, row->path);
    buffer_append(out, "\",", 2);
    if (value[COLUMN_SIZE] != VALUE_UNKNOWN)
        format_append_number(out, value[COLUMN_SIZE]);
    buffer_append_byte(out, ',');
    append_filetime(out, value[COLUMN_MODIFIED]);
    append_filetime(out, value[COLUMN_CREATED]);
    format_append_number(out, row_type(row) == TYPE_DIR ? WINDOWS_FOLDER : 0);
    if (!text_is_utf8(row->path)) {
        buffer_append_byte(out, ',');
        base64_append_encoded(out, row->path);
    }
    buffer_append_byte(out, '\n');
}
