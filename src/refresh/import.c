#include "refresh/import.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "store/history.h"
#include "store/publish.h"
#include "store/record_backup.h"
#include "store/root.h"

struct Import {
    ListOptions list;
    Quoted list_name;
    Buffer base;
    Buffer metadata;
    ListOwners owners;
    int64_t keep;
    Builder *builder;
    Pool *pool;
    Publication *publication;
};

// A pipe has no folder of its own, whether it is called - or /dev/fd/63.
static Status find_base(const ImportRequest *request, Import *import, Error *error) {
    const char *given = request->base;
    if (given && list_is_windows_path(text_of(given))) {
        buffer_append_string(&import->base, given);
        return buffer_status(&import->base, error);
    }
    if (given)
        return file_append_resolved(&import->base, given, error);
    const char *file = request->file;
    const char *slash = strrchr(file, '/');
    struct stat facts;
    if (!slash || strcmp(file, "/dev/stdin") == 0 || fstat(import->list.fd, &facts) != 0 || !S_ISREG(facts.st_mode))
        return file_append_resolved(&import->base, ".", error);
    char *folder = strndup(file, (size_t)(slash - file) + 1);
    Status status = folder ? file_append_resolved(&import->base, folder, error) : error_no_memory(error);
    free(folder);
    return status;
}

static Status open_list(const ImportRequest *request, Import *import, Error *error) {
    bool piped = strcmp(request->file, "-") == 0;
    import->list = request->list;
    import->list_name = piped ? (Quoted){"standard input"} : quoted(request->file);
    import->list.fd = piped ? STDIN_FILENO : open(request->file, O_RDONLY | O_CLOEXEC);
    if (import->list.fd < 0)
        return error_system(error, errno, "cannot open %s", import->list_name.text);
    TRY(find_base(request, import, error));
    import->list.owners = &import->owners;
    import->list.name = import->list_name.text;
    import->list.base = buffer_string(&import->base);
    return STATUS_OK;
}

Status import_read(const ImportRequest *request, Import **result, Buffer *warnings, Error *error) {
    Import *import = *result = calloc(1, sizeof *import);
    if (!import)
        return error_no_memory(error);
    import->keep = request->keep;
    TRY(open_list(request, import, error));
    TRY(builder_create(BUILDER_DERIVE, &import->builder, error));
    import->pool = pool_create(0);
    builder_limit(import->builder, request->limits, import->pool, NULL);
    BuilderInput *input = builder_input(import->builder);
    if (!input)
        return error_no_memory(error);
    PathTree *tree = NULL;
    TRY(path_tree_create(input, NO_ID, &tree, error));
    Status status = list_read(&import->list, tree, warnings, error);
    path_tree_destroy(tree);
    for (size_t i = 0; i < import->owners.count; i++) {
        const ListOwner *owner = import->owners.all[i];
        builder_record(import->builder, owner->is_group ? RECORD_GROUP_NAME : RECORD_USER_NAME, owner->id,
                       text_of(owner->name));
    }
    return status;
}

// The record of the import that is being replaced, or its backup, or an empty one.
static void read_earlier(const char *store, const char *id, RootRecord *record) {
    Error ignored;
    Snapshot *snapshot = NULL;
    if ((snapshot_open(files_root_path(store, id, FILE_SNAPSHOT).text, &snapshot, &ignored) != STATUS_OK ||
         root_read(snapshot, record, &ignored) != STATUS_OK) &&
        record_backup_read(store, id, record, &ignored) != STATUS_OK)
        root_free(record);
    snapshot_close(snapshot);
}

static Status append_record(Import *import, const char *store, const char *name, Error *error) {
    RootRecord record = {.name = name};
    RootRecord earlier = {0};
    char id[ROOT_ID_SIZE];
    root_make_id(&record, id);
    read_earlier(store, id, &earlier);
    record.options.keep = import->keep < 0 ? earlier.options.keep : (uint32_t)import->keep;
    record.generation = earlier.generation;
    root_free(&earlier);
    TRY(history_last_generation(store, id, &record.generation, error));
    record.generation++;
    root_append_metadata(&import->metadata, &record);
    return buffer_status(&import->metadata, error);
}

Status import_publish(Import *import, const char *store, const char *name, const Cancel *cancel, uint32_t *entries,
                      Error *error) {
    TRY(append_record(import, store, name, error));
    SnapshotLabel label = {.crawled = time(NULL), .metadata = buffer_text(&import->metadata)};
    TRY(publish_begin(store, &import->publication, error));
    SnapshotOutput output = publish_output(import->publication, import->pool, cancel);
    TRY(builder_finish(import->builder, &label, &output, entries, error));
    return publish_import(import->publication, error);
}

void import_free(Import *import) {
    if (!import)
        return;
    publish_end(import->publication);
    builder_destroy(import->builder);
    pool_destroy(import->pool);
    if (import->list.fd != STDIN_FILENO)
        file_close(&import->list.fd);
    list_owners_free(&import->owners);
    buffer_free(&import->base);
    buffer_free(&import->metadata);
    free(import);
}
