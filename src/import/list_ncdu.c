// ncdu's export: [1, minor, metadata, folder]. A folder is an array of its own object and then its children; a file is
// an object. An export can be larger than the memory, so it is read as a stream of events, and only the present path is
// kept. Names are raw bytes.
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <yajl/yajl_parse.h>

#include "base/quote.h"
#include "import/list_formats.h"

enum { CHUNK_SIZE = 64 * 1024, FIRST_MINOR_WITH_LINKS = 2 };

typedef struct {
    const char *key;
    Column column;
} NcduNumber;

static const NcduNumber numbers[] = {
    {"asize", COLUMN_SIZE}, {"dsize", COLUMN_ALLOCATED}, {"ino", COLUMN_INODE}, {"nlink", COLUMN_LINKS},
    {"uid", COLUMN_USER},   {"gid", COLUMN_GROUP},       {"mode", COLUMN_MODE}, {"mtime", COLUMN_MODIFIED},
};

// What an object has said so far.
typedef struct {
    EntryFacts facts;
    bool is_folder;
    bool named;
    bool linked;
    bool irregular;
    bool unreadable;
    bool excluded;
    bool is_mount;
} NcduItem;

typedef struct {
    ListPaths *paths;
    Error *error;
    Status status;
    size_t arrays;  // that are open around the entries: 1 at the top, 2 in the first folder
    size_t nesting; // 1 inside an object, more inside a value of one
    size_t top_numbers;
    int64_t minor;
    bool awaits_folder; // the next object describes the array that holds it
    char key[16];
    NcduItem item;
    Buffer path;  // of the present folder, and then the item's name
    size_t *ends; // of `path`, for each open folder
    size_t ends_capacity;
} NcduReader;

// The parser's callbacks return 0 to stop it.
static int go_on(NcduReader *reader, Status status) {
    reader->status = status;
    return status == STATUS_OK;
}

static int refuse(NcduReader *reader, const char *cause) {
    return go_on(reader, list_error(reader->paths->input, reader->error, "%s", cause));
}

static bool is_key(const NcduReader *reader, const char *key) {
    return reader->nesting == 1 && reader->arrays > 1 && strcmp(reader->key, key) == 0;
}

static int on_key(void *context, const unsigned char *key, size_t size) {
    NcduReader *reader = context;
    size = size < sizeof reader->key ? size : 0;
    memcpy(reader->key, key, size);
    reader->key[size] = '\0';
    return 1;
}

static int on_null(void *context) {
    NcduReader *reader = context;
    return reader->nesting || refuse(reader, "a value stands where ncdu has a file or a folder");
}

static int on_boolean(void *context, int value) {
    NcduReader *reader = context;
    reader->item.linked |= value && is_key(reader, "hlnkc");
    reader->item.irregular |= value && is_key(reader, "notreg");
    reader->item.unreadable |= value && is_key(reader, "read_error");
    return on_null(reader);
}

static int on_number(void *context, const char *text, size_t size) {
    NcduReader *reader = context;
    char digits[24] = {0};
    char *end = NULL;
    errno = 0;
    // An inode may take all 64 bits, and a time before 1970 is written as one that does.
    int64_t value = (int64_t)strtoull(memcpy(digits, text, min_u64(size, sizeof digits - 1)), &end, 10);
    bool whole = !errno && (size_t)(end - digits) == size;
    if (reader->arrays == 1 && !reader->nesting) {
        if (reader->top_numbers++ == 0 && value != 1)
            return refuse(reader, "only version 1 of ncdu's export can be read");
        reader->minor = value;
        return 1;
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        Column column = numbers[i].column;
        if (!is_key(reader, numbers[i].key))
            continue;
        if (!whole || (value < 0 && column != COLUMN_INODE && column != COLUMN_MODIFIED))
            return go_on(reader, list_error(reader->paths->input, reader->error, "%s %s is not a whole number",
                                            numbers[i].key, quoted_text((Text){text, size}).text));
        reader->item.facts.value[column] = value;
    }
    return on_null(reader);
}

static int on_string(void *context, const unsigned char *bytes, size_t size) {
    NcduReader *reader = context;
    Text text = {(const char *)bytes, size};
    if (is_key(reader, "excluded")) {
        reader->item.excluded = true;
        reader->item.is_mount = !text_equal(text, text_of("pattern"));
    }
    if (!is_key(reader, "name"))
        return on_null(reader);
    bool is_top = reader->path.size == 0;
    bool is_dots = text_equal(text, text_of(".")) || text_equal(text, text_of(".."));
    if (size == 0 || reader->item.named || (!is_top && (is_dots || memchr(bytes, '/', size))))
        return go_on(reader,
                     list_error(reader->paths->input, reader->error, "%s is not a name", quoted_text(text).text));
    if (!is_top)
        buffer_append_byte(&reader->path, '/');
    buffer_append_text(&reader->path, text);
    reader->item.named = true;
    return go_on(reader, buffer_status(&reader->path, reader->error));
}

