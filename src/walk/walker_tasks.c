// Folders and tasks, and tasks as bytes that mean the same to any walk of the root.
//
// A task is then a TaskHead, the names that lead to its folder, and its part of a listing. The names start below what
// the path shares with that of the task before, so a deep tree takes no quadratic room.
#include <assert.h>
#include <stdlib.h>

#include "base/file.h"
#include "index-format/entry.h"
#include "walk/walker_parts.h"

typedef struct {
    uint64_t volume;
    uint32_t shared_depth;
    uint32_t names_size; // each is NUL-terminated
    uint32_t listing_size;
    uint16_t has_listing;
    uint16_t changes_device;
} TaskHead;

uint32_t walk_fence_bound(const Walk *walk, IdRange fences, size_t offset, Text name, uint8_t next) {
    while (fences.first < fences.end) {
        uint32_t middle = fences.first + (fences.end - fences.first) / 2;
        const char *rest = walk->fences[middle].path + offset;
        int order = strncmp(rest, name.data, name.size);
        if (order < 0 || (order == 0 && (uint8_t)rest[name.size] < next))
            fences.first = middle + 1;
        else
            fences.end = middle;
    }
    return fences.first;
}

WalkFolder *walk_folder_make(const Walk *walk, WalkFolder *parent, size_t parent_path_size, Text name, uint32_t node) {
    WalkFolder *folder = malloc(sizeof *folder + name.size + 1);
    if (!folder)
        return NULL;
    *folder = (WalkFolder){.parent = walk_folder_retain(parent),
                           .references = 1,
                           .depth = parent->depth + 1,
                           .node = node,
                           .fences = {walk_fence_bound(walk, parent->fences, parent_path_size + 1, name, '/'),
                                      walk_fence_bound(walk, parent->fences, parent_path_size + 1, name, '/' + 1)}};
    memcpy(folder->name, name.data, name.size);
    folder->name[name.size] = 0;
    return folder;
}

void walk_folder_release(WalkFolder *folder) {
    while (folder && __atomic_sub_fetch(&folder->references, 1, __ATOMIC_ACQ_REL) == 0) {
        WalkFolder *parent = folder->parent;
        free(folder);
        folder = parent;
    }
}

void walk_task_free(Walk *walk, WalkTask *task) {
    if (task->fd >= 0)
        __atomic_fetch_sub(&walk->open_listings, 1, __ATOMIC_RELAXED);
    file_close(&task->fd);
    free(task->listing);
    walk_folder_release(task->folder);
}

typedef struct {
    Buffer *out;
    const WalkFolder *before;
} TaskWriter;

// A task's own folder is never shared, since a cursor can only list a folder that it has not been in.
static void write_task(void *context, WalkTask *task) {
    TaskWriter *writer = context;
    const WalkFolder *folder = task->folder;
    const WalkFolder *shared = folder->parent ? folder->parent : folder;
    for (const WalkFolder *other = writer->before; shared != other;) {
        assert(shared && other); // both lie beneath the root
        if (shared->depth >= other->depth)
            shared = shared->parent;
        else
            other = other->parent;
    }
    writer->before = folder;
    TaskHead head = {folder->volume,        shared->depth,         0, (uint32_t)task->listing_size,
                     task->listing != NULL, folder->changes_device};
    for (const WalkFolder *at = folder; at != shared; at = at->parent)
        head.names_size += (uint32_t)strlen(at->name) + 1;
    Buffer *out = writer->out;
    buffer_append(out, &head, sizeof head);
    buffer_append_zeros(out, head.names_size);
    size_t end = out->size;
    for (const WalkFolder *at = folder; at != shared && !out->failed; at = at->parent) {
        end -= strlen(at->name) + 1;
        memcpy(out->data + end, at->name, strlen(at->name));
    }
    if (task->listing)
        buffer_append(out, task->listing, task->listing_size);
}

void walker_copy_tasks(const Walk *walk, Buffer *tasks) {
    walk_queue_each(walk->queue, write_task, &(TaskWriter){tasks, walk->root});
}

void walker_give_tasks(Walk *walk, size_t count, Buffer *tasks) {
    TaskWriter writer = {tasks, walk->root};
    WalkFolder *held = NULL;
    for (WalkTask task; count && walk_queue_steal(walk->queue, &task); count--) {
        write_task(&writer, &task);
        walk_folder_release(held);
        held = walk_folder_retain(task.folder);
        walk_task_free(walk, &task);
        walk_queue_done(walk->queue);
    }
    walk_folder_release(held);
}

