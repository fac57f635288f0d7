// An Amazon S3 inventory: manifest.json names the columns and the data files, which are gzipped CSV with no header.
//
// s3://bucket/key is stored like a Windows path, which has no prefix either: the top entry is `s3:`, and its child has
// the empty name. A key is any text, so its empty and dotted components stay as they are.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <md5.h>
#include <strings.h>
#include <unistd.h>
#include <yajl/yajl_tree.h>

#include "base/file.h"
#include "base/quote.h"
#include "import/list_facts.h"
#include "import/list_formats.h"

enum { MAX_MANIFEST_SIZE = 64 << 20 };

typedef enum { S3_BUCKET, S3_KEY, S3_IS_LATEST, S3_IS_DELETE_MARKER, S3_SIZE, S3_MODIFIED, S3_COLUMN_COUNT } S3Column;

static const char *const column_names[S3_COLUMN_COUNT] = {"Bucket",         "Key",  "IsLatest",
                                                          "IsDeleteMarker", "Size", "LastModifiedDate"};

typedef struct {
    ListInput *manifest;
    PathTree *tree;
    int columns[S3_COLUMN_COUNT];
    ListHeader header;
    ListRow row;
    Buffer path;
    Buffer file;
    uint64_t left_out;
} Inventory;

static const char *string_member(yajl_val object, const char *name) {
    yajl_val value = yajl_tree_get(object, (const char *[]){name, NULL}, yajl_t_string);
    return value ? value->u.string : NULL;
}

static Status read_schema(Inventory *inventory, const char *schema, Error *error) {
    ListHeader *header = &inventory->header;
    list_header_clear(header);
    for (S3Column column = 0; column < S3_COLUMN_COUNT; column++)
        inventory->columns[column] = NO_COLUMN;
    Buffer ignored = {0};
    for (const char *at = schema; *at; header->width++) {
        Text name = encoding_trimmed((Text){at, strcspn(at, ",")});
        at += strcspn(at, ",");
        at += *at == ',';
        S3Column column = 0;
        while (column < S3_COLUMN_COUNT && !text_equal(name, text_of(column_names[column])))
            column++;
        if (column < S3_COLUMN_COUNT)
            inventory->columns[column] = (int)header->width;
        else
            buffer_printf(&ignored, "%s%s", ignored.size ? ", " : "", quoted_text(name).text);
    }
    if (ignored.size)
        list_warn(inventory->manifest, GUESS_COLUMN, "these columns are ignored: %s", buffer_string(&ignored));
    buffer_free(&ignored);
    header->columns[list_header_field(text_of("size"))] = inventory->columns[S3_SIZE];
    header->columns[list_header_field(text_of("modified"))] = inventory->columns[S3_MODIFIED];
    if (inventory->columns[S3_BUCKET] == NO_COLUMN || inventory->columns[S3_KEY] == NO_COLUMN)
        return list_error(inventory->manifest, error, "fileSchema lacks Bucket or Key");
    return STATUS_OK;
}

static Text cell_of(const Inventory *inventory, S3Column column) {
    int at = inventory->columns[column];
    return at == NO_COLUMN ? text_of("") : inventory->row.cells[at];
}

static Status add_row(Inventory *inventory, ListInput *input, Error *error) {
    if (inventory->row.count != inventory->header.width)
        return list_error(input, error, "the row has %zu cells, and the manifest names %zu", inventory->row.count,
                          inventory->header.width);
    if (text_equal(cell_of(inventory, S3_IS_LATEST), text_of("false")) ||
        text_equal(cell_of(inventory, S3_IS_DELETE_MARKER), text_of("true"))) {
        inventory->left_out++;
        return STATUS_OK;
    }
    Buffer *path = &inventory->path;
    Text key = cell_of(inventory, S3_KEY);
    Text bucket = cell_of(inventory, S3_BUCKET);
    path->size = 0;
    buffer_append_string(path, "s3://");
    buffer_append_text(path, bucket);
    buffer_append_byte(path, '/');
    bool valid = list_append_percent_decoded(path, key, true);
    TRY(buffer_status(path, error));
    if (!valid || key.size == 0 || bucket.size == 0 || memchr(path->data, '\0', path->size))
        return list_error(input, error, "%s is not a URL-encoded key in a bucket", quoted_text(key).text);

    EntryFacts facts;
    FactReader reader = {&inventory->header, input, DATES_UNSETTLED};
    TRY(list_facts_read(&reader, inventory->row.cells, inventory->row.count, &facts, error));
    facts.value[COLUMN_FLAGS] =
        ENTRY_WINDOWS | ENTRY_SLASHES | (path->data[path->size - 1] == '/' ? TYPE_DIR : TYPE_FILE);
    Status status = path_tree_add(inventory->tree, buffer_text(path), &facts, NULL, error);
    return status == STATUS_BAD_INPUT ? list_error(input, error, "%s", error->message) : status;
}

