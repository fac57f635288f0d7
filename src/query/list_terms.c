// inlist:, which reads a file of paths into a trie.
//
// A list usually exempts files from a purge, so a line that is misread costs data. Whatever is not clearly a list is
// refused, and a search warns of the paths that it does not find.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/encoding.h"
#include "base/file.h"
#include "base/huge_array.h"
#include "base/name_order.h"
#include "base/quote.h"
#include "query/path_trie.h"
#include "query/term.h"

enum {
    MOST_PATHS = 1000000,
    MOST_BYTES = 1 << 29,
    READ_SIZE = 1 << 16,
    CHECKED_FOLDERS = 1000, // for being links; on a file server, checking all would take longer than a crawl of them
    KEPT_LEVELS = 64,
    LONG_LIST = 1 << 18, // bytes; a shorter one is read in its own order
    BUCKETS = 1 << 14,
    BUCKET_NAMES = 4, // of a path, that decide its bucket
    MOST_WAITING = 32,
    PATHS_AHEAD = 8, // for which cache misses are started
};

static Status read_descriptor(int fd, const char *name, Buffer *bytes, Error *error) {
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) != 0 || fcntl(fd, F_SETFL, 0) != 0)
        return error_set(error, STATUS_BAD_INPUT, "cannot read the list %s: %s", quoted(name).text, strerror(errno));
    if (!S_ISREG(facts.st_mode) && !S_ISFIFO(facts.st_mode) && strcmp(name, "/dev/null") != 0)
        return error_set(error, STATUS_BAD_INPUT, "%s is not a file with a list of paths", quoted(name).text);
    buffer_reserve(bytes, min_u64((uint64_t)facts.st_size, MOST_BYTES) + READ_SIZE);
    for (ssize_t size = 1; size && bytes->size <= MOST_BYTES && buffer_reserve(bytes, READ_SIZE);) {
        size = read(fd, bytes->data + bytes->size, bytes->capacity - bytes->size - 1);
        if (size < 0 && errno != EINTR)
            return error_system(error, errno, "cannot read the list %s", quoted(name).text);
        bytes->size += size > 0 ? (size_t)size : 0;
    }
    if (bytes->size > MOST_BYTES)
        return error_set(error, STATUS_BAD_INPUT, "the list %s is larger than 512 MiB", quoted(name).text);
    // Its writer may have failed, or it may have been read before.
    if (!bytes->size && S_ISFIFO(facts.st_mode))
        return error_set(error, STATUS_BAD_INPUT, "the pipe %s gave nothing; an empty list must be a file",
                         quoted(name).text);
    return buffer_status(bytes, error);
}

// Names need not be UTF-8, so only a byte order mark has the bytes decoded.
static Status decode(const char *name, Buffer *bytes, Text *list, Error *error) {
    size_t mark = 0;
    const char *encoding = encoding_detect(buffer_text(bytes), &mark);
    *list = (Text){buffer_text(bytes).data + mark, bytes->size - mark};
    if (!mark || strcmp(encoding, "UTF-8") == 0)
        return STATUS_OK;
    Buffer decoded = {0};
    Status status = encoding_decode(encoding, list, &decoded, error);
    bool valid = list->size == 0;
    buffer_free(bytes);
    *bytes = decoded;
    *list = buffer_text(bytes);
    if (status == STATUS_OK && !valid)
        return error_set(error, STATUS_BAD_INPUT, "the list %s is not valid %s", quoted(name).text, encoding);
    return status;
}

// A folder of the last path that was split.
typedef struct {
    size_t end; // of the slash after it
    uint32_t hash;
} PathLevel;

// A name that waits to be added, while the cache fetches its slot.
typedef struct {
    Text path; // up to its end
    TrieName name;
    uint8_t level; // of its folder
    bool is_last;
} WaitingName;

typedef struct {
    TrieBuilder trie;
    unsigned checks_left;
    Buffer resolved;
    Buffer here; // the working folder, once a relative path needs it
    Buffer joined;
    Text last;    // the next path mostly starts as this one
    size_t level; // the deepest of those kept
    PathLevel levels[KEPT_LEVELS];
    uint32_t nodes[KEPT_LEVELS + 1]; // by level; all deeper ones share the last
    size_t waiting_count;
    WaitingName waiting[MOST_WAITING];
} ListReader;

static uint32_t step_down(TrieBuilder *trie, uint32_t node, TrieName name) {
    if (text_equal(name.text, text_of("..")))
        return trie->failed ? 0 : trie->nodes[node].parent;
    return !name.text.size || text_equal(name.text, text_of(".")) ? node : path_trie_add(trie, node, name);
}

