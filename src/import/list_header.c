#include "import/list_header.h"

#include "base/quote.h"
#include "import/list_paths.h"

enum { TITLE_LINES = 50, NO_MATCH = 1000 };

typedef struct {
    char text[48];
} Heading;

// Its letters and digits in lower case, and a space. Empty for what can only be a path.
static Heading heading_of(Text cell) {
    Heading heading = {0};
    size_t size = 0;
    for (size_t i = 0; i < cell.size; i++) {
        uint8_t byte = ascii_fold((uint8_t)cell.data[i]);
        if (byte == '/' || byte == '\\' || byte == '.' || size + 2 == sizeof heading.text)
            return (Heading){0};
        if (ascii_is_digit(byte) || (byte >= 'a' && byte <= 'z'))
            heading.text[size++] = (char)byte;
    }
    heading.text[size] = size ? ' ' : '\0';
    return heading;
}

// How well a heading names a field: 0 for its own name, more for a later alias, or NO_MATCH.
static size_t rank_of(const ListField *field, const Heading *heading) {
    size_t size = strlen(heading->text);
    if (size == 0)
        return NO_MATCH;
    if (strcmp(heading_of(text_of(field->name)).text, heading->text) == 0)
        return 0;
    size_t rank = 1;
    for (const char *alias = field->aliases; *alias; alias = strchr(alias, ' ') + 1, rank++)
        if (strncmp(alias, heading->text, size) == 0)
            return rank;
    return NO_MATCH;
}

void list_header_clear(ListHeader *header) {
    *header = (ListHeader){0};
    for (size_t field = 0; field < LIST_FIELD_COUNT; field++)
        header->columns[field] = NO_COLUMN;
}

int list_header_field(Text heading) {
    Heading wanted = heading_of(heading);
    for (int field = 0; field < LIST_FIELD_COUNT; field++)
        if (rank_of(&list_fields[field], &wanted) != NO_MATCH)
            return field;
    return NO_COLUMN;
}

// Fills the columns, and gives how many headings are known. One such as "file" fits two fields, and counts once.
static size_t read_headings(const ListRow *row, ListHeader *header) {
    list_header_clear(header);
    header->delimiter = row->delimiter;
    header->width = row->count;
    size_t ranks[LIST_FIELD_COUNT];
    for (size_t field = 0; field < LIST_FIELD_COUNT; field++)
        ranks[field] = NO_MATCH;
    size_t known = 0;
    for (size_t column = 0; column < row->count; column++) {
        Heading heading = heading_of(row->cells[column]);
        char *zone = strstr(heading.text, "utc ");
        if (zone)
            memcpy(zone, " ", 2);
        bool names_new_field = false;
        for (size_t field = 0; field < LIST_FIELDS_HEADED && heading.text[0]; field++) {
            size_t rank = rank_of(&list_fields[field], &heading);
            if (rank < ranks[field] || (rank == ranks[field] && rank != NO_MATCH && zone)) {
                names_new_field |= ranks[field] == NO_MATCH && field < LIST_FIELDS_STRICT;
                ranks[field] = rank;
                header->columns[field] = (int)column;
                header->utc[field] = zone != NULL;
            }
        }
        known += names_new_field;
    }
    header->efu = list_header_column(header, CELL_ATTRIBUTES) != NO_COLUMN;
    return known;
}

int list_header_column(const ListHeader *header, CellKind kind) {
    for (size_t field = 0; field < LIST_FIELD_COUNT; field++)
        if (list_fields[field].kind == kind)
            return header->columns[field];
    return NO_COLUMN;
}

static bool has_paths(const ListHeader *header) {
    return list_header_column(header, CELL_PATH) != NO_COLUMN || list_header_column(header, CELL_NAME) != NO_COLUMN;
}

bool list_header_repeats(const ListHeader *header, const ListRow *row) {
    ListHeader again;
    return row->count == header->width && read_headings(row, &again) > 1 &&
           memcmp(again.columns, header->columns, sizeof again.columns) == 0;
}

bool list_is_rule(Text cell) {
    size_t size = 0;
    while (size < cell.size && (cell.data[size] == '-' || cell.data[size] == '=' || cell.data[size] == '`'))
        size++;
    return size >= 3 && size == cell.size;
}

// Splits the line that `place` is about to give, and no later one. A line that cannot be split has no cells.
static Status split_line(const ListInput *place, char delimiter, ListRow *row, Error *error) {
    ListInput single = *place;
    Text head = list_input_head(place);
    const char *end = memchr(head.data, place->separator, head.size);
    single.text.size = end ? (size_t)(end - place->text.data) : place->text.size;
    list_row_free(row);
    row->delimiter = delimiter;
    Status status = list_row_read(row, &single, error);
    row->count = status == STATUS_OK ? row->count : 0;
    return status == STATUS_NO_MEMORY ? status : STATUS_OK;
}

