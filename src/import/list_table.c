// The head of a table is read twice. The first time settles what one row cannot: whether dates have the day or the
// month first, and whether the column "Path" holds whole paths or, as in Everything's CSV, only their folders.
#include "import/list_table.h"

#include <strings.h>

#include "archive/archive.h"
#include "base/base64.h"
#include "base/quote.h"
#include "import/list_cells.h"

enum { PREVIEW_ROWS = 10000, EFU_WIDTH = 5 };

typedef struct {
    const ListHeader *header;
    ListInput *input;
    ListRow row;
    DateOrder dates;
    int path_column;
    int folder_column; // what precedes the path column's text, or NO_COLUMN
    int base64_column;
    Buffer path;
} ListTable;

static Text cell_at(const ListTable *table, int column) {
    return column != NO_COLUMN && (size_t)column < table->row.count ? table->row.cells[column] : (Text){"", 0};
}

static Text unguarded(Text cell) {
    bool guarded = cell.size && cell.data[0] == '\'' && list_cell_needs_guard(cell);
    return (Text){cell.data + guarded, cell.size - guarded};
}

static CellReading read_flag(const char *cell, CellKind kind, EntryFacts *facts) {
    bool flag = false;
    CellReading reading = cell_read_flag(cell, &flag);
    if (flag && kind == CELL_MEMBER)
        facts->value[COLUMN_FLAGS] |= ENTRY_MEMBER;
    return flag && kind == CELL_IS_FOLDER ? cell_read_type("dir", facts) : reading;
}

static CellReading read_value(ListTable *table, size_t field, Text text, EntryFacts *facts) {
    CellKind kind = list_fields[field].kind;
    int64_t *value = &facts->value[list_fields[field].column];
    char cell[CELL_MAX_SIZE + 1];
    if (text.size > CELL_MAX_SIZE)
        return UNREAD;
    for (size_t i = 0; i < text.size; i++)
        cell[i] = (char)ascii_fold((uint8_t)text.data[i]);
    cell[text.size] = '\0';
    if (memchr(cell, '\0', text.size))
        return UNREAD;
    if (cell_is_unknown(cell))
        return READ_EXACTLY;
    switch (kind) {
    case CELL_TYPE:
        return cell_read_type(cell, facts);
    case CELL_SIZE:
        return cell_read_size(cell, value);
    case CELL_TIME:
        return cell_read_time(cell, (TimeHabits){&table->dates, table->header->utc[field], table->header->efu}, value);
    case CELL_MODE:
        return cell_read_mode(memcpy(cell, text.data, text.size), facts);
    case CELL_NUMBER:
        return cell_read_number(cell, value);
    case CELL_ATTRIBUTES:
        return cell_read_attributes(cell, facts);
    default:
        return read_flag(cell, kind, facts);
    }
}

static const char *expectation(CellKind kind) {
    switch (kind) {
    case CELL_TYPE:
        return "file, dir, link, fifo, socket, block or char";
    case CELL_SIZE:
        return "a number of bytes";
    case CELL_TIME:
        return "a time such as 2026-03-15T14:30:05Z, or Unix seconds";
    case CELL_MODE:
        return "a mode such as 0644";
    case CELL_NUMBER:
    case CELL_ATTRIBUTES:
        return "a whole number";
    default:
        return "true or false";
    }
}

static Status report(ListTable *table, const ListField *field, Text cell, CellReading reading, Error *error) {
    ListInput *input = table->input;
    ListGuess guess = reading == READ_ROUNDED ? GUESS_ROUNDED : GUESS_SECONDS;
    if (reading < UNREAD && list_has_guessed(input, guess))
        return STATUS_OK;
    Quoted value = quoted_text(cell);
    if (reading == READ_ROUNDED)
        list_warn(input, guess, "%s %s is rounded, so such values are not exact", field->name, value.text);
    else if (reading == READ_AS_SECONDS)
        list_warn(input, guess, "%s %s is read as Unix time; if it is a date or counts days, write it as 2026-03-15",
                  field->name, value.text);
    else if (reading == UNREAD_DATE_ORDER)
        return list_error(input, error, "%s %s is ambiguous; add --date-order dmy or --date-order mdy", field->name,
                          value.text);
    else if (reading == UNREAD_ROUNDED)
        return list_error(input, error,
                          "%s %s has lost digits; import the list as it was before a spreadsheet saved it", field->name,
                          value.text);
    else
        return list_error(input, error, "%s %s is not %s", field->name, value.text, expectation(field->kind));
    return STATUS_OK;
}