// Where a link among a path's folders leads, as for in:. `node` is the folder's own. A node that is a link stays
// childless, so it is looked at again whenever a path passes through it.
static Status follow_link(ListReader *reader, Text folder, uint32_t *node, Error *error) {
    char path[PATH_MAX];
    struct stat facts;
    if (reader->trie.failed || reader->trie.nodes[*node].first_child || !reader->checks_left || folder.size >= PATH_MAX)
        return STATUS_OK;
    *(char *)mempcpy(path, folder.data, folder.size) = '\0';
    if (fstatat(AT_FDCWD, path, &facts, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) != 0 || !S_ISLNK(facts.st_mode)) {
        reader->checks_left--;
        return STATUS_OK;
    }
    reader->resolved.size = 0;
    TRY(file_append_resolved(&reader->resolved, path, error));
    *node = 0;
    for (const char *rest = buffer_string(&reader->resolved); *rest;) {
        Text name = {rest + 1, strcspn(rest + 1, "/")};
        *node = step_down(&reader->trie, *node, path_trie_name_of(name));
        rest = name.data + name.size;
    }
    return STATUS_OK;
}

static Status add_waiting(ListReader *reader, Error *error) {
    for (const WaitingName *one = reader->waiting; one < reader->waiting + reader->waiting_count; one++) {
        uint32_t node = step_down(&reader->trie, reader->nodes[one->level], one->name);
        if (!one->is_last) {
            TRY(follow_link(reader, one->path, &node, error));
            reader->nodes[min_u64(one->level + 1U, KEPT_LEVELS)] = node;
        } else if (!reader->trie.failed) {
            reader->trie.nodes[node].is_listed = true;
        }
    }
    reader->waiting_count = 0;
    return STATUS_OK;
}

// `path` is absolute, and stays until its names have been added and the next one has been split.
static Status add_absolute(ListReader *reader, Text path, Error *error) {
    while (path.size > 1 && path.data[path.size - 1] == '/')
        path.size--;
    for (size_t same = text_shared_start(path, reader->last);
         reader->level && reader->levels[reader->level].end > same;)
        reader->level--;
    reader->last = path;
    PathLevel folder = reader->levels[reader->level];
    for (size_t level = reader->level;; level = min_u64(level + 1, KEPT_LEVELS)) {
        const char *slash = memchr(path.data + folder.end, '/', path.size - folder.end);
        Text start = {path.data, slash ? (size_t)(slash - path.data) : path.size};
        if (start.size - folder.end > MAX_NAME_SIZE)
            return error_set(error, STATUS_BAD_INPUT, "a name in the list is longer than %d bytes", MAX_NAME_SIZE);
        if (reader->waiting_count == MOST_WAITING)
            TRY(add_waiting(reader, error));
        TrieName name = path_trie_name_of((Text){path.data + folder.end, start.size - folder.end});
        reader->waiting[reader->waiting_count++] = (WaitingName){start, name, (uint8_t)level, !slash};
        folder = (PathLevel){start.size + 1, path_trie_expect(&reader->trie, folder.hash, name)};
        if (!slash)
            return STATUS_OK;
        if (level + 1 < KEPT_LEVELS)
            reader->levels[++reader->level] = folder;
    }
}

static Status add_path(ListReader *reader, Text path, Error *error) {
    if (path.data[0] == '/')
        return add_absolute(reader, path, error);
    Buffer *joined = &reader->joined;
    bool is_home = path.data[0] == '~' && (path.size == 1 || path.data[1] == '/');
    joined->size = 0;
    if (!reader->here.size && !is_home)
        TRY(file_append_resolved(&reader->here, ".", error));
    if (is_home)
        TRY(file_append_home(joined, error));
    else
        buffer_append_text(joined, buffer_text(&reader->here));
    buffer_append_byte(joined, '/');
    buffer_append(joined, path.data + is_home, path.size - is_home);
    TRY(buffer_status(joined, error));
    TRY(add_absolute(reader, buffer_text(joined), error));
    reader->last = (Text){0};
    return add_waiting(reader, error);
}

// The next path, which may be empty.
static Text take_path(Text list, char separator, size_t *at) {
    const char *end = memchr(list.data + *at, separator, list.size - *at);
    Text path = {list.data + *at, end ? (size_t)(end - list.data) - *at : list.size - *at};
    *at += path.size + 1;
    path.size -= separator == '\n' && path.size && path.data[path.size - 1] == '\r';
    return path;
}