// Reads a line as a header, with the delimiter that makes most sense of it.
static Status try_line(const ListInput *place, ListRow *row, ListHeader *best, size_t *best_known, Error *error) {
    static const char delimiters[] = {'\0', ',', ';', '\t', '|'};
    *best_known = 0;
    for (size_t i = 0; i < COUNT_OF(delimiters); i++) {
        TRY(split_line(place, delimiters[i], row, error));
        ListHeader header;
        size_t known = read_headings(row, &header);
        if (known > *best_known || (known && known == *best_known && header.width > best->width)) {
            *best = header;
            *best_known = known;
        }
    }
    return STATUS_OK;
}

static bool starts_with_path(Text line) {
    size_t quote = line.size && line.data[0] == '"';
    return list_is_absolute((Text){line.data + quote, line.size - quote});
}

static Text next_filled_line(ListInput *place) {
    Text line;
    Error too_long;
    while (list_input_next(place, &line, &too_long) == STATUS_OK && line.data)
        if (encoding_trimmed(line).size)
            return encoding_trimmed(line);
    return (Text){"", 0};
}

// A line with one known heading may as well be a file's name, so what follows it decides.
static bool is_lone_heading(ListInput *input, const ListHeader *header, Text line, bool first, ListInput after) {
    Text next = next_filled_line(&after);
    if (header->width > 1)
        return first ? next.size == 0 || memchr(next.data, header->delimiter, next.size) : starts_with_path(next);
    if (starts_with_path(next) || list_is_rule(next) || input->options->form == LIST_TABLE)
        return true;
    Heading heading = heading_of(line);
    if (!first || (!strstr(heading.text, "path") && strcmp(heading.text, "filename ") != 0))
        return false;
    list_warn(input, GUESS_HEADER, "%s is taken as a heading; if it is a file, add --format lines",
              quoted_text(line).text);
    return true;
}

static bool is_read(const ListHeader *header, size_t column) {
    for (size_t field = 0; field < LIST_FIELD_COUNT; field++)
        if (header->columns[field] == (int)column)
            return true;
    return false;
}

// Calling "Size (KB)" just "size" would make bytes of its kilobytes, so the advice is about the unit too.
static const char *advice_for(const ListHeader *header, Text cell) {
    static const struct {
        const char *stem, *field, *advice;
    } hints[] = {
        {"size", "size", " (to have a size read, call it 'size', and give bytes or a unit in each cell, as in 105 MB)"},
        {"modif", "modified", " (to have a time read, call it 'modified')"},
        {"creat", "created", " (to have a time read, call it 'created')"},
    };
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (strstr(heading_of(cell).text, hints[i].stem) &&
            header->columns[list_header_field(text_of(hints[i].field))] == NO_COLUMN)
            return hints[i].advice;
    return "";
}

static void warn_of_ignored_columns(ListInput *input, const ListHeader *header, const ListRow *row) {
    Buffer ignored = {0};
    for (size_t column = 0; column < row->count; column++)
        if (!is_read(header, column) && row->cells[column].size)
            buffer_printf(&ignored, "%s%s%s", ignored.size ? ", " : "", quoted_text(row->cells[column]).text,
                          advice_for(header, row->cells[column]));
    if (ignored.size)
        list_warn(input, GUESS_COLUMN, "these columns are ignored: %s", buffer_string(&ignored));
    buffer_free(&ignored);
}

static Status search(ListInput *input, ListRow *row, ListHeader *header, Error *error) {
    ListInput place = list_input_preview(input);
    uint64_t pathless_line = 0;
    bool first = true;
    bool after_path = false;
    for (Text line = {"", 0}; line.data && place.lines_read < TITLE_LINES;) {
        ListInput before = place;
        TRY(list_input_next(&place, &line, error));
        Text filled = encoding_trimmed(line);
        if (filled.size == 0)
            continue;
        size_t known = 0;
        if (!starts_with_path(filled))
            TRY(try_line(&before, row, header, &known, error));
        input->line = place.line;
        if (known && has_paths(header) &&
            (known > 1 || (!after_path && is_lone_heading(input, header, filled, first, place)))) {
            header->line = place.line;
            TRY(split_line(&before, header->delimiter, row, error));
            warn_of_ignored_columns(input, header, row);
            return STATUS_OK;
        }
        if (!pathless_line && !after_path && known && header->width > 1 && (first || known > 1))
            pathless_line = place.line;
        after_path |= starts_with_path(filled);
        first = false;
    }
    *header = (ListHeader){0};
    input->line = max_u64(pathless_line, 1);
    if (pathless_line || input->options->form == LIST_TABLE)
        return list_error(input, error,
                          "the header has no column 'path'; give one that name, or add --format lines for a "
                          "list of one path a line");
    return STATUS_OK;
}

Status list_header_find(ListInput *input, ListHeader *header, Error *error) {
    ListRow row = {0};
    Status status = search(input, &row, header, error);
    list_row_free(&row);
    return status;
}
