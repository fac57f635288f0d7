#include "search/group_keys.h"

#include <inttypes.h>
#include <strings.h>

#include "base/format.h"
#include "base/owner.h"
#include "base/quote.h"
#include "index-format/entry.h"

enum { DAY = 86400 };

// The values below `limit` that no earlier class has. The last class has no limit. Past its sign, a label is the limit
// as a query writes it.
typedef struct {
    const char *label;
    int64_t limit;
} ValueClass;

static const ValueClass size_classes[] = {
    {"0", 1},           {"<4K", 4 << 10},     {"<64K", 64 << 10},        {"<1M", 1 << 20},
    {"<16M", 16 << 20}, {"<256M", 256 << 20}, {"<4G", INT64_C(4) << 30}, {"<64G", INT64_C(64) << 30},
    {">=64G"},
};

static const ValueClass age_classes[] = {
    {"<1d", DAY},         {"<7d", 7 * DAY},   {"<30d", 30 * DAY},     {"<90d", 90 * DAY},
    {"<180d", 180 * DAY}, {"<1y", 365 * DAY}, {"<3y", 3 * 365 * DAY}, {">=3y"},
};

typedef struct {
    const char *name;
    GroupAxisKind kind;
    Column column;
    const ValueClass *classes;
    uint32_t class_count;
} GroupFieldInfo;

static const GroupFieldInfo group_fields[GROUP_FIELD_COUNT] = {
    [GROUP_EXTENSION] = {"ext", AXIS_EXTENSION},
    [GROUP_TYPE] = {"type", AXIS_TYPE},
    [GROUP_USER] = {"user", AXIS_VALUE, COLUMN_USER},
    [GROUP_YEAR] = {"year", AXIS_CLASS, COLUMN_MODIFIED},
    [GROUP_FOLDER] = {"folder", AXIS_FOLDER},
    [GROUP_OWNING_GROUP] = {"group", AXIS_VALUE, COLUMN_GROUP},
    [GROUP_SIZE] = {"size", AXIS_CLASS, COLUMN_SIZE, size_classes, COUNT_OF(size_classes)},
    [GROUP_AGE] = {"age", AXIS_CLASS, COLUMN_MODIFIED, age_classes, COUNT_OF(age_classes)},
    [GROUP_IDLE] = {"idle", AXIS_CLASS, COLUMN_ACCESSED, age_classes, COUNT_OF(age_classes)},
};

static Status parse_depth(Text digits, uint32_t *depth, Error *error) {
    *depth = 0;
    size_t at = 0;
    for (; at < digits.size && ascii_is_digit((uint8_t)digits.data[at]); at++)
        *depth = (uint32_t)min_u64(*depth * UINT64_C(10) + (uint64_t)(digits.data[at] - '0'), MAX_DEPTH);
    if (!at || at < digits.size)
        return error_set(error, STATUS_BAD_INPUT, "%s is not a depth; folder:1 gives the folders directly in a root",
                         quoted_text(digits).text);
    return STATUS_OK;
}

static Status parse_key(Text word, GroupKey *key, Error *error) {
    const char *colon = memchr(word.data, ':', word.size);
    size_t size = colon ? (size_t)(colon - word.data) : word.size;
    for (GroupField field = 0; field < GROUP_FIELD_COUNT; field++) {
        const char *name = group_fields[field].name;
        if (strlen(name) != size || strncasecmp(name, word.data, size) != 0 || (colon && field != GROUP_FOLDER))
            continue;
        *key = (GroupKey){field, MAX_DEPTH};
        return colon ? parse_depth((Text){colon + 1, word.size - size - 1}, &key->depth, error) : STATUS_OK;
    }
    error_set(error, STATUS_BAD_INPUT, "%s is not a key; use", quoted_text(word).text);
    for (GroupField field = 0; field < GROUP_FIELD_COUNT; field++)
        error_set(error, STATUS_BAD_INPUT, "%s %s,", error->message, group_fields[field].name);
    return error_set(error, STATUS_BAD_INPUT, "%s or folder:N", error->message);
}

static bool has_key(const GroupQuery *query, GroupKey key) {
    for (uint32_t i = 0; i < query->key_count; i++)
        if (query->keys[i].field == key.field && query->keys[i].depth == key.depth)
            return true;
    return false;
}

Status group_keys_parse(const char *text, GroupQuery *query, Error *error) {
    do {
        Text word = {text, strcspn(text, ",")};
        GroupKey key = {0};
        TRY(parse_key(word, &key, error));
        text += word.size;
        if (has_key(query, key))
            continue;
        if (query->key_count == GROUP_MAX_KEYS)
            return error_set(error, STATUS_BAD_INPUT, "groups have at most %d keys", GROUP_MAX_KEYS);
        query->keys[query->key_count++] = key;
    } while (*text++);
    return STATUS_OK;
}

