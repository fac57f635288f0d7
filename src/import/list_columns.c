// Tables with no header, as `find -printf` and IBM Storage Scale's policies write them. The path is the rest of the
// row, so it needs no quotes.
#include "base/quote.h"
#include "import/list_facts.h"
#include "import/list_formats.h"

enum { MAX_COLUMNS = 64 };

typedef struct {
    ListPaths *paths;
    ListHeader header;
    FactReader facts;
    bool is_time[MAX_COLUMNS];
    const char *separators;
    bool padded; // a run of separators counts as one
    Buffer shown;
    Buffer path;
} ColumnTable;

static Status name_columns(ColumnTable *table, const char *names, Error *error) {
    ListHeader *header = &table->header;
    list_header_clear(header);
    for (const char *name = names; name; header->width++) {
        Text word = {name, strcspn(name, ",")};
        name = name[word.size] ? name + word.size + 1 : NULL;
        word = encoding_trimmed(word);
        int field = list_header_field(word);
        if (field != NO_COLUMN && list_fields[field].kind == CELL_PATH) {
            if (name)
                return error_set(error, STATUS_BAD_INPUT, "--columns: the path has to be the last column");
            break;
        }
        if (header->width == MAX_COLUMNS)
            return error_set(error, STATUS_BAD_INPUT, "--columns: there may be at most %d columns", MAX_COLUMNS);
        if (text_equal(word, text_of("-")))
            continue;
        if (field == NO_COLUMN || !list_field_is_fact(&list_fields[field]))
            return error_set(error, STATUS_BAD_INPUT,
                             "--columns: %s is not a column; use type, size, allocated, blocks, kilobytes, modified, "
                             "accessed, changed, created, mode, uid, gid, user, group, inode, links, or - to skip one",
                             quoted_text(word).text);
        if (header->columns[field] != NO_COLUMN)
            return error_set(error, STATUS_BAD_INPUT, "--columns: %s is named twice", list_fields[field].name);
        header->columns[field] = (int)header->width;
        table->is_time[header->width] = list_fields[field].kind == CELL_TIME;
    }
    return STATUS_OK;
}

static bool is_separator(const ColumnTable *table, char byte) {
    for (const char *separator = table->separators; *separator; separator++)
        if (byte == *separator)
            return true;
    return false;
}

static size_t span(const ColumnTable *table, Text text, size_t at, bool separators) {
    while (at < text.size && is_separator(table, text.data[at]) == separators)
        at++;
    return at;
}

// Whether a time of day, such as 14:30, starts at `at`.
static bool is_clock(Text text, size_t at) {
    return at + 5 <= text.size && ascii_is_digit((uint8_t)text.data[at]) && text.data[at + 2] == ':';
}

// Cuts the cells from the start of `row`, and gives how many there were. A date keeps its time of day.
static size_t cut_cells(const ColumnTable *table, Text *row, Text *cells) {
    size_t at = table->padded ? span(table, *row, 0, true) : 0;
    size_t count = 0;
    for (; count < table->header.width && at < row->size; count++) {
        size_t end = span(table, *row, at, false);
        if (table->is_time[count] && end - at == 10 && row->data[at + 4] == '-' && is_clock(*row, end + 1))
            end = span(table, *row, end + 1, false);
        cells[count] = (Text){row->data + at, end - at};
        at = table->padded ? span(table, *row, end, true) : min_u64(end + 1, row->size);
    }
    *row = (Text){row->data + at, row->size - at};
    return count;
}

// With tabs, a cell may be empty or hold a space, as some groups' names do. The first row decides for all.
static void choose_separators(ColumnTable *table, Text row) {
    size_t tabs = 0;
    for (size_t i = 0; i < row.size; i++)
        tabs += row.data[i] == '\t';
    table->padded = tabs < table->header.width;
    table->separators = table->padded ? " \t" : "\t";
}

static Status add_plain_row(ColumnTable *table, Text row, Error *error) {
    if (!table->separators)
        choose_separators(table, row);
    Text cells[MAX_COLUMNS];
    size_t count = cut_cells(table, &row, cells);
    if (row.size == 0)
        return list_error(table->paths->input, error,
                          "the row has too few cells; --columns calls for %zu and then a path", table->header.width);
    EntryFacts facts;
    TRY(list_facts_read(&table->facts, cells, count, &facts, error));
    return list_paths_add(table->paths, row, &facts, error);
}