static Status read_rows(Inventory *inventory, ListInput *input, Error *error) {
    for (;;) {
        TRY(list_row_read(&inventory->row, input, error));
        if (inventory->row.count == 0)
            return STATUS_OK;
        if (inventory->row.count > 1 || inventory->row.cells[0].size)
            TRY(add_row(inventory, input, error));
    }
}

// In the bucket, the data lie in ../data/ as seen from the manifest. People also copy them to its side.
static Status find_data_file(Inventory *inventory, const char *key, Error *error) {
    static const char *const places[] = {"../data/", "data/", ""};
    const char *name = strrchr(key, '/') ? strrchr(key, '/') + 1 : key;
    const char *base = inventory->manifest->options->base;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        inventory->file.size = 0;
        buffer_printf(&inventory->file, "%s/%s%s", base, places[i], name);
        TRY(buffer_status(&inventory->file, error));
        if (access(buffer_string(&inventory->file), F_OK) == 0)
            return STATUS_OK;
    }
    return error_set(
        error, STATUS_BAD_INPUT,
        "the inventory's file %s is not in %s, nor in data/ or ../data/ there; copy it, or name its folder "
        "with --base",
        quoted(name).text, quoted(base).text);
}

static Status read_data_file(Inventory *inventory, yajl_val file, Error *error) {
    const char *key = string_member(file, "key");
    const char *checksum = string_member(file, "MD5checksum");
    if (!key || !checksum)
        return list_error(inventory->manifest, error, "one of its files has no key or no MD5checksum");
    TRY(find_data_file(inventory, key, error));
    const char *path = buffer_string(&inventory->file);
    Quoted name = quoted(path);
    char digest[MD5_DIGEST_STRING_LENGTH];
    if (!MD5File(path, digest))
        return error_system(error, errno, "cannot read %s", name.text);
    if (strcasecmp(digest, checksum) != 0)
        return error_set(error, STATUS_BAD_INPUT, "%s does not have the manifest's checksum; copy it again", name.text);

    ListOptions options = {open(path, O_RDONLY | O_CLOEXEC), name.text, .encoding = "UTF-8"};
    if (options.fd < 0)
        return error_system(error, errno, "cannot open %s", name.text);
    ListInput input;
    Status status = list_input_open(&options, inventory->manifest->warnings, &input, error);
    if (status == STATUS_OK)
        status = read_rows(inventory, &input, error);
    list_input_close(&input);
    file_close(&options.fd);
    return status;
}

static Status read_inventory(Inventory *inventory, yajl_val manifest, Error *error) {
    const char *format = string_member(manifest, "fileFormat");
    const char *schema = string_member(manifest, "fileSchema");
    yajl_val files = yajl_tree_get(manifest, (const char *[]){"files", NULL}, yajl_t_array);
    if (!format || !schema || !files)
        return list_error(inventory->manifest, error,
                          "this is not an inventory's manifest.json, with fileFormat, fileSchema and files");
    if (strcmp(format, "CSV") != 0)
        return list_error(inventory->manifest, error, "the inventory is in %s; only CSV can be read",
                          quoted(format).text);
    TRY(read_schema(inventory, schema, error));
    path_tree_keep_components(inventory->tree);
    for (size_t i = 0; i < files->u.array.len; i++)
        TRY(read_data_file(inventory, files->u.array.values[i], error));
    if (inventory->left_out)
        list_warn(inventory->manifest, GUESS_VERSIONS, "earlier versions and delete markers are left out: %" PRIu64,
                  inventory->left_out);
    return STATUS_OK;
}

Status list_s3_read(ListPaths *paths, Error *error) {
    Text text;
    TRY(list_input_take(paths->input, MAX_MANIFEST_SIZE, &text, error));
    Inventory inventory = {paths->input, paths->tree, .row = {.delimiter = ','}};
    buffer_append_text(&inventory.path, text);
    yajl_val manifest = yajl_tree_parse(buffer_string(&inventory.path), NULL, 0);
    Status status = read_inventory(&inventory, manifest, error);
    yajl_tree_free(manifest);
    list_row_free(&inventory.row);
    buffer_free(&inventory.path);
    buffer_free(&inventory.file);
    return status;
}
