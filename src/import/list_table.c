// The head of a table is read twice. The first time settles what one row cannot: whether dates have the day or the
// month first, and whether the column "Path" holds whole paths or, as in Everything's CSV, only their folders.
#include "import/list_table.h"

#include <strings.h>

#include "archive/archive.h"
#include "base/base64.h"
#include "base/quote.h"
#include "import/list_facts.h"

enum { PREVIEW_ROWS = 10000, EFU_WIDTH = 5 };

typedef struct {
    const ListHeader *header;
    ListInput *input;
    ListRow row;
    FactReader facts;
    int path_column;
    int folder_column; // what precedes the path column's text, or NO_COLUMN
    int base64_column;
    int name_column; // what the path column should end in, or NO_COLUMN
    Buffer path;
} ListTable;

static Text cell_at(const ListTable *table, int column) {
    return column != NO_COLUMN && (size_t)column < table->row.count ? table->row.cells[column] : (Text){"", 0};
}

static Text unguarded(Text cell) {
    bool guarded = cell.size && cell.data[0] == '\'' && list_cell_needs_guard(cell);
    return (Text){cell.data + guarded, cell.size - guarded};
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
    TRY(list_facts_read(&table->facts, table->row.cells, table->row.count, &facts, error));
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

static bool lacks_name(const ListTable *table) {
    Text name = unguarded(cell_at(table, table->name_column));
    return name.size && !is_whole_path(unguarded(cell_at(table, table->path_column)), name);
}

// Counts the rows whose paths end in their names, and the others. Mistakes are left for the second reading to report.
static Status preview(ListTable *table, size_t *whole, size_t *partial, Error *error) {
    ListInput head = list_input_preview(table->input);
    Status status = STATUS_OK;
    for (size_t rows = 0; rows < PREVIEW_ROWS && status == STATUS_OK; rows++) {
        status = list_row_read(&table->row, &head, error);
        if (status != STATUS_OK || table->row.count == 0)
            break;
        if (cell_at(table, table->name_column).size)
            ++*(lacks_name(table) && !list_header_repeats(table->header, &table->row) ? partial : whole);
        list_facts_preview(&table->facts, table->row.cells, table->row.count);
    }
    list_row_free(&table->row);
    return status == STATUS_NO_MEMORY ? status : STATUS_OK;
}

static Status choose_columns(ListTable *table, Error *error) {
    const ListHeader *header = table->header;
    int name_column = table->name_column = list_header_column(header, CELL_NAME);
    table->path_column = list_header_column(header, CELL_PATH);
    table->folder_column = list_header_column(header, CELL_FOLDER);
    table->base64_column = list_header_column(header, CELL_BASE64);
    if (header->efu && header->width == EFU_WIDTH)
        table->base64_column = table->base64_column == NO_COLUMN ? EFU_WIDTH : table->base64_column;
    size_t whole = 0, partial = 0;
    TRY(preview(table, &whole, &partial, error));
    // Everything writes Name,Path, and a file may be named as its folder is. In any other table, the names may as well
    // be titles.
    bool from_everything = name_column == 0 && table->path_column == 1;
    if (table->path_column == NO_COLUMN) {
        table->path_column = name_column;
    } else if (partial && (from_everything || partial >= whole)) {
        if (!from_everything || whole > partial)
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
        if (is_filler(table, paths))
            continue;
        if (!list_has_guessed(table->input, GUESS_FOLDERS) && lacks_name(table))
            list_warn(table->input, GUESS_FOLDERS,
                      "unlike others, the path does not end in the name, and is taken as whole; if the column holds "
                      "folders, call it 'folder'");
        TRY(add_row(table, paths, error));
    }
}

Status list_table_read(ListPaths *paths, const ListHeader *header, Error *error) {
    ListTable table = {
        header, paths->input, {.delimiter = header->delimiter}, {header, paths->input, paths->input->options->dates}};
    Status status = read_rows(&table, paths, error);
    list_row_free(&table.row);
    buffer_free(&table.path);
    return status;
}
