#include "store/text_folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/quote.h"

#define SUFFIX ".text"

FilePath text_folder_path(const char *store, const char *id) {
    FilePath path;
    snprintf(path.text, sizeof path.text, "%s/%s" SUFFIX, store, id);
    return path;
}

FilePath text_folder_catalog(const char *store, const char *id, bool of_overlay) {
    return files_path(text_folder_path(store, id).text, of_overlay ? "overlay.catalog" : "snapshot.catalog");
}

FilePath text_folder_lock(const char *store, const char *id) {
    return files_path(text_folder_path(store, id).text, ".lock");
}

uint64_t text_folder_stamp(const char *store, const char *id) {
    uint64_t stamp = 0;
    for (int of_overlay = 0; of_overlay < 2; of_overlay++) {
        struct stat facts;
        if (stat(text_folder_catalog(store, id, of_overlay).text, &facts) != 0)
            break;
        uint64_t values[] = {facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
        stamp = XXH3_64bits_withSeed(values, sizeof values, stamp) | 1;
    }
    return stamp;
}

Status text_folder_clear(const char *store, const char *id, bool (*keeps)(void *context, const char *name),
                         void *context, Error *error) {
    FilePath path = text_folder_path(store, id);
    DIR *folder = opendir(path.text);
    if (!folder)
        return errno == ENOENT ? STATUS_OK : error_system(error, errno, "cannot read %s", quoted(path.text).text);
    // Without the snapshot's catalog, no reader looks at the rest.
    Status status = keeps ? STATUS_OK : files_remove(text_folder_catalog(store, id, false).text, error);
    for (const struct dirent *entry; status == STATUS_OK && (entry = readdir(folder));)
        if (entry->d_name[0] != '.' && !(keeps && keeps(context, entry->d_name)))
            status = files_remove(files_path(path.text, entry->d_name).text, error);
    closedir(folder);
    // A watcher may be adding a file. It clears the folder itself when it sees why it should not have.
    if (!keeps) {
        unlink(text_folder_lock(store, id).text);
        rmdir(path.text);
    }
    return status;
}

Status text_folder_tidy(const char *store, const FileList *list, Error *error) {
    DIR *folder = opendir(store);
    if (!folder)
        return error_system(error, errno, "cannot read the store %s", quoted(store).text);
    Status status = STATUS_OK;
    for (const struct dirent *entry; status == STATUS_OK && (entry = readdir(folder));) {
        char id[ROOT_ID_SIZE] = "";
        if (strspn(entry->d_name, "0123456789abcdef") != sizeof id - 1 ||
            strcmp(entry->d_name + sizeof id - 1, SUFFIX) != 0)
            continue;
        memcpy(id, entry->d_name, sizeof id - 1);
        if (!files_has(list, id, FILE_SNAPSHOT))
            status = text_folder_clear(store, id, NULL, NULL, error);
    }
    closedir(folder);
    return status;
}
