// A file that is written all the time needs several overlays a second, which would wear a disk out. So they go to a
// tmpfs, and the watcher saves one to the store now and then. An overlay here is always newer than the store's, since
// saving removes it. A reboot loses only changes that the next watcher finds again.
//
// Anyone may create files in /dev/shm, and a store may be copied with its link. So the folder counts only if it has the
// link's owner, and the store's inode in its name.
#include "store/live.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "store/lock.h"

#define MEMORY_FOLDER "/dev/shm"

static bool is_in_memory(const char *path) {
    struct statfs system;
    return statfs(path, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

// The template for mkdtemp(), whose last six characters vary.
static FilePath folder_template(const char *store) {
    struct stat facts = {0};
    stat(store, &facts);
    FilePath path;
    snprintf(path.text, sizeof path.text, MEMORY_FOLDER "/warpfind-%llu-XXXXXX", (unsigned long long)facts.st_ino);
    return path;
}

static bool find_folder(const char *store, FilePath *folder) {
    FilePath link = files_path(store, LIVE_LINK);
    ssize_t size = readlink(link.text, folder->text, sizeof folder->text - 1);
    if (size < 0)
        return false;
    folder->text[size] = '\0';
    FilePath wanted = folder_template(store);
    struct stat of_link;
    struct stat of_folder;
    return (size_t)size == strlen(wanted.text) && memcmp(folder->text, wanted.text, (size_t)size - 6) == 0 &&
           lstat(link.text, &of_link) == 0 && lstat(folder->text, &of_folder) == 0 && S_ISDIR(of_folder.st_mode) &&
           of_folder.st_uid == of_link.st_uid;
}

bool live_is_usable(const char *store) {
    FilePath folder;
    return find_folder(store, &folder);
}

// Something else of that name is the user's.
static void remove_link(const char *store) {
    FilePath link = files_path(store, LIVE_LINK);
    char start[sizeof MEMORY_FOLDER "/warpfind-" - 1];
    if (readlink(link.text, start, sizeof start) == sizeof start &&
        memcmp(start, MEMORY_FOLDER "/warpfind-", sizeof start) == 0)
        unlink(link.text);
}

// A shared server reads the overlays as a member of the store's group.
static bool lend_to_group(const char *store, const char *folder) {
    struct stat facts;
    return !files_are_for_group(store) || (stat(store, &facts) == 0 && chown(folder, 0, facts.st_gid) == 0 &&
                                           chmod(folder, FILES_GROUP_FOLDER_MODE) == 0);
}

FilePath live_create(const char *store) {
    FilePath folder;
    if (find_folder(store, &folder))
        return folder;
    remove_link(store);
    folder = folder_template(store);
    if (is_in_memory(store) || !is_in_memory(MEMORY_FOLDER) || !mkdtemp(folder.text))
        return (FilePath){""};
    if (lend_to_group(store, folder.text) && symlink(folder.text, files_path(store, LIVE_LINK).text) == 0 &&
        live_is_usable(store))
        return folder;
    live_destroy(store, &folder);
    return (FilePath){""};
}

void live_destroy(const char *store, const FilePath *folder) {
    if (!folder->text[0])
        return;
    DIR *listing = opendir(folder->text);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    if (listing)
        closedir(listing);
    rmdir(folder->text);
    if (!live_is_usable(store))
        remove_link(store);
}

bool live_holds_overlays(const FilePath *folder) {
    FileList list = {0};
    Error ignored;
    bool holds = folder->text[0] && files_list(folder->text, &list, &ignored) == STATUS_OK && list.count > 0;
    free(list.files);
    return holds;
}

void live_announce(const char *store) {
    int fd = open(files_path(store, LOCK_OF_PUBLISHING).text, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
    file_close(&fd);
}