static bool is_fact(CellKind kind) {
    return kind != CELL_PATH && kind != CELL_NAME && kind != CELL_FOLDER && kind != CELL_BASE64 && kind != CELL_OFFLINE;
}

static Status read_facts(ListTable *table, EntryFacts *facts, Error *error) {
    *facts = facts_unknown(TYPE_FILE);
    for (size_t field = 0; field < LIST_FIELD_COUNT; field++) {
        Text cell = cell_at(table, table->header->columns[field]);
        if (cell.size == 0 || !is_fact(list_fields[field].kind))
            continue;
        cell = encoding_trimmed(cell);
        CellReading reading = read_value(table, field, cell, facts);
        if (reading != READ_EXACTLY)
            TRY(report(table, &list_fields[field], cell, reading, error));
    }
    return STATUS_OK;
}

// Among absolute paths, these words are a spreadsheet's last row and no file.
static bool is_total(Text path) {
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (path.size == strlen(words[i]) && strncasecmp(path.data, words[i], path.size) == 0)
            return true;
    return false;
}

static bool is_filler(const ListTable *table, const ListPaths *paths) {
    const ListRow *row = &table->row;
    if (list_is_absolute(cell_at(table, table->path_column)))
        return false;
    if (paths->absolute_count && !paths->relative_line &&
        (is_total(cell_at(table, table->path_column)) || is_total(row->cells[0])) && table->folder_column == NO_COLUMN)
        return true;
    if (row->count < table->header->width && row->cells[0].size && row->cells[0].data[0] == '#' &&
        (row->cells[0].size == 1 || row->cells[0].data[1] == ' '))
        return true;
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++)
        filled += encoding_trimmed(row->cells[i]).size && !list_is_rule(row->cells[i]);
    Text first = row->cells[0];
    bool may_be_header = first.size && !memchr(first.data, '/', first.size) && !memchr(first.data, '.', first.size);
    return filled == 0 || (may_be_header && list_header_repeats(table->header, row));
}

// The exact bytes count only while the path still has a stand-in for them: someone may have edited it.
static Status take_exact_bytes(ListTable *table, Text *path, bool *exact, Error *error) {
    Text encoded = cell_at(table, table->base64_column);
    *exact = encoded.size && (memmem(path->data, path->size, "\xef\xbf\xbd", 3) || memchr(path->data, '?', path->size));
    if (!*exact)
        return STATUS_OK;
    table->path.size = 0;
    if (!base64_append_decoded(&table->path, encoded) || (table->path.size == 0 && !table->path.failed))
        return list_error(table->input, error, "path_base64 %s is not base64", quoted_text(encoded).text);
    *path = buffer_text(&table->path);
    return buffer_status(&table->path, error);
}

static Status read_path(ListTable *table, Text *path, bool *exact, Error *error) {
    *path = unguarded(cell_at(table, table->path_column));
    if (path->size && path->data[0] == ' ' && list_is_absolute(encoding_trimmed(*path)))
        *path = encoding_trimmed(*path);
    Text folder = unguarded(cell_at(table, table->folder_column));
    if (folder.size && !list_is_absolute(*path)) {
        table->path.size = 0;
        buffer_append_text(&table->path, folder);
        buffer_append_byte(&table->path, memchr(folder.data, '\\', folder.size) && folder.data[0] != '/' ? '\\' : '/');
        buffer_append_text(&table->path, *path);
        *path = buffer_text(&table->path);
        TRY(buffer_status(&table->path, error));
    }
    if (path->size == 0)
        return list_error(table->input, error, "the row has no path; give it one, or delete it");
    return take_exact_bytes(table, path, exact, error);
}

static Status add_row(ListTable *table, ListPaths *paths, Error *error) {
    Text path;
    bool exact = false;
    TRY(read_path(table, &path, &exact, error));
    for (size_t i = table->header->width; i < table->row.count; i++)
        if (table->row.cells[i].size && !(exact && (int)i == table->base64_column))
            return list_error(table->input, error,
                              "the row has more cells than the header's %zu; put quotes around a cell that holds %s",
                              table->header->width, quoted_text((Text){&table->header->delimiter, 1}).text);
    EntryFacts facts;
    TRY(read_facts(table, &facts, error));
    // Without the flag, an archive inside an archive would become a folder once its own members came.
    if (facts.value[COLUMN_FLAGS] == (TYPE_FILE | ENTRY_MEMBER) && archive_has_extension(path))
        facts.value[COLUMN_FLAGS] |= ENTRY_ARCHIVE;
    StrayBytes stray = paths->stray;
    paths->stray = exact ? STRAY_KEEP : stray;
    Status status = list_paths_add(paths, path, &facts, error);
    paths->stray = stray;
    return status;
}

