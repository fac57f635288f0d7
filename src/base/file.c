#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/quote.h"

Status file_write_all(int fd, const void *data, size_t size, const char *name, Error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return error_system(error, errno, "cannot write %s", quoted(name).text);
        done += written > 0 ? (size_t)written : 0;
    }
    return STATUS_OK;
}

Status file_read_all(int fd, Buffer *out, const char *name, Error *error) {
    while (buffer_reserve(out, 4096)) {
        ssize_t size = read(fd, out->data + out->size, out->capacity - out->size - 1);
        if (size == 0)
            return STATUS_OK;
        if (size < 0 && errno != EINTR)
            return error_system(error, errno, "cannot read %s", quoted(name).text);
        out->size += size > 0 ? (size_t)size : 0;
    }
    return error_no_memory(error);
}

Status file_read(const char *path, Buffer *out, Error *error) {
    int fd = file_open_long(path, O_RDONLY);
    if (fd < 0)
        return error_system(error, errno, "cannot open %s", quoted(path).text);
    Status status = file_read_all(fd, out, path, error);
    close(fd);
    return status;
}

void file_close(int *fd) {
    int code = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = code;
}

int file_open_at(int folder, const char *name, int flags) {
    int fd = openat(folder, name, flags | O_CLOEXEC | O_NOATIME, 0600);
    return fd < 0 && errno == EPERM ? openat(folder, name, flags | O_CLOEXEC, 0600) : fd;
}

int file_open_long(const char *path, int flags) {
    int folder = AT_FDCWD;
    for (size_t left = strlen(path); left >= PATH_MAX;) {
        const char *slash = memrchr(path, '/', PATH_MAX - 1);
        if (!slash)
            break;
        char part[PATH_MAX];
        *(char *)mempcpy(part, path, (size_t)(slash + 1 - path)) = 0;
        int next = openat(folder, part, O_PATH | O_DIRECTORY | O_CLOEXEC);
        file_close(&folder);
        if (next < 0)
            return -1;
        folder = next;
        slash += strspn(slash, "/");
        left -= (size_t)(slash - path);
        path = left ? slash : ".";
    }
    int fd = file_open_at(folder, path, flags);
    file_close(&folder);
    return fd;
}

DIR *file_open_folder(const char *path) {
    int fd = file_open_long(path, O_RDONLY | O_DIRECTORY);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        file_close(&fd);
    return folder;
}

Status file_make_parents(const char *path, Error *error) {
    char *folder = strdup(path);
    if (!folder)
        return error_no_memory(error);
    Status status = STATUS_OK;
    for (char *slash = folder; status == STATUS_OK && *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(folder, 0700) == 0)
            continue;
        int code = errno == EEXIST ? ENOTDIR : errno;
        struct stat facts;
        if (stat(folder, &facts) != 0 || !S_ISDIR(facts.st_mode))
            status = error_system(error, code, "cannot create the folder %s", quoted(folder).text);
    }
    free(folder);
    return status;
}

uint64_t file_raise_descriptor_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

Status file_executable(char **path, Error *error) {
    static const char deleted[] = " (deleted)";
    char target[PATH_MAX];
    ssize_t size = readlink("/proc/self/exe", target, sizeof target - 1);
    if (size < 0)
        return error_system(error, errno, "cannot find this program through /proc/self/exe");
    target[size] = 0;
    // After an upgrade, the new program stands where this one stood.
    size_t suffix = sizeof deleted - 1;
    if ((size_t)size > suffix && strcmp(target + size - suffix, deleted) == 0 && access(target, F_OK) != 0)
        target[size - suffix] = 0;
    *path = strdup(target);
    return *path ? STATUS_OK : error_no_memory(error);
}

// Drops the last component of the absolute path that starts at `start`, in which the top is empty.
static void drop_component(Buffer *path, size_t start) {
    while (path->size > start && path->data[--path->size] != '/') {
    }
}

Status file_companion(const char *name, char **path, Error *error) {
    char *executable;
    TRY(file_executable(&executable, error));
    Buffer text = {0};
    buffer_append_string(&text, executable);
    free(executable);
    drop_component(&text, 0);
    drop_component(&text, 0);
    buffer_printf(&text, "/lib/warpfind/%s", name);
    *path = buffer_take(&text);
    return *path ? STATUS_OK : error_no_memory(error);
}

