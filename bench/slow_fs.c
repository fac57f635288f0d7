// Usage: slow_fs FOLDER MICROSECONDS COMMAND... <TREE
// Runs the command in a mount namespace in which FOLDER is a FUSE file system that answers each request after that
// delay, and any number at once. Its last line on standard error is the command's time in milliseconds. Exits with 77
// if it may not mount.
//
// TREE has a line for each folder, in breadth-first order: how many folders it holds, and how many files. An entry's
// name is its place in its folder. One thread speaks the kernel's protocol, so that the file system itself takes little
// of the processor. All delays are equal, so the replies wait in a plain queue.
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"

enum { QUEUE_SIZE = 4096, MOST_LISTED = 4096, CACHE_SECONDS = 1, CANNOT_MOUNT = 77 };

typedef struct {
    uint64_t first_child;
    uint64_t children;
    bool is_folder;
} Node;

typedef struct {
    double due_ms;
    struct fuse_out_header header;
    char body[MOST_LISTED];
} Reply;

typedef struct {
    int fd;
    double delay_ms;
    Node *nodes; // by node id, from FUSE_ROOT_ID on
    size_t node_count;
    size_t node_capacity;
    Reply *queue;
    size_t oldest;
    size_t end;
} FileSystem;

static void must(bool holds, const char *what) {
    if (!holds) {
        perror(what);
        exit(2);
    }
}

static void add_nodes(FileSystem *fs, uint64_t count, bool is_folder) {
    must(ARRAY_RESERVE(fs->nodes, fs->node_capacity, fs->node_count + count + 1), "memory");
    while (count--)
        fs->nodes[fs->node_count++] = (Node){.is_folder = is_folder};
}

static void read_tree(FileSystem *fs) {
    add_nodes(fs, FUSE_ROOT_ID + 1, true);
    char line[64];
    for (size_t node = FUSE_ROOT_ID; node < fs->node_count; node++) {
        if (!fs->nodes[node].is_folder || !fgets(line, sizeof line, stdin))
            continue;
        char *rest = NULL;
        uint64_t folders = strtoull(line, &rest, 10);
        uint64_t files = strtoull(rest, NULL, 10);
        fs->nodes[node] = (Node){fs->node_count, folders + files, true};
        add_nodes(fs, folders, true);
        add_nodes(fs, files, false);
    }
}

static struct fuse_attr attributes(const FileSystem *fs, uint64_t node) {
    return (struct fuse_attr){.ino = node,
                              .size = node % 5000,
                              .nlink = 1,
                              .mode = fs->nodes[node].is_folder ? S_IFDIR | 0755 : S_IFREG | 0644};
}

static void put(Reply *reply, const void *body, size_t size) {
    memcpy(reply->body + reply->header.len - sizeof reply->header, body, size);
    reply->header.len += (uint32_t)size;
}

static void list(const FileSystem *fs, const Node *folder, const struct fuse_read_in *read, Reply *reply) {
    enum { NAME_SIZE = 8 };
    size_t room = min_u64(read->size, MOST_LISTED) / (FUSE_NAME_OFFSET + NAME_SIZE);
    for (uint64_t place = read->offset; place < folder->children && room; place++, room--) {
        char name[24] = {0};
        uint64_t node = folder->first_child + place;
        struct fuse_dirent entry = {node, place + 1, (uint32_t)snprintf(name, sizeof name, "%u", (unsigned)place),
                                    attributes(fs, node).mode >> 12};
        put(reply, &entry, FUSE_NAME_OFFSET);
        put(reply, name, NAME_SIZE);
    }
}

static void look_up(const FileSystem *fs, const Node *folder, const char *name, Reply *reply) {
    char *end = NULL;
    uint64_t place = strtoull(name, &end, 10);
    uint64_t node = folder->first_child + place;
    if (*end || place >= folder->children) {
        reply->header.error = -ENOENT;
        return;
    }
    struct fuse_entry_out entry = {node, 0, CACHE_SECONDS, CACHE_SECONDS, .attr = attributes(fs, node)};
    put(reply, &entry, sizeof entry);
}

