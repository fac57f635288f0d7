#include "walk/git_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/quote.h"
#include "fs/opener.h"

enum { MAX_INCLUDES = 16 };

// The reading of one configuration file with all that it includes.
typedef struct {
    int fd; // the folder that relative paths start from
    GitSettings *settings;
    unsigned files;
} SettingsReader;

static int open_regular(int fd, const char *path, bool follow_link, struct stat *facts) {
    if (fstatat(fd, path, facts, AT_NO_AUTOMOUNT | (follow_link ? 0 : AT_SYMLINK_NOFOLLOW)) != 0)
        return -1;
    errno = 0;
    if (!S_ISREG(facts->st_mode))
        return -1;
    return file_open_at(fd, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | (follow_link ? 0 : O_NOFOLLOW));
}

Status git_files_read(int fd, const char *path, bool follow_link, Buffer *out, bool *cut, Error *error) {
    struct stat facts;
    int file = open_regular(fd, path, follow_link, &facts);
    if (file < 0)
        return opener_is_exhausted(errno) ? error_system(error, errno, "cannot read %s", quoted(path).text) : STATUS_OK;
    size_t start = out->size;
    size_t end = start + min_u64((uint64_t)facts.st_size, GIT_FILE_LIMIT);
    while (out->size < end && buffer_reserve(out, end - out->size)) {
        ssize_t size = read(file, out->data + out->size, end - out->size);
        if (size == 0 || (size < 0 && errno != EINTR))
            break;
        out->size += size > 0 ? (size_t)size : 0;
    }
    close(file);
    // Git skips a byte order mark. Line ends in its place leave the rest where it is.
    if (out->size >= start + 3 && !memcmp(out->data + start, "\xef\xbb\xbf", 3))
        memset(out->data + start, '\n', 3);
    *cut |= facts.st_size > GIT_FILE_LIMIT;
    while (facts.st_size > GIT_FILE_LIMIT && out->size > start && out->data[out->size - 1] != '\n')
        out->size--;
    buffer_append_byte(out, '\n');
    return buffer_status(out, error);
}

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static void skip_blanks(Text *line) {
    while (line->size && is_blank(*line->data))
        *line = (Text){line->data + 1, line->size - 1};
}

// Takes blanks and then `word`, in any case, off the start of a line.
static bool take_word(Text *line, const char *word) {
    skip_blanks(line);
    size_t size = strlen(word);
    if (line->size < size || strncasecmp(line->data, word, size) != 0)
        return false;
    *line = (Text){line->data + size, line->size - size};
    return true;
}

// Whether the line sets `key`. If so, `value` gets what it is set to, without quotes, escapes and a comment.
static bool read_value(Text line, const char *key, Buffer *value) {
    if (!take_word(&line, key) || !take_word(&line, "="))
        return false;
    skip_blanks(&line);
    size_t kept = value->size = 0;
    bool in_quotes = false;
    for (size_t at = 0; at < line.size && (in_quotes || !strchr("#;", line.data[at])); at++) {
        char byte = line.data[at];
        in_quotes ^= byte == '"';
        at += byte == '\\' && at + 1 < line.size;
        if (byte != '"')
            buffer_append_byte(value, line.data[at]);
        if (in_quotes || !is_blank(byte))
            kept = value->size;
    }
    value->size = kept;
    return true;
}

static bool is_true(const char *value) {
    return !strcasecmp(value, "true") || !strcasecmp(value, "yes") || !strcasecmp(value, "on") || !strcmp(value, "1");
}

// Replaces `out` with a path as git reads it: a relative one starts from `folder`, which is empty or ends in a slash.
static void set_path(Buffer *out, Text folder, const char *path) {
    Error no_home;
    out->size = 0;
    if (strncmp(path, "~/", 2) == 0 && file_append_home(out, &no_home) == STATUS_OK)
        path++;
    else if (path[0] != '/')
        buffer_append_text(out, folder);
    buffer_append_string(out, path);
}

