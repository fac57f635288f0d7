#include "fs/typed_path.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "fs/mounts.h"

enum { MAX_LINKS = 40 }; // as the kernel has

typedef struct {
    MountTable mounts;
    const Mount *home;
    unsigned links;
} Following;

static void drop_last_name(Buffer *path) {
    while (path->size && path->data[--path->size] != '/')
        continue;
}

// `real` has no closing slash.
// NOLINTNEXTLINE(misc-no-recursion): MAX_LINKS bounds it
static void follow(Following *following, const char *path, Buffer *real) {
    if (*path == '/')
        real->size = 0;
    for (const char *end; *path; path = end + (*end == '/')) {
        end = strchrnul(path, '/');
        Text name = {path, (size_t)(end - path)};
        if (text_equal(name, text_of("..")))
            drop_last_name(real);
        if (!name.size || text_equal(name, text_of(".")) || text_equal(name, text_of("..")))
            continue;
        buffer_append_byte(real, '/');
        buffer_append_text(real, name);
        const Mount *mount = mounts_holding(&following->mounts, buffer_string(real));
        if ((mount_may_hang(mount) && mount != following->home) || following->links == MAX_LINKS)
            continue;
        char target[PATH_MAX];
        ssize_t size = readlink(buffer_string(real), target, sizeof target - 1);
        if (size <= 0)
            continue;
        target[size] = '\0';
        following->links++;
        drop_last_name(real);
        follow(following, target, real);
    }
}

bool typed_path_follow(const char *folder, Buffer *out) {
    Following following = {0};
    Buffer real = {0};
    Error ignored;
    const char *home = getenv("HOME");
    if (mounts_read(&following.mounts, &ignored) == STATUS_OK) {
        following.home = home && *home == '/' ? mounts_holding(&following.mounts, home) : NULL;
        follow(&following, folder, &real);
    }
    buffer_append_text(out, buffer_text(&real));
    buffer_append_byte(out, '/');
    out->failed |= real.failed;
    buffer_free(&real);
    mounts_free(&following.mounts);
    return following.links > 0;
}