static EntryType type_of_item(NcduReader *reader) {
    const NcduItem *item = &reader->item;
    int64_t mode = item->facts.value[COLUMN_MODE];
    if (item->is_folder || item->is_mount)
        return TYPE_DIR;
    if (mode != VALUE_UNKNOWN && mode & S_IFMT)
        return type_of_mode((uint32_t)mode);
    if (!item->irregular)
        return TYPE_FILE;
    list_warn(reader->paths->input, GUESS_TYPE,
              "what is neither a file nor a folder is taken as a symbolic link; `ncdu -e` exports the types");
    return TYPE_LINK;
}

// ncdu leaves out a size of 0, and the link count of a file that has one link.
static EntryFacts facts_of_item(NcduReader *reader) {
    const NcduItem *item = &reader->item;
    EntryFacts facts = item->facts;
    int64_t *value = facts.value;
    EntryType type = type_of_item(reader);
    value[COLUMN_FLAGS] = type;
    if (value[COLUMN_MODE] != VALUE_UNKNOWN)
        value[COLUMN_MODE] &= 07777;
    if (type == TYPE_DIR)
        value[COLUMN_FLAGS] |= item->excluded ? ENTRY_SKIPPED : 0;
    if (type == TYPE_DIR && item->unreadable)
        value[COLUMN_FLAGS] |= ENTRY_UNREADABLE;
    if (item->excluded || (item->unreadable && type != TYPE_DIR))
        return facts;
    for (Column column = COLUMN_SIZE; column <= COLUMN_ALLOCATED; column++)
        value[column] = value[column] == VALUE_UNKNOWN ? 0 : value[column];
    if (type == TYPE_DIR || value[COLUMN_LINKS] != VALUE_UNKNOWN)
        return facts;
    if (item->linked)
        list_warn(reader->paths->input, GUESS_LINKS,
                  "the export has no link counts, so a hard link counts as one of 2");
    if (item->linked || reader->minor >= FIRST_MINOR_WITH_LINKS)
        value[COLUMN_LINKS] = 1 + item->linked;
    return facts;
}

static int on_object(void *context) {
    NcduReader *reader = context;
    if (reader->nesting++)
        return 1;
    reader->item = (NcduItem){facts_unknown(TYPE_FILE), reader->awaits_folder};
    reader->awaits_folder = false;
    return reader->arrays || refuse(reader, "this is not an export of ncdu, which starts with [1,");
}

static int on_object_end(void *context) {
    NcduReader *reader = context;
    if (--reader->nesting || reader->arrays == 1)
        return 1;
    if (!reader->item.named)
        return refuse(reader, "an entry has no name");
    EntryFacts facts = facts_of_item(reader);
    Status status = list_paths_add(reader->paths, buffer_text(&reader->path), &facts, reader->error);
    if (reader->item.is_folder)
        reader->ends[reader->arrays] = reader->path.size;
    reader->path.size = reader->ends[reader->arrays];
    return go_on(reader, status);
}

static int on_array(void *context) {
    NcduReader *reader = context;
    if (reader->nesting) {
        reader->nesting++;
        return 1;
    }
    if (reader->awaits_folder || (reader->arrays == 1 && reader->top_numbers < 2))
        return refuse(reader, "an array stands where ncdu has a version or a folder's own object");
    if (!ARRAY_RESERVE(reader->ends, reader->ends_capacity, reader->arrays + 2))
        return go_on(reader, error_no_memory(reader->error));
    reader->ends[++reader->arrays] = reader->path.size;
    reader->awaits_folder = reader->arrays > 1;
    return 1;
}

static int on_array_end(void *context) {
    NcduReader *reader = context;
    if (reader->nesting) {
        reader->nesting--;
        return 1;
    }
    if (--reader->arrays)
        reader->path.size = reader->ends[reader->arrays];
    return !reader->awaits_folder || refuse(reader, "a folder has no object of its own");
}

static Status explain(NcduReader *reader, yajl_handle parser, yajl_status result) {
    if (result != yajl_status_error)
        return reader->status;
    unsigned char *cause = yajl_get_error(parser, 0, NULL, 0);
    const char *text = cause ? (const char *)cause : "";
    list_error(reader->paths->input, reader->error, "the JSON is damaged or cut short (%.*s)", (int)strcspn(text, "\n"),
               text);
    yajl_free_error(parser, cause);
    return STATUS_BAD_INPUT;
}

// The parser gets a line at a time, so that a message can name it.
static Status parse(NcduReader *reader, yajl_handle parser) {
    ListInput *input = reader->paths->input;
    input->line = 1;
    for (;;) {
        Text chunk;
        TRY(list_input_take(input, CHUNK_SIZE, &chunk, reader->error));
        if (chunk.size == 0)
            return explain(reader, parser, yajl_complete_parse(parser));
        for (size_t at = 0, size = 0; at < chunk.size; at += size) {
            const char *newline = memchr(chunk.data + at, '\n', chunk.size - at);
            size = newline ? (size_t)(newline - chunk.data) + 1 - at : chunk.size - at;
            TRY(explain(reader, parser, yajl_parse(parser, (const unsigned char *)chunk.data + at, size)));
            input->line += newline != NULL;
        }
    }
}

Status list_ncdu_read(ListPaths *paths, Error *error) {
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_array_end,
    };
    NcduReader reader = {paths, error};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &reader);
    if (!parser)
        return error_no_memory(error);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    Status status = parse(&reader, parser);
    yajl_free(parser);
    buffer_free(&reader.path);
    free(reader.ends);
    return status;
}
