// The fields that --fields chooses.
#pragma once

#include "import/list_fields.h"

enum { RECORD_MAX_FIELDS = 24 };

// Zero-initialised, it stands for the usual fields of JSON and CSV.
typedef struct {
    const ListField *fields[RECORD_MAX_FIELDS];
    size_t count;
} RecordFields;

// Adds the fields of NAME[,NAME...].
Status record_fields_parse(const char *text, RecordFields *chosen, Error *error);

// The `index`th of the chosen fields, or NULL past the last. `chosen` may be NULL for the usual ones.
const ListField *record_field(const RecordFields *chosen, size_t index);
