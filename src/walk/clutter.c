// A cursor is a stack with a level for each folder from "/" down, since a root may lie inside a work tree. A level's
// flags follow from the one above. It holds the rules of its own .gitignore and, at the top of a work tree, those of
// the repository. As in git, the deepest rules that match decide, and nothing beneath an ignored folder can be
// included again, until another work tree starts.
//
// Nothing is kept for a folder once the cursor has left it. So memory does not grow with the tree, and any thread or
// process can take up any folder.
#include "walk/clutter.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"
#include "base/quote.h"
#include "fs/opener.h"
#include "index-format/clutter_names.h"
#include "pattern/ignore_rules.h"
#include "walk/git_files.h"
#include "walk/walker_entry.h"

// The entries of a folder that bear on the others.
enum { SIGN_GIT = 1, SIGN_IGNORE_FILE = 2, SIGN_TAG = 4, SIGNS_ALL = 7 };

typedef struct {
    size_t path_size;   // with the closing slash
    uint32_t flags;     // the folder's own
    uint32_t passed_on; // to all its entries
    IgnoreRules *rules; // or NULL
    size_t ruling;      // 1 + the nearest level of the same work tree that has rules, this one included; 0 if none
    size_t outer;       // the same from the level above
    uint64_t hash;      // of those rules
    bool reads_paths;   // some of them
    bool in_work_tree;
    bool ignore_case;
    bool cut;
} ClutterLevel;

struct ClutterCursor {
    size_t root_size; // with the closing slash
    Buffer path;      // of the last level, likewise
    ClutterLevel *levels;
    size_t count;
    size_t capacity;
    GitSettings settings;
    bool has_settings;
    bool has_met_work_tree;
    Buffer patterns;
};

// A path without a closing slash, so that "/" is empty.
static Text trimmed(Text path) {
    return (Text){path.data, path.size == 1 ? 0 : path.size};
}

ClutterCursor *clutter_open(const char *root) {
    ClutterCursor *cursor = calloc(1, sizeof *cursor);
    if (cursor)
        cursor->root_size = trimmed(text_of(root)).size + 1;
    return cursor;
}

static const ClutterLevel *last_level(const ClutterCursor *cursor) {
    assert(cursor->count);
    return &cursor->levels[cursor->count - 1];
}

static void pop_level(ClutterCursor *cursor) {
    ignore_rules_free(cursor->levels[--cursor->count].rules);
    cursor->path.size = cursor->count ? last_level(cursor)->path_size : 0;
}

static void forget(ClutterCursor *cursor) {
    while (cursor->count)
        pop_level(cursor);
    cursor->has_settings = false;
}

void clutter_close(ClutterCursor *cursor) {
    if (!cursor)
        return;
    forget(cursor);
    buffer_free(&cursor->path);
    buffer_free(&cursor->patterns);
    buffer_free(&cursor->settings.excludes_file);
    free(cursor->levels);
    free(cursor);
}

static bool is_ignored(const ClutterCursor *cursor, Text name, bool is_folder) {
    for (size_t ruling = last_level(cursor)->ruling; ruling; ruling = cursor->levels[ruling - 1].outer) {
        const ClutterLevel *level = &cursor->levels[ruling - 1];
        Text folder = {cursor->path.data + level->path_size, cursor->path.size - level->path_size};
        IgnoreVerdict verdict = ignore_rules_judge(level->rules, folder, name, is_folder);
        if (verdict != IGNORE_UNDECIDED)
            return verdict == IGNORE_YES;
    }
    return false;
}

uint32_t clutter_of_entry(const ClutterCursor *cursor, Text name, bool is_folder) {
    if (is_ignored(cursor, name, is_folder))
        return ENTRY_IGNORED | ENTRY_CLUTTER;
    uint32_t flags = last_level(cursor)->passed_on;
    return flags & ENTRY_IGNORED || name_is_clutter(name, is_folder) ? flags | ENTRY_CLUTTER : flags;
}

static bool exists(int fd, const char *name) {
    struct stat facts;
    return fstatat(fd, name, &facts, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) == 0;
}