static Status read_settings_file(SettingsReader *reader, const char *path, Error *error) {
    if (reader->files++ == MAX_INCLUDES)
        return STATUS_OK;
    const char *slash = strrchr(path, '/');
    Text folder = {path, slash ? (size_t)(slash - path) + 1 : 0};
    Buffer file = {0};
    Buffer value = {0};
    Buffer included = {0};
    bool in_core = false;
    bool in_include = false;
    Status status = git_files_read(reader->fd, path, true, &file, &(bool){false}, error);
    for (size_t at = 0; status == STATUS_OK && at < file.size;) {
        Text line = text_next_line(buffer_text(&file), &at);
        if (take_word(&line, "[")) {
            in_core = take_word(&line, "core]");
            in_include = take_word(&line, "include]");
        }
        if (in_core && read_value(line, "excludesfile", &value)) {
            set_path(&reader->settings->excludes_file, text_of(""), buffer_string(&value));
        } else if (in_core && read_value(line, "ignorecase", &value)) {
            reader->settings->ignore_case = is_true(buffer_string(&value));
        } else if (in_include && reader->files <= MAX_INCLUDES && read_value(line, "path", &value)) {
            set_path(&included, folder, buffer_string(&value));
            status = read_settings_file(reader, buffer_string(&included), error);
        }
    }
    if (value.failed || included.failed || reader->settings->excludes_file.failed)
        status = error_no_memory(error);
    buffer_free(&file);
    buffer_free(&value);
    buffer_free(&included);
    return status;
}

Status git_files_read_settings(GitSettings *settings, Error *error) {
    Error no_home;
    Buffer in_xdg = {0};
    Buffer in_home = {0};
    settings->ignore_case = false;
    settings->excludes_file.size = 0;
    file_append_xdg(&settings->excludes_file, XDG_CONFIG, "git/ignore", &no_home);
    file_append_xdg(&in_xdg, XDG_CONFIG, "git/config", &no_home);
    set_path(&in_home, text_of("/"), "~/.gitconfig");
    const char *files[] = {"/etc/gitconfig", buffer_string(&in_xdg), buffer_string(&in_home)};
    Status status = in_xdg.failed || in_home.failed ? error_no_memory(error) : STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < COUNT_OF(files); i++)
        status = read_settings_file(&(SettingsReader){AT_FDCWD, settings}, files[i], error);
    buffer_free(&in_xdg);
    buffer_free(&in_home);
    return status;
}

// If `file` names a folder after `label`, as a path from `base`, makes that the new `folder`.
static Status follow_pointer(int fd, const char *file, const char *label, Text base, Buffer *folder, Error *error) {
    Buffer contents = {0};
    Buffer target = {0};
    Status status = git_files_read(fd, file, true, &contents, &(bool){false}, error);
    Text line = text_next_line(buffer_text(&contents), &(size_t){0});
    if (status == STATUS_OK && take_word(&line, label) && line.size) {
        skip_blanks(&line);
        if (line.size && line.data[0] != '/')
            buffer_append_text(&target, base);
        buffer_printf(&target, "%.*s/", (int)strcspn(line.data, "\r\n"), line.data);
        buffer_free(folder);
        *folder = target;
    }
    buffer_free(&contents);
    return status;
}

static const char *path_in(Buffer *path, const Buffer *folder, const char *name) {
    set_path(path, buffer_text(folder), name);
    return buffer_string(path);
}

// In a submodule or a linked work tree, .git is a file that leads to the repository.
static Status find_repository(int fd, Buffer *folder, Buffer *path, Error *error) {
    buffer_append_string(folder, ".git/");
    TRY(follow_pointer(fd, ".git", "gitdir:", text_of(""), folder, error));
    return follow_pointer(fd, path_in(path, folder, "commondir"), "", buffer_text(folder), folder, error);
}

static Status read_repository(int fd, GitSettings *settings, Buffer *folder, Buffer *path, Buffer *patterns, bool *cut,
                              Error *error) {
    TRY(find_repository(fd, folder, path, error));
    TRY(read_settings_file(&(SettingsReader){fd, settings}, path_in(path, folder, "config"), error));
    TRY(git_files_read(fd, buffer_string(&settings->excludes_file), true, patterns, cut, error));
    TRY(git_files_read(fd, path_in(path, folder, "info/exclude"), true, patterns, cut, error));
    return folder->failed || path->failed || settings->excludes_file.failed ? error_no_memory(error) : STATUS_OK;
}

Status git_files_read_work_tree(int fd, const GitSettings *user, Buffer *patterns, bool *ignore_case, bool *cut,
                                Error *error) {
    GitSettings settings = {.ignore_case = user->ignore_case};
    Buffer folder = {0};
    Buffer path = {0};
    buffer_append_text(&settings.excludes_file, buffer_text(&user->excludes_file));
    Status status = read_repository(fd, &settings, &folder, &path, patterns, cut, error);
    *ignore_case = settings.ignore_case;
    buffer_free(&settings.excludes_file);
    buffer_free(&folder);
    buffer_free(&path);
    return status;
}