// The folder of the last task that was read.
typedef struct {
    Walk *walk;
    WalkFolder *folder;
    size_t path_size;
} TaskReader;

static Status add_implied(Walk *walk, uint32_t parent, Text name, uint32_t *node, Error *error) {
    EntryFacts facts = facts_unknown(TYPE_DIR);
    facts.value[COLUMN_FLAGS] |= BUILDER_IMPLIED;
    return builder_add(walk->input, parent, name, &facts, node, error);
}

static void move_to(TaskReader *reader, WalkFolder *folder) {
    walk_folder_release(reader->folder);
    reader->folder = folder;
}

static Status follow_names(TaskReader *reader, uint32_t shared_depth, Text names, Error *error) {
    while (reader->folder->depth > shared_depth) {
        reader->path_size -= strlen(reader->folder->name) + 1;
        move_to(reader, walk_folder_retain(reader->folder->parent));
    }
    for (size_t at = 0; at < names.size;) {
        Text name = text_of(names.data + at);
        uint32_t node = NO_ID;
        TRY(add_implied(reader->walk, reader->folder->node, name, &node, error));
        WalkFolder *folder = walk_folder_make(reader->walk, reader->folder, reader->path_size, name, node);
        if (!folder)
            return error_no_memory(error);
        folder->adopted = true;
        move_to(reader, folder);
        reader->path_size += name.size + 1;
        at += name.size + 1;
    }
    return STATUS_OK;
}

static Status read_tasks(TaskReader *reader, Text tasks, Error *error) {
    Walk *walk = reader->walk;
    for (size_t at = 0; at < tasks.size;) {
        TaskHead head;
        memcpy(&head, tasks.data + at, sizeof head);
        Text names = {tasks.data + at + sizeof head, head.names_size};
        at += sizeof head + head.names_size + head.listing_size;
        assert(at <= tasks.size && head.listing_size <= LISTING_SIZE);
        TRY(follow_names(reader, head.shared_depth, names, error));
        if (names.size) {
            reader->folder->volume = head.volume;
            reader->folder->changes_device = head.changes_device;
        }
        WalkTask task = {walk_folder_retain(reader->folder), NULL, head.listing_size, -1};
        if (head.has_listing && (task.listing = malloc(head.listing_size + 1)))
            memcpy(task.listing, names.data + names.size, head.listing_size);
        if ((head.has_listing && !task.listing) || !walk_queue_push(walk->queue, WALK_QUEUE_OUTSIDER, &task, 1)) {
            walk_task_free(walk, &task);
            return error_no_memory(error);
        }
    }
    return STATUS_OK;
}

Status walker_add_tasks(Walk *walk, Text tasks, Error *error) {
    const char *root = walk->request.root;
    if (walk->root->node == NO_ID)
        TRY(add_implied(walk, NO_ID, walk_root_name(walk), &walk->root->node, error));
    TaskReader reader = {walk, walk_folder_retain(walk->root), strcmp(root, "/") == 0 ? 0 : strlen(root)};
    Status status = read_tasks(&reader, tasks, error);
    walk_folder_release(reader.folder);
    return status;
}

// It is a listing of the parent that has one entry.
Status walker_add_path(Walk *walk, Text path, Error *error) {
    size_t start = strcmp(walk->request.root, "/") == 0 ? 1 : strlen(walk->request.root) + 1;
    const char *name = (const char *)memrchr(path.data, '/', path.size) + 1;
    assert(name >= path.data + start);
    size_t name_size = (size_t)(path.data + path.size - name);
    size_t fixed = offsetof(struct dirent64, d_name);
    struct dirent64 listed = {.d_reclen = (uint16_t)round_up(fixed + name_size + 1, _Alignof(struct dirent64))};
    TaskHead head = {.names_size = (uint32_t)(name - path.data - start), .listing_size = listed.d_reclen, true};
    Buffer task = {0};
    buffer_append(&task, &head, sizeof head);
    for (const char *at = path.data + start; at < name; at++)
        buffer_append(&task, *at == '/' ? "" : at, 1);
    buffer_append(&task, &listed, fixed);
    buffer_append(&task, name, name_size);
    buffer_append_zeros(&task, listed.d_reclen - fixed - name_size);
    Status status = task.failed ? error_no_memory(error) : walker_add_tasks(walk, buffer_text(&task), error);
    buffer_free(&task);
    return status;
}
