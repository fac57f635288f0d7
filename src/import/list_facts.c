#include "import/list_facts.h"

#include "base/quote.h"
#include "import/list_cells.h"

static CellReading read_flag(const char *cell, CellKind kind, EntryFacts *facts) {
    bool flag = false;
    CellReading reading = cell_read_flag(cell, &flag);
    if (flag && kind == CELL_MEMBER)
        facts->value[COLUMN_FLAGS] |= ENTRY_MEMBER;
    return flag && kind == CELL_IS_FOLDER ? cell_read_type("dir", facts) : reading;
}

static CellReading read_units(const char *cell, int64_t unit, int64_t *bytes) {
    CellReading reading = cell_read_number(cell, bytes);
    return __builtin_mul_overflow(*bytes, unit, bytes) ? UNREAD : reading;
}

static CellReading read_value(FactReader *reader, size_t field, Text text, EntryFacts *facts) {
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
        return cell_read_time(cell, (TimeHabits){&reader->dates, reader->header->utc[field], reader->header->efu},
                              value);
    case CELL_MODE:
        return cell_read_mode(memcpy(cell, text.data, text.size), facts);
    case CELL_NUMBER:
        return cell_read_number(cell, value);
    case CELL_BLOCKS:
        return read_units(cell, 512, value);
    case CELL_KILOBYTES:
        return read_units(cell, 1024, value);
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
    case CELL_OWNER:
        return "a name of at most 255 bytes";
    case CELL_NUMBER:
    case CELL_BLOCKS:
    case CELL_KILOBYTES:
    case CELL_ATTRIBUTES:
        return "a whole number";
    default:
        return "true or false";
    }
}

static Status report(FactReader *reader, const ListField *field, Text cell, CellReading reading, Error *error) {
    ListInput *input = reader->input;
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

// find prints the number of an owner that has no name.
static Status read_owner(FactReader *reader, const ListField *field, Text name, EntryFacts *facts, Error *error) {
    char text[OWNER_MAX_NAME + 1] = {0};
    if (quote_needed(name) || name.size > OWNER_MAX_NAME || memchr(name.data, '\0', name.size))
        return report(reader, field, name, UNREAD, error);
    memcpy(text, name.data, name.size);
    int64_t *id = &facts->value[field->column];
    if (!*text || strcmp(text, "-") == 0)
        return STATUS_OK;
    if (text[strspn(text, "0123456789")])
        return list_owners_add(reader->input->options->owners, field->column == COLUMN_GROUP, name, id, error);
    if (*id == VALUE_UNKNOWN && cell_read_number(text, id) == UNREAD)
        return report(reader, field, name, UNREAD, error);
    return STATUS_OK;
}

static Text cell_of(const FactReader *reader, size_t field, const Text *cells, size_t count) {
    int column = reader->header->columns[field];
    return column != NO_COLUMN && (size_t)column < count ? cells[column] : (Text){"", 0};
}

static Status read_field(FactReader *reader, size_t index, Text cell, EntryFacts *facts, Error *error) {
    const ListField *field = &list_fields[index];
    if (field->kind == CELL_OWNER)
        return read_owner(reader, field, cell, facts, error);
    CellReading reading = read_value(reader, index, cell, facts);
    if (reading == READ_EXACTLY)
        return STATUS_OK;
    if (reading < UNREAD || index < LIST_FIELDS_STRICT || !reader->header->line)
        return report(reader, field, cell, reading, error);
    facts->value[field->column] = VALUE_UNKNOWN;
    list_warn(reader->input, GUESS_CELL, "%s %s is not %s, and such cells are ignored", field->name,
              quoted_text(cell).text, expectation(field->kind));
    return STATUS_OK;
}

Status list_facts_read(FactReader *reader, const Text *cells, size_t count, EntryFacts *facts, Error *error) {
    *facts = facts_unknown(TYPE_FILE);
    for (size_t field = 0; field < LIST_FIELD_COUNT; field++) {
        Text cell = cell_of(reader, field, cells, count);
        if (cell.size && list_field_is_fact(&list_fields[field]))
            TRY(read_field(reader, field, encoding_trimmed(cell), facts, error));
    }
    return STATUS_OK;
}

void list_facts_preview(FactReader *reader, const Text *cells, size_t count) {
    for (size_t field = 0; field < LIST_FIELD_COUNT && reader->dates == DATES_UNSETTLED; field++)
        if (list_fields[field].kind == CELL_TIME)
            read_value(reader, field, encoding_trimmed(cell_of(reader, field, cells, count)), &(EntryFacts){0});
}