void group_keys_append_name(Buffer *out, GroupKey key) {
    buffer_append_string(out, group_fields[key.field].name);
    if (key.field == GROUP_FOLDER && key.depth < MAX_DEPTH)
        buffer_printf(out, ":%" PRIu32, key.depth);
}

GroupAxis group_keys_axis(GroupKey key) {
    return (GroupAxis){group_fields[key.field].kind, group_fields[key.field].column, key.depth};
}

static bool is_age(const GroupFieldInfo *info) {
    return info->classes == age_classes;
}

uint32_t group_keys_class_bounds(GroupField field, int64_t now, int64_t bounds[GROUP_MAX_CLASS_BOUNDS]) {
    const GroupFieldInfo *info = &group_fields[field];
    uint32_t count = info->classes ? info->class_count - 1 : 0;
    for (uint32_t i = 0; i < count; i++)
        bounds[i] = is_age(info) ? now - info->classes[count - 1 - i].limit + 1 : info->classes[i].limit;
    return count;
}

int64_t group_keys_class(GroupField field, int64_t reached) {
    const GroupFieldInfo *info = &group_fields[field];
    int64_t last = info->class_count - 1;
    reached = (int64_t)min_u64((uint64_t)reached, (uint64_t)last);
    return is_age(info) ? last - reached : reached;
}

void group_keys_append_label(Buffer *out, GroupField field, int64_t number) {
    const GroupFieldInfo *info = &group_fields[field];
    if (info->classes)
        buffer_append_string(out, info->classes[number].label);
    else if (info->kind == AXIS_TYPE)
        buffer_append_string(out, type_name((EntryType)number));
    else if (info->kind == AXIS_VALUE)
        buffer_append_string(out, owner_look_up(number, field == GROUP_OWNING_GROUP).text);
    else
        format_append_number(out, number);
}

// A value stands in quotes unless it is plainly harmless.
static void append_term(Buffer *out, const char *field, const char *value) {
    bool plain = true;
    for (const char *byte = value; *byte; byte++)
        plain &=
            ascii_is_digit((uint8_t)*byte) || (uint8_t)(ascii_fold((uint8_t)*byte) - 'a') < 26 || strchr("/._-", *byte);
    buffer_printf(out, plain ? "%s:" : "%s:\"", field);
    for (; *value; value++)
        buffer_append(out, *value == '"' ? "\"\"" : value, *value == '"' ? 2 : 1);
    if (!plain)
        buffer_append_byte(out, '"');
}

static bool append_class_terms(Buffer *out, const GroupFieldInfo *info, int64_t number) {
    if (number < 0 || number >= info->class_count)
        return false;
    const char *field = column_table[info->column].name;
    const char *below = number > 0 && info->classes[number].limit ? info->classes[number - 1].label : NULL;
    if (below && below[0] == '<')
        buffer_printf(out, "%s:>=%s ", field, below + 1);
    else if (below)
        buffer_printf(out, "%s:>%s ", field, below);
    buffer_printf(out, "%s:%s", field, info->classes[number].label);
    return true;
}

static bool append_unknown_terms(Buffer *out, const GroupFieldInfo *info) {
    const ColumnInfo *column = &column_table[info->column];
    if (column->kind == VALUES_TIME)
        buffer_printf(out, "!%s:<1d !%s:>=1d", column->name, column->name);
    else if (column->kind == VALUES_BYTES)
        buffer_printf(out, "!%s:>=0", column->name);
    return column->kind == VALUES_TIME || column->kind == VALUES_BYTES;
}

bool group_keys_append_terms(Buffer *out, GroupKey key, const GroupLabel *label) {
    const GroupFieldInfo *info = &group_fields[key.field];
    if (!label->text)
        return append_unknown_terms(out, info);
    if (info->classes)
        return append_class_terms(out, info, label->number);
    if (key.field == GROUP_YEAR)
        buffer_printf(out, "modified:%04" PRId64, label->number);
    else if (key.field == GROUP_FOLDER)
        append_term(out, label->number & GROUP_FOLDER_WHOLE ? "in" : "parent", label->text);
    else if (key.field == GROUP_EXTENSION && !label->text[0])
        buffer_append_string(out, "!re:\"(?s).\\.[^.]+$\"");
    else
        append_term(out, info->name, label->text);
    return true;
}
