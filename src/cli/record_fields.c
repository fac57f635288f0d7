#include "cli/record_fields.h"

#include <strings.h>

#include "base/quote.h"

static const ListField more_fields[] = {
    {"accessed", CELL_TIME, COLUMN_ACCESSED}, {"entries", CELL_NUMBER, COLUMN_ENTRIES},
    {"links", CELL_NUMBER, COLUMN_LINKS},     {"inode", CELL_NUMBER, COLUMN_INODE},
    {"user", CELL_OWNER, COLUMN_USER},        {"group", CELL_OWNER, COLUMN_GROUP},
    {"host", CELL_HOST, COLUMN_FLAGS},
};

enum { FIELD_COUNT = LIST_FIELDS_WRITTEN + COUNT_OF(more_fields) };
_Static_assert((int)FIELD_COUNT <= (int)RECORD_MAX_FIELDS, "all fields can be chosen");

static const ListField *known_field(size_t index) {
    return index < LIST_FIELDS_WRITTEN ? &list_fields[index] : &more_fields[index - LIST_FIELDS_WRITTEN];
}

static Status add_field(RecordFields *chosen, Text name, Error *error) {
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        const ListField *field = known_field(i);
        if (strlen(field->name) != name.size || strncasecmp(field->name, name.data, name.size) != 0)
            continue;
        for (size_t earlier = 0; earlier < chosen->count; earlier++)
            if (chosen->fields[earlier] == field)
                return error_set(error, STATUS_BAD_INPUT, "%s is named twice", field->name);
        chosen->fields[chosen->count++] = field;
        return STATUS_OK;
    }
    error_set(error, STATUS_BAD_INPUT, "%s is not a field; use %s", quoted_text(name).text, known_field(0)->name);
    for (size_t i = 1; i < FIELD_COUNT; i++)
        error_set(error, STATUS_BAD_INPUT, "%s%s %s", error->message, i + 1 < FIELD_COUNT ? "," : " or",
                  known_field(i)->name);
    return STATUS_BAD_INPUT;
}

Status record_fields_parse(const char *text, RecordFields *chosen, Error *error) {
    do {
        Text name = {text, strcspn(text, ",")};
        TRY(add_field(chosen, name, error));
        text += name.size;
    } while (*text++);
    return STATUS_OK;
}

const ListField *record_field(const RecordFields *chosen, size_t index) {
    if (chosen && chosen->count)
        return index < chosen->count ? chosen->fields[index] : NULL;
    return index < LIST_FIELDS_WRITTEN ? &list_fields[index] : NULL;
}