bool clutter_is_tagged(int fd) {
    return exists(fd, "pyvenv.cfg") || walker_has_cache_tag(fd);
}

static unsigned signs_in(Text listing) {
    static const struct {
        const char *name;
        unsigned sign;
    } signs[] = {
        {".git", SIGN_GIT}, {".gitignore", SIGN_IGNORE_FILE}, {"pyvenv.cfg", SIGN_TAG}, {"CACHEDIR.TAG", SIGN_TAG}};
    unsigned found = listing.data ? 0 : SIGNS_ALL;
    for (size_t at = 0; at < listing.size;) {
        const struct dirent64 *listed = (const struct dirent64 *)(listing.data + at);
        at += listed->d_reclen;
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            if (listed->d_name[0] == signs[i].name[0] && strcmp(listed->d_name, signs[i].name) == 0)
                found |= signs[i].sign;
    }
    return found;
}

static Status start_work_tree(ClutterCursor *cursor, ClutterLevel *level, int fd, Error *error) {
    *level = (ClutterLevel){level->path_size, level->flags, level->passed_on & ENTRY_CLUTTER, .in_work_tree = true};
    if (!cursor->has_settings)
        TRY(git_files_read_settings(&cursor->settings, error));
    cursor->has_settings = cursor->has_met_work_tree = true;
    return git_files_read_work_tree(fd, &cursor->settings, &cursor->patterns, &level->ignore_case, &level->cut, error);
}

// The repository's patterns yield to those of the top folder just as earlier lines do, so they form one set.
static Status read_rules(ClutterCursor *cursor, ClutterLevel *level, int fd, unsigned signs, Error *error) {
    Buffer *patterns = &cursor->patterns;
    patterns->size = 0;
    if (signs & SIGN_GIT && exists(fd, ".git"))
        TRY(start_work_tree(cursor, level, fd, error));
    if (signs & SIGN_IGNORE_FILE && level->in_work_tree && !(level->passed_on & ENTRY_IGNORED))
        TRY(git_files_read(fd, ".gitignore", false, patterns, &level->cut, error));
    if (!patterns->size)
        return STATUS_OK;
    if (!(level->rules = ignore_rules_parse(buffer_text(patterns), level->ignore_case)))
        return error_no_memory(error);
    level->ruling = cursor->count + 1;
    level->reads_paths |= ignore_rules_read_paths(level->rules);
    level->hash = XXH3_64bits_withSeed(patterns->data, patterns->size, level->hash + level->ignore_case);
    if (ignore_rules_read_paths(level->rules))
        level->hash += level->path_size;
    return STATUS_OK;
}

// The level for the folder `name` of the cursor's, before anything in it is read.
static ClutterLevel level_beneath(const ClutterCursor *cursor, Text name) {
    if (!cursor->count)
        return (ClutterLevel){.path_size = 1};
    const ClutterLevel *above = last_level(cursor);
    ClutterLevel level = {above->path_size + name.size + 1, clutter_of_entry(cursor, name, true),
                          .in_work_tree = above->in_work_tree, .ignore_case = above->ignore_case};
    if (level.path_size <= cursor->root_size)
        level.flags &= ~(uint32_t)ENTRY_CLUTTER;
    if (!(level.flags & ENTRY_IGNORED)) {
        level.ruling = level.outer = above->ruling;
        level.hash = above->hash;
        level.reads_paths = above->reads_paths;
    }
    return level;
}

// Enters the folder `name` of the cursor's. With `signs` of 0, `fd` is not used.
static Status push_level(ClutterCursor *cursor, Text name, int fd, unsigned signs, Error *error) {
    if (!ARRAY_RESERVE(cursor->levels, cursor->capacity, cursor->count + 1) ||
        !buffer_reserve(&cursor->path, name.size + 1))
        return error_no_memory(error);
    ClutterLevel level = level_beneath(cursor, name);
    if (signs & SIGN_TAG && level.path_size > cursor->root_size && !level.flags && clutter_is_tagged(fd))
        level.flags = ENTRY_CLUTTER;
    level.passed_on = level.flags;
    TRY(read_rules(cursor, &level, fd, signs, error));
    buffer_append_text(&cursor->path, name);
    buffer_append_byte(&cursor->path, '/');
    cursor->levels[cursor->count++] = level;
    return STATUS_OK;
}

