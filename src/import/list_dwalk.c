// dwalk's output, version 4: a header, the users, the groups, and then entries of one width. Every number is a
// big-endian u64, and every name is padded with NULs.
#include <endian.h>
#include <inttypes.h>

#include "import/list_formats.h"

enum { VERSION = 4, NUMBER_SIZE = 8 };
enum { HEADER_VERSION, USERS, USER_WIDTH, GROUPS, GROUP_WIDTH, ENTRIES, PATH_WIDTH, HEADER_NUMBERS };
enum { MODE, UID, GID, ACCESSED, ACCESSED_NS, MODIFIED, MODIFIED_NS, CHANGED, CHANGED_NS, SIZE, ENTRY_NUMBERS };

// Reads a padded name, which lasts until the next read, and the numbers after it.
static Status read_record(ListInput *input, uint64_t width, Text *name, uint64_t *numbers, size_t count, Error *error) {
    if (width > LIST_MAX_LINE)
        return error_set(error, STATUS_BAD_INPUT, "%s is damaged: its names are %" PRIu64 " bytes wide",
                         input->options->name, width);
    Text record;
    TRY(list_input_take(input, width + count * NUMBER_SIZE, &record, error));
    if (record.size < width + count * NUMBER_SIZE)
        return error_set(error, STATUS_BAD_INPUT, "%s is cut short after %" PRIu64 " entries", input->options->name,
                         input->line);
    *name = (Text){record.data, strnlen(record.data, width)};
    memcpy(numbers, record.data + width, count * NUMBER_SIZE);
    for (size_t i = 0; i < count; i++)
        numbers[i] = be64toh(numbers[i]);
    return STATUS_OK;
}

static Status read_owners(ListInput *input, uint64_t count, uint64_t width, bool is_group, Error *error) {
    for (uint64_t i = 0; i < count; i++) {
        Text name;
        uint64_t number = 0;
        TRY(read_record(input, width, &name, &number, 1, error));
        int64_t id = (int64_t)number;
        if (id < 0 || name.size > OWNER_MAX_NAME)
            return error_set(error, STATUS_BAD_INPUT, "%s is damaged among its users and groups", input->options->name);
        if (name.size)
            TRY(list_owners_add(input->options->owners, is_group, name, &id, error));
    }
    return STATUS_OK;
}

static Status read_entry(ListPaths *paths, uint64_t width, Error *error) {
    Text path;
    uint64_t numbers[ENTRY_NUMBERS];
    TRY(read_record(paths->input, width, &path, numbers, ENTRY_NUMBERS, error));
    paths->input->line++;
    if (path.size == 0 || numbers[MODE] > UINT16_MAX || (numbers[UID] | numbers[GID] | numbers[SIZE]) > INT64_MAX)
        return list_error(paths->input, error, "the entry is damaged");
    EntryFacts facts = facts_unknown(type_of_mode((uint32_t)numbers[MODE]));
    facts.value[COLUMN_MODE] = (int64_t)(numbers[MODE] & 07777);
    facts.value[COLUMN_USER] = (int64_t)numbers[UID];
    facts.value[COLUMN_GROUP] = (int64_t)numbers[GID];
    facts.value[COLUMN_ACCESSED] = (int64_t)numbers[ACCESSED];
    facts.value[COLUMN_MODIFIED] = (int64_t)numbers[MODIFIED];
    facts.value[COLUMN_CHANGED] = (int64_t)numbers[CHANGED];
    facts.value[COLUMN_SIZE] = (int64_t)numbers[SIZE];
    return list_paths_add(paths, path, &facts, error);
}

Status list_dwalk_read(ListPaths *paths, Error *error) {
    ListInput *input = paths->input;
    input->separator = '\0';
    Text rest;
    uint64_t header[HEADER_NUMBERS];
    TRY(read_record(input, 0, &rest, header, HEADER_NUMBERS, error));
    if (header[HEADER_VERSION] != VERSION)
        return error_set(error, STATUS_BAD_INPUT,
                         "%s is not in version 4 of dwalk's format; write it with dwalk --output, without --text or "
                         "--lite",
                         input->options->name);
    TRY(read_owners(input, header[USERS], header[USER_WIDTH], false, error));
    TRY(read_owners(input, header[GROUPS], header[GROUP_WIDTH], true, error));
    for (uint64_t i = 0; i < header[ENTRIES]; i++)
        TRY(read_entry(paths, header[PATH_WIDTH], error));
    TRY(list_input_take(input, 1, &rest, error));
    if (rest.size)
        return error_set(error, STATUS_BAD_INPUT, "%s goes on after the %" PRIu64 " entries that its header counts",
                         input->options->name, header[ENTRIES]);
    return STATUS_OK;
}