typedef struct {
    const char *data;
    uint32_t size;
    uint32_t bucket;
} ListedPath;

static Text text_of_path(ListedPath path) {
    return (Text){path.data, path.size};
}

// Paths whose first few names are the same get the same number.
static uint16_t bucket_of(Text path) {
    const char *end = path.data;
    for (int names = 0; end && names < BUCKET_NAMES; names++)
        end = memchr(end + 1, '/', (size_t)(path.data + path.size - end) - 1);
    return XXH3_64bits(path.data, end ? (size_t)(end - path.data) : path.size) % BUCKETS;
}

// The list's paths, to free(). Those that start alike come together, so that their nodes are in the cache.
static Status group_paths(Text list, ListedPath **grouped, size_t *count, Error *error) {
    char separator = memchr(list.data, '\0', list.size) ? '\0' : '\n';
    uint32_t starts[BUCKETS + 1] = {0};
    Buffer found = {0};
    buffer_reserve(&found, list.size / 2);
    for (size_t at = 0; at < list.size;) {
        Text path = take_path(list, separator, &at);
        if (!path.size || ++*count > MOST_PATHS)
            continue;
        ListedPath listed = {path.data, (uint32_t)path.size, list.size < LONG_LIST ? 0 : bucket_of(path)};
        buffer_append(&found, &listed, sizeof listed);
        starts[listed.bucket + 1]++;
    }
    for (size_t i = 0; i < BUCKETS; i++)
        starts[i + 1] += starts[i];
    *grouped = found.failed || *count > MOST_PATHS ? NULL : huge_array(*count, sizeof **grouped);
    const ListedPath *paths = (const ListedPath *)(const void *)found.data;
    for (size_t i = 0; *grouped && paths && i < *count; i++)
        (*grouped)[starts[paths[i].bucket]++] = paths[i];
    buffer_free(&found);
    if (*count > MOST_PATHS)
        return error_set(error, STATUS_BAD_INPUT,
                         "the list has %zu paths, and a million is the most; list their folders", *count);
    return *grouped ? STATUS_OK : error_no_memory(error);
}

static Status make_trie(Text list, Draft *draft, Text *trie, Error *error) {
    ListedPath *paths = NULL;
    size_t count = 0;
    TRY(group_paths(list, &paths, &count, error));
    ListReader reader = {.checks_left = CHECKED_FOLDERS, .levels = {{.end = 1}}};
    path_trie_start(&reader.trie, count * 2);
    Status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        if (i + PATHS_AHEAD < count) {
            __builtin_prefetch(paths[i + PATHS_AHEAD].data);
            __builtin_prefetch(paths[i + PATHS_AHEAD].data + paths[i + PATHS_AHEAD].size);
        }
        status = add_path(&reader, text_of_path(paths[i]), error);
    }
    if (status == STATUS_OK)
        status = add_waiting(&reader, error);
    free(paths);
    Error ignored;
    Status finished = path_trie_finish(&reader.trie, (uint32_t)draft->leaf_count, &draft->arena, trie,
                                       status == STATUS_OK ? error : &ignored);
    buffer_free(&reader.resolved);
    buffer_free(&reader.joined);
    buffer_free(&reader.here);
    return status == STATUS_OK ? finished : status;
}

static Status read_list(const Term *term, Buffer *name, Buffer *bytes, Text *trie) {
    // Resolving would turn /dev/stdin into a pipe's name, which cannot be opened.
    if (term->value.data[0] == '~')
        TRY(file_append_resolved(name, term->value.data, term->error));
    else
        buffer_append_text(name, term->value);
    TRY(buffer_status(name, term->error));
    int fd = open(buffer_string(name), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    Status status = read_descriptor(fd, name->data, bytes, term->error);
    file_close(&fd);
    TRY(status);
    Text list;
    TRY(decode(name->data, bytes, &list, term->error));
    return make_trie(list, term->draft, trie, term->error);
}

Status term_read_listed(const Term *term, DraftNode *node) {
    Buffer name = {0};
    Buffer bytes = {0};
    Text trie = {0};
    Status status = term_place(term, term->value, read_list(term, &name, &bytes, &trie));
    buffer_free(&bytes);
    if (status == STATUS_OK)
        *node = draft_leaf(term->draft, &(DraftLeaf){LEAF_LISTED, .text = buffer_text(&name), .automaton = trie,
                                                     .lends_automaton = true});
    buffer_free(&name);
    return status;
}