static bool is_separator(char byte) {
    return byte == '/' || byte == '\\';
}

static bool ends_with_name(Text path, Text name) {
    if (name.size > path.size)
        return false;
    size_t start = path.size - name.size;
    return text_equal((Text){path.data + start, name.size}, name) && (start == 0 || is_separator(path.data[start - 1]));
}

// A column of names may lack their extensions, as PowerShell's BaseName does.
static bool is_whole_path(Text path, Text name) {
    while (path.size > 1 && is_separator(path.data[path.size - 1]) && !ends_with_name(path, name))
        path.size--;
    const char *dot = memrchr(path.data, '.', path.size);
    Text extension = {dot, dot ? (size_t)(path.data + path.size - dot) : 0};
    bool has_extension = dot && !memchr(dot, '/', extension.size) && !memchr(dot, '\\', extension.size);
    return ends_with_name(path, name) ||
           (has_extension && ends_with_name((Text){path.data, path.size - extension.size}, name));
}

// Mistakes are left for the second reading to report.
static Status preview(ListTable *table, int name_column, bool *holds_folders, Error *error) {
    ListInput *input = table->input;
    ListInput head = list_input_preview(input);
    table->input = &head;
    int64_t balance = 0;
    Status status = STATUS_OK;
    for (size_t rows = 0; rows < PREVIEW_ROWS && status == STATUS_OK; rows++) {
        status = list_row_read(&table->row, &head, error);
        if (status != STATUS_OK || table->row.count == 0)
            break;
        Text name = unguarded(cell_at(table, name_column));
        if (name.size)
            balance += is_whole_path(unguarded(cell_at(table, table->path_column)), name) ? -1 : 1;
        for (size_t field = 0; field < LIST_FIELD_COUNT && table->dates == DATES_UNSETTLED; field++)
            if (list_fields[field].kind == CELL_TIME)
                read_value(table, field, encoding_trimmed(cell_at(table, table->header->columns[field])),
                           &(EntryFacts){0});
    }
    *holds_folders = balance > 0;
    table->input = input;
    list_row_free(&table->row);
    return status == STATUS_NO_MEMORY ? status : STATUS_OK;
}

static Status choose_columns(ListTable *table, Error *error) {
    const ListHeader *header = table->header;
    int name_column = list_header_column(header, CELL_NAME);
    table->path_column = list_header_column(header, CELL_PATH);
    table->folder_column = list_header_column(header, CELL_FOLDER);
    table->base64_column = list_header_column(header, CELL_BASE64);
    if (header->efu && header->width == EFU_WIDTH)
        table->base64_column = table->base64_column == NO_COLUMN ? EFU_WIDTH : table->base64_column;
    bool holds_folders = false;
    TRY(preview(table, name_column, &holds_folders, error));
    if (table->path_column == NO_COLUMN) {
        table->path_column = name_column;
    } else if (holds_folders) {
        // Everything writes Name,Path. In any other table, the names may as well be titles.
        if (name_column != 0 || table->path_column != 1)
            list_warn(table->input, GUESS_FOLDERS,
                      "the paths do not end in the names, so they are taken as the names' folders; if they are whole, "
                      "rename the column of names");
        table->folder_column = table->path_column;
        table->path_column = name_column;
    }
    return STATUS_OK;
}

static Status read_rows(ListTable *table, ListPaths *paths, Error *error) {
    for (Text line; table->input->lines_read < table->header->line;)
        TRY(list_input_next(table->input, &line, error));
    TRY(choose_columns(table, error));
    for (;;) {
        TRY(list_row_read(&table->row, table->input, error));
        if (table->row.count == 0)
            return STATUS_OK;
        if (!is_filler(table, paths))
            TRY(add_row(table, paths, error));
    }
}

Status list_table_read(ListPaths *paths, const ListHeader *header, Error *error) {
    ListTable table = {header, paths->input, {.delimiter = header->delimiter}, paths->input->options->dates};
    Status status = read_rows(&table, paths, error);
    list_row_free(&table.row);
    buffer_free(&table.path);
    return status;
}