// The same for a folder on the way, whose name lies in `path`. `*fd` is the folder before it or -1, and becomes this
// one. A folder that cannot be opened has no rules.
static Status pass_through(ClutterCursor *cursor, Text path, Text name, int *fd, Error *error) {
    const char *start = *fd < 0 ? path.data : name.data;
    char *folder = strndup(start, (size_t)(name.data - start) + name.size + 1);
    if (!folder)
        return error_no_memory(error);
    int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
    int next = *fd < 0 ? file_open_long(folder, flags) : openat(*fd, folder, flags);
    int code = errno;
    free(folder);
    file_close(fd);
    *fd = next;
    if (next < 0 && opener_is_exhausted(code))
        return error_system(error, code, "cannot read the folders above %s", quoted_text(path).text);
    return push_level(cursor, name, next, next < 0 ? 0 : SIGNS_ALL, error);
}

// Goes down to the parent of `path`, and gives the name that is left.
static Status approach(ClutterCursor *cursor, Text path, Text *name, int *fd, Error *error) {
    for (;;) {
        *name = (Text){path.data + cursor->path.size, path.size - cursor->path.size};
        const char *slash = name->size ? memchr(name->data, '/', name->size) : NULL;
        if (!slash)
            return STATUS_OK;
        TRY(pass_through(cursor, path, (Text){name->data, (size_t)(slash - name->data)}, fd, error));
    }
}

Status clutter_enter(ClutterCursor *cursor, Text path, int fd, Text listing, Error *error) {
    path = trimmed(path);
    while (cursor->count &&
           (cursor->path.size > path.size || memcmp(cursor->path.data, path.data, cursor->path.size) != 0))
        pop_level(cursor);
    Text name;
    int above = -1;
    Status status = approach(cursor, path, &name, &above, error);
    file_close(&above);
    TRY(status);
    return push_level(cursor, name, fd, signs_in(listing), error);
}

bool clutter_is_at(const ClutterCursor *cursor, Text path) {
    return cursor->count && text_equal((Text){cursor->path.data, cursor->path.size - 1}, trimmed(path));
}

uint32_t clutter_of_folder(const ClutterCursor *cursor) {
    return last_level(cursor)->flags;
}

bool clutter_was_cut(const ClutterCursor *cursor) {
    return last_level(cursor)->cut;
}

uint64_t clutter_fingerprint(const ClutterCursor *cursor) {
    const ClutterLevel *level = last_level(cursor);
    uint64_t seed = level->hash ^ (level->passed_on | level->in_work_tree | (uint32_t)level->ignore_case << 1);
    return XXH3_64bits_withSeed(cursor->path.data, level->reads_paths ? cursor->path.size : 0, seed) | 1;
}

bool clutter_has_met_work_tree(const ClutterCursor *cursor) {
    return cursor->has_met_work_tree;
}

Status clutter_look_outside(ClutterCursor *cursor, const char *root, uint64_t *fingerprint, Error *error) {
    forget(cursor);
    TRY(git_files_read_settings(&cursor->settings, error));
    cursor->has_settings = true;
    int fd = file_open_long(root, O_PATH | O_DIRECTORY);
    Status status = clutter_enter(cursor, text_of(root), fd, (Text){0}, error);
    file_close(&fd);
    TRY(status);
    Buffer *patterns = &cursor->patterns;
    patterns->size = 0;
    TRY(git_files_read(AT_FDCWD, buffer_string(&cursor->settings.excludes_file), true, patterns, &(bool){false},
                       error));
    uint64_t seed = clutter_fingerprint(cursor) + cursor->settings.ignore_case;
    *fingerprint = XXH3_64bits_withSeed(buffer_text(patterns).data, patterns->size, seed);
    return STATUS_OK;
}