static Status unescape(ColumnTable *table, Text text, ListEscape escape, Buffer *out, Error *error) {
    ListInput *input = table->paths->input;
    out->size = 0;
    if (escape == ESCAPE_PERCENT && !list_append_percent_decoded(out, text, false))
        return list_error(input, error,
                          "%s has a %% without two hex digits; if the rule has no ESCAPE clause, add "
                          "--escape backslash",
                          quoted_text(text).text);
    for (size_t i = 0; escape != ESCAPE_PERCENT && i < text.size; i++) {
        bool pair = text.data[i] == '\\' && i + 1 < text.size && (text.data[i + 1] == 'n' || text.data[i + 1] == '\\');
        i += pair;
        buffer_append_byte(out, pair && text.data[i] == 'n' ? '\n' : text.data[i]);
    }
    return buffer_status(out, error);
}

// ESCAPE '%' shows in the first slash. ESCAPE '%/' does not show for certain.
static ListEscape choose_escape(ListInput *input, Text path) {
    if (input->options->escape != ESCAPE_UNSTATED)
        return input->options->escape;
    if (path.size && path.data[0] == '%')
        return ESCAPE_PERCENT;
    if (!list_has_guessed(input, GUESS_ESCAPE) && memchr(path.data, '%', path.size))
        list_warn(input, GUESS_ESCAPE, "%s is taken as it stands; if the rule has ESCAPE '%%/', add --escape percent",
                  quoted_text(path).text);
    return ESCAPE_BACKSLASH;
}

// INODE GENERATION SNAPSHOT SHOWN -- PATH
static Status add_policy_row(ColumnTable *table, Text row, Error *error) {
    ListInput *input = table->paths->input;
    const char *dashes = memmem(row.data, row.size, " -- ", 4);
    Text head = {row.data, dashes ? (size_t)(dashes - row.data) : 0};
    uint64_t numbers[3] = {0};
    size_t at = 0;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        size_t start = at = span(table, head, at, true);
        for (; at < head.size && ascii_is_digit((uint8_t)head.data[at]); at++)
            numbers[i] = numbers[i] * 10 + (uint64_t)(head.data[at] - '0');
        if (at == start || span(table, head, at, false) != at)
            return list_error(input, error, "the row is not an inode, a generation, a snapshot, ' -- ' and a path");
    }
    Text path = {row.data + head.size + 4, row.size - head.size - 4};
    ListEscape escape = choose_escape(input, path);
    TRY(unescape(table, (Text){head.data + at, head.size - at}, escape, &table->shown, error));
    TRY(unescape(table, path, escape, &table->path, error));
    if (!list_is_absolute(buffer_text(&table->path)))
        return list_error(input, error, "%s is not an absolute path", quoted_text(path).text);

    Text shown = buffer_text(&table->shown);
    Text cells[MAX_COLUMNS];
    size_t count = cut_cells(table, &shown, cells);
    if (count < table->header.width)
        return list_error(input, error, "the row shows %zu fields, and --columns names %zu", count,
                          table->header.width);
    if (shown.size && !list_has_guessed(input, GUESS_COLUMN))
        list_warn(input, GUESS_COLUMN, "the fields %s are ignored; to have them read, name them with --columns",
                  quoted_text(shown).text);
    EntryFacts facts;
    TRY(list_facts_read(&table->facts, cells, count, &facts, error));
    facts.value[COLUMN_INODE] = (int64_t)numbers[0];
    return list_paths_add(table->paths, buffer_text(&table->path), &facts, error);
}

static Status read_rows(ColumnTable *table, Error *error) {
    ListInput *input = table->paths->input;
    bool policy = input->options->form == LIST_GPFS;
    TRY(name_columns(table, input->options->columns, error));
    if (policy) {
        table->separators = " \t|";
        table->padded = true;
        for (size_t field = 0; field < LIST_FIELD_COUNT; field++)
            table->header.utc[field] = true;
    }
    for (;;) {
        Text row;
        TRY(list_input_next(input, &row, error));
        if (!row.data)
            return STATUS_OK;
        row.size -= input->separator && row.size && row.data[row.size - 1] == '\r';
        if (encoding_trimmed(row).size && !text_equal(row, text_of("\n")))
            TRY(policy ? add_policy_row(table, row, error) : add_plain_row(table, row, error));
    }
}

Status list_columns_read(ListPaths *paths, Error *error) {
    ColumnTable table = {paths};
    table.facts = (FactReader){&table.header, paths->input, paths->input->options->dates};
    Status status = read_rows(&table, error);
    buffer_free(&table.shown);
    buffer_free(&table.path);
    return status;
}