static void answer(const FileSystem *fs, const struct fuse_in_header *request, Reply *reply) {
    const Node *node = &fs->nodes[request->nodeid];
    reply->header = (struct fuse_out_header){sizeof reply->header, 0, request->unique};
    switch (request->opcode) {
    case FUSE_INIT:
        put(reply,
            &(struct fuse_init_out){7, 26, .flags = FUSE_PARALLEL_DIROPS, .max_background = 1024,
                                    .congestion_threshold = 1024},
            sizeof(struct fuse_init_out));
        break;
    case FUSE_LOOKUP:
        look_up(fs, node, (const char *)(request + 1), reply);
        break;
    case FUSE_GETATTR:
        put(reply, &(struct fuse_attr_out){CACHE_SECONDS, .attr = attributes(fs, request->nodeid)},
            sizeof(struct fuse_attr_out));
        break;
    case FUSE_OPENDIR:
        put(reply, &(struct fuse_open_out){0}, sizeof(struct fuse_open_out));
        break;
    case FUSE_READDIR:
        list(fs, node, (const struct fuse_read_in *)(request + 1), reply);
        break;
    case FUSE_STATFS:
        put(reply, &(struct fuse_statfs_out){0}, sizeof(struct fuse_statfs_out));
        break;
    default:
        reply->header.error = request->opcode == FUSE_RELEASEDIR ? 0 : -ENOSYS;
    }
}

static void take_requests(FileSystem *fs) {
    static _Alignas(8) char bytes[1 << 16];
    const struct fuse_in_header *request = (const struct fuse_in_header *)bytes;
    while (fs->end - fs->oldest < QUEUE_SIZE && read(fs->fd, bytes, sizeof bytes) > 0) {
        if (request->opcode == FUSE_FORGET || request->opcode == FUSE_BATCH_FORGET || request->opcode == FUSE_INTERRUPT)
            continue;
        Reply *reply = &fs->queue[fs->end++ % QUEUE_SIZE];
        reply->due_ms = clock_ms() + fs->delay_ms;
        answer(fs, request, reply);
    }
}

// Gives the milliseconds until the next is due.
static double send_replies(FileSystem *fs) {
    for (; fs->oldest < fs->end; fs->oldest++) {
        const Reply *reply = &fs->queue[fs->oldest % QUEUE_SIZE];
        double left = reply->due_ms - clock_ms();
        if (left > 0)
            return left;
        must(write(fs->fd, &reply->header, reply->header.len) > 0 || errno == ENOENT, "reply");
    }
    return 500;
}

static int mount_privately(const char *folder) {
    int fd = open("/dev/fuse", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    char options[96];
    snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=%u,group_id=%u", fd, getuid(), getgid());
    if (fd < 0 || unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("slow", folder, "fuse.slow", 0, options) != 0) {
        perror("cannot mount");
        exit(CANNOT_MOUNT);
    }
    return fd;
}

int main(int count, char **words) {
    must(count > 3, "usage: slow_fs FOLDER MICROSECONDS COMMAND... <TREE");
    FileSystem fs = {
        .fd = mount_privately(words[1]), strtod(words[2], NULL) / 1e3, .queue = calloc(QUEUE_SIZE, sizeof(Reply))};
    must(fs.queue, "memory");
    read_tree(&fs);
    double start = clock_ms();
    pid_t child = fork();
    if (child == 0)
        must(execvp(words[3], words + 3) == 0, words[3]);
    struct pollfd waits[] = {{fs.fd, POLLIN}, {(int)syscall(SYS_pidfd_open, child, 0), POLLIN}};
    must(waits[1].fd >= 0, "pidfd_open");
    prctl(PR_SET_TIMERSLACK, 1);
    while (!waits[1].revents) {
        take_requests(&fs);
        ppoll(waits, COUNT_OF(waits), &(struct timespec){0, (long)(send_replies(&fs) * 1e6)}, NULL);
    }
    fprintf(stderr, "\n%.1f\n", clock_ms() - start);
    int ending = 0;
    waitpid(child, &ending, 0);
    free(fs.nodes);
    free(fs.queue);
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : 2;
}
