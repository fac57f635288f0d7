#include "store/root.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "archive/archive.h"

#define KEY_PATH "path"
#define KEY_NAME "name"
#define KEY_EXCLUDE "exclude"
#define KEY_MOUNT "mount"
#define KEY_ACL_SALT "acl-salt"
#define KEY_KEEP "keep"
#define KEY_JOBS "jobs"
#define KEY_MAX_RATE "max-rate"
#define KEY_GENERATION "generation"

// Each is stored as "1", or not at all.
static const struct {
    const char *key;
    size_t offset;
} flags[] = {
    {"archives", offsetof(RootRecord, options.archives)},
    {"text", offsetof(RootRecord, options.text)},
    {"one-file-system", offsetof(RootRecord, options.one_file_system)},
    {"exclude-caches", offsetof(RootRecord, options.exclude_caches)},
    {"shared", offsetof(RootRecord, options.shared)},
    {"mount-point", offsetof(RootRecord, drive.mount_point)},
    {ROOT_NOATIME_KEY, offsetof(RootRecord, no_access_times)},
    {"discovered", offsetof(RootRecord, discovered)},
};

// Steps through metadata that ends in a NUL. False at the end.
static bool next_pair(const char **at, const char *end, const char **key, const char **value) {
    if (*at >= end || *at + strlen(*at) + 1 >= end)
        return false;
    *key = *at;
    *value = *key + strlen(*key) + 1;
    *at = *value + strlen(*value) + 1;
    return true;
}

static void read_pair(RootRecord *record, const char **excludes, const char *key, const char *value) {
    if (strcmp(key, KEY_PATH) == 0)
        record->path = value;
    else if (strcmp(key, KEY_NAME) == 0)
        record->name = value;
    else if (strcmp(key, KEY_MOUNT) == 0)
        record->mount = value;
    else if (strcmp(key, KEY_EXCLUDE) == 0)
        excludes[record->options.exclude_count++] = value;
    else if (strcmp(key, ARCHIVE_CHARSET_KEY) == 0)
        record->options.archive_charset = value;
    else if (strcmp(key, KEY_KEEP) == 0)
        record->options.keep = (uint32_t)min_u64(strtoull(value, NULL, 10), KEEP_MAX);
    else if (strcmp(key, KEY_JOBS) == 0)
        record->options.jobs = (uint32_t)min_u64(strtoull(value, NULL, 10), WALK_MAX_JOBS);
    else if (strcmp(key, KEY_MAX_RATE) == 0)
        record->options.max_rate = (uint32_t)min_u64(strtoull(value, NULL, 10), UINT32_MAX);
    else if (strcmp(key, KEY_ACL_SALT) == 0)
        record->acl_salt = strtoull(value, NULL, 10);
    else if (strcmp(key, KEY_GENERATION) == 0)
        record->generation = strtoull(value, NULL, 10);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (strcmp(key, flags[i].key) == 0)
            *(bool *)((char *)record + flags[i].offset) = true;
    }
    for (DriveMark mark = 0; mark < MARK_COUNT; mark++) {
        if (strcmp(key, drive_mark_key(mark)) == 0)
            memcpy(record->drive.marks[mark], value, strnlen(value, DRIVE_MARK_SIZE - 1));
    }
}

Status root_parse(Text metadata, RootRecord *record, Error *error) {
    root_free(record);
    const char *copy = arena_copy(&record->strings, metadata);
    if (!copy)
        return error_no_memory(error);
    const char *key = NULL;
    const char *value = NULL;
    size_t pairs = 0;
    for (const char *at = copy; next_pair(&at, copy + metadata.size, &key, &value);)
        pairs++;
    const char **excludes = (const char **)arena_allocate(&record->strings, (pairs + 1) * sizeof *excludes);
    if (!excludes)
        return error_no_memory(error);
    record->options = (RootOptions){.excludes = excludes};
    for (const char *at = copy; next_pair(&at, copy + metadata.size, &key, &value);)
        read_pair(record, excludes, key, value);
    record->drive.mount_length = record->mount ? strlen(record->mount) : 0;
    return STATUS_OK;
}

Status root_read(const Snapshot *snapshot, RootRecord *record, Error *error) {
    TRY(root_parse(snapshot_all_metadata(snapshot), record, error));
    const char *title = arena_copy(&record->strings, text_of(root_title(snapshot)));
    record->path = snapshot->root ? title : NULL;
    record->name = snapshot->root ? NULL : title;
    return title ? snapshot_status(snapshot, error) : error_no_memory(error);
}

static void append_number(Buffer *metadata, const char *key, uint64_t number) {
    char value[24];
    snprintf(value, sizeof value, "%" PRIu64, number);
    writer_add_metadata(metadata, key, value);
}

void root_append_metadata(Buffer *metadata, const RootRecord *record) {
    writer_add_metadata(metadata, record->path ? KEY_PATH : KEY_NAME, record->path ? record->path : record->name);
    append_number(metadata, KEY_GENERATION, record->generation);
    append_number(metadata, KEY_KEEP, record->options.keep);
    if (record->options.jobs)
        append_number(metadata, KEY_JOBS, record->options.jobs);
    if (record->options.max_rate)
        append_number(metadata, KEY_MAX_RATE, record->options.max_rate);
    for (DriveMark mark = 0; mark < MARK_COUNT; mark++) {
        if (record->drive.marks[mark][0])
            writer_add_metadata(metadata, drive_mark_key(mark), record->drive.marks[mark]);
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (*(const bool *)((const char *)record + flags[i].offset))
            writer_add_metadata(metadata, flags[i].key, "1");
    }
    if (record->acl_salt)
        append_number(metadata, KEY_ACL_SALT, record->acl_salt);
    if (record->mount)
        writer_add_metadata(metadata, KEY_MOUNT, record->mount);
    if (record->options.archive_charset)
        writer_add_metadata(metadata, ARCHIVE_CHARSET_KEY, record->options.archive_charset);
    for (size_t i = 0; i < record->options.exclude_count; i++)
        writer_add_metadata(metadata, KEY_EXCLUDE, record->options.excludes[i]);
}

void root_free(RootRecord *record) {
    arena_free(&record->strings);
    *record = (RootRecord){0};
}

const char *root_title(const Snapshot *snapshot) {
    const char *title = snapshot->root ? snapshot->root : snapshot_metadata(snapshot, KEY_NAME, 0);
    return title ? title : "";
}

void root_make_id(const RootRecord *record, char id[ROOT_ID_SIZE]) {
    const char *title = record->path ? record->path : record->name;
    const char *drive = record->path ? drive_name(&record->drive) : "an import";
    uint64_t hash = XXH3_64bits_withSeed(title, strlen(title), XXH3_64bits(drive, strlen(drive)));
    snprintf(id, ROOT_ID_SIZE, "%016" PRIx64, hash);
}