Status file_append_home(Buffer *out, Error *error) {
    const char *home = getenv("HOME");
    char storage[4096];
    struct passwd record;
    struct passwd *found = NULL;
    if (!home || !*home) {
        getpwuid_r(getuid(), &record, storage, sizeof storage, &found);
        if (!found || !*found->pw_dir)
            return error_set(error, STATUS_NOT_FOUND, "cannot find the home folder; set HOME");
        home = found->pw_dir;
    }
    buffer_append_string(out, home);
    return buffer_status(out, error);
}

Status file_append_xdg(Buffer *out, XdgFolder folder, const char *name, Error *error) {
    static const char *const places[][2] = {[XDG_CONFIG] = {"XDG_CONFIG_HOME", "/.config"},
                                            [XDG_DATA] = {"XDG_DATA_HOME", "/.local/share"},
                                            [XDG_STATE] = {"XDG_STATE_HOME", "/.local/state"}};
    const char *base = getenv(places[folder][0]);
    if (!base || base[0] != '/') {
        TRY(file_append_home(out, error));
        base = places[folder][1];
    }
    buffer_printf(out, "%s/%s", base, name);
    return buffer_status(out, error);
}

// Appends the home folder of the user in a leading `~user`, and gives that word's size. Gives 0 if there is no such
// user, or if the current folder holds something of that very name.
static size_t append_home_of_user(Buffer *out, const char *path) {
    size_t size = strcspn(path, "/");
    char word[NAME_MAX + 1];
    if (path[0] != '~' || size >= sizeof word)
        return 0;
    memcpy(word, path, size);
    word[size] = 0;
    char storage[4096];
    struct passwd record;
    struct passwd *found = NULL;
    if (faccessat(AT_FDCWD, word, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
        getpwnam_r(word + 1, &record, storage, sizeof storage, &found);
    if (!found || found->pw_dir[0] != '/')
        return 0;
    buffer_append_string(out, found->pw_dir);
    return size;
}

static Status append_absolute(Buffer *out, const char *path, Error *error) {
    size_t expanded = 1;
    if (path[0] == '~' && (path[1] == '/' || !path[1]))
        TRY(file_append_home(out, error));
    else
        expanded = append_home_of_user(out, path);
    if (!expanded && path[0] != '/') {
        char *current = getcwd(NULL, 0);
        if (!current)
            return error_system(error, errno, "cannot find the current folder, which %s starts from",
                                quoted(path).text);
        buffer_printf(out, "%s/", current);
        free(current);
    }
    buffer_append_string(out, path + expanded);
    return buffer_status(out, error);
}

Status file_append_resolved(Buffer *out, const char *path, Error *error) {
    Buffer whole = {0};
    Status status = append_absolute(&whole, path, error);
    if (status != STATUS_OK) {
        buffer_free(&whole);
        return status;
    }
    // The longest part that exists is resolved, and the rest is tidied as text.
    const char *text = buffer_string(&whole);
    char real[PATH_MAX];
    size_t known = whole.size;
    for (; known > 0; known--) {
        if (known >= PATH_MAX || (known < whole.size && text[known] != '/'))
            continue;
        char part[PATH_MAX];
        *(char *)mempcpy(part, text, known) = 0;
        if (realpath(part, real))
            break;
    }
    size_t start = out->size;
    if (known && strcmp(real, "/") != 0)
        buffer_append_string(out, real);
    for (const char *at = text + known; *(at += strspn(at, "/"));) {
        Text name = {at, strcspn(at, "/")};
        if (text_equal(name, text_of(".."))) {
            drop_component(out, start);
        } else if (!text_equal(name, text_of("."))) {
            buffer_append_byte(out, '/');
            buffer_append_text(out, name);
        }
        at += name.size;
    }
    if (out->size == start)
        buffer_append_byte(out, '/');
    buffer_free(&whole);
    return buffer_status(out, error);
}

bool file_is_within(const char *path, const char *folder) {
    size_t size = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, size) == 0 && (path[size] == '/' || !path[size]);
}
