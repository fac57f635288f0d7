// A root's overlay is opened before its snapshot, and publishers remove an overlay only after they have replaced its
// base. So a reader that races a publisher has a matching pair, or a newer snapshot that needs no overlay. It never has
// the old snapshot without the changes to it.
#include "store/view.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/quote.h"
#include "index-format/path.h"
#include "store/advice.h"
#include "store/files.h"
#include "store/layers.h"
#include "store/root.h"
#include "store/text_folder.h"
#include "store/upgrade.h"

// Tells one state of a file from the next. All zeros for no file.
typedef struct {
    uint64_t inode;
    int64_t size;
    struct timespec modified;
} FileStamp;

// A root as the store had it, also if the view leaves it out.
typedef struct {
    StoreRoot root;
    FileStamp snapshot;
    FileStamp overlay;
    Drive drive;
    char *damage;  // for TOLERATE_ROOTS: what reading it has shown, which opening it again would not
    bool upgraded; // then its snapshot is a copy that includes the overlay
} StoredRoot;

typedef enum {
    TOLERATE_NOTHING,
    TOLERATE_FILES, // leaves out each file that cannot be opened
    TOLERATE_ROOTS, // leaves out each root that has such a file, or one that has shown damage
} Tolerance;

typedef struct ViewState {
    StoreView view;
    unsigned references;
    char *store;
    StoredRoot *sources; // by id
    size_t source_count;
    Tolerance tolerance;
    Buffer problems;
    Error first_problem;
    void (*release)(void *context); // for view_create()
    void *context;
} ViewState;

static FileStamp stamp_of(const struct stat *facts) {
    return (FileStamp){facts->st_ino, facts->st_size, facts->st_mtim};
}

static FileStamp stamp_at(const char *store, const char *id, FileKind kind) {
    FilePath path;
    struct stat facts;
    int fd = files_open_current(store, id, kind, O_PATH, &path);
    FileStamp stamp = fd >= 0 && fstat(fd, &facts) == 0 ? stamp_of(&facts) : (FileStamp){0};
    file_close(&fd);
    return stamp;
}

static bool stamps_equal(FileStamp a, FileStamp b) {
    return a.inode == b.inode && a.size == b.size && a.modified.tv_sec == b.modified.tv_sec &&
           a.modified.tv_nsec == b.modified.tv_nsec;
}

static int compare_source(const void *id, const void *source) {
    return strcmp(id, ((const StoredRoot *)source)->root.id);
}

static const StoredRoot *find_source(const StoreView *view, const char *id) {
    const ViewState *state = view ? view->state : NULL;
    return state && state->sources
               ? bsearch(id, state->sources, state->source_count, sizeof *state->sources, compare_source)
               : NULL;
}

// Opens one of a root's files, or takes it from `lender`. A missing file gives NULL.
static Status open_file(const ViewState *state, StoredRoot *source, const StoredRoot *lender, FileKind kind,
                        Error *error) {
    Snapshot **snapshot = kind == FILE_OVERLAY ? &source->root.overlay : &source->root.snapshot;
    FileStamp *stamp = kind == FILE_OVERLAY ? &source->overlay : &source->snapshot;
    FilePath path;
    int fd = files_open_current(state->store, source->root.id, kind, O_RDONLY, &path);
    if (fd < 0 && errno == ENOENT)
        return STATUS_OK;
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) != 0) {
        Status status = error_system(error, errno, "cannot open %s", quoted(path.text).text);
        file_close(&fd);
        *stamp = stamp_at(state->store, source->root.id, kind);
        return status;
    }
    *stamp = stamp_of(&facts);
    if (lender && stamps_equal(*stamp, kind == FILE_OVERLAY ? lender->overlay : lender->snapshot)) {
        const Snapshot *lent = kind == FILE_OVERLAY ? lender->root.overlay : lender->root.snapshot;
        if (lent && snapshot_status(lent, error) == STATUS_OK) {
            *snapshot = snapshot_retain(lent);
            file_close(&fd);
            return STATUS_OK;
        }
    }
    return snapshot_open_fd(fd, path.text, snapshot, error);
}

static void drop(Snapshot **snapshot) {
    snapshot_close(*snapshot);
    *snapshot = NULL;
}

static Status read_drive(StoredRoot *source, Error *error) {
    const Snapshot *snapshot = source->root.snapshot;
    TRY(files_check_kind(snapshot, FILE_SNAPSHOT, error));
    RootRecord record = {0};
    Status status = root_read(snapshot, &record, error);
    source->drive = record.drive;
    source->root.wants_text = record.options.text;
    root_free(&record);
    return status;
}

static bool is_tolerated(const ViewState *state, Status status, const Error *error) {
    return state->tolerance != TOLERATE_NOTHING && (status == STATUS_TOO_NEW || files_is_damage(status, error));
}

// Fails if the lender has the same files, and reading them has shown damage.
static Status inherit_damage(StoredRoot *source, const StoredRoot *lender, Error *error) {
    if (!lender || !stamps_equal(lender->snapshot, source->snapshot) || !stamps_equal(lender->overlay, source->overlay))
        return STATUS_OK;
    const StoreRoot *lent = &lender->root;
    if (lender->damage)
        error_set(error, STATUS_DAMAGED, "%s", lender->damage);
    else if ((!lent->snapshot || snapshot_status(lent->snapshot, error) == STATUS_OK) &&
             (!lent->overlay || snapshot_status(lent->overlay, error) == STATUS_OK))
        return STATUS_OK;
    source->damage = strdup(error->message);
    return source->damage ? STATUS_DAMAGED : error_no_memory(error);
}

static Status open_files(const ViewState *state, StoredRoot *source, const StoredRoot *lender, bool overlaid,
                         Error *error) {
    StoreRoot *root = &source->root;
    Status status = overlaid ? open_file(state, source, lender, FILE_OVERLAY, error) : STATUS_OK;
    if (status != STATUS_OK && !(state->tolerance == TOLERATE_FILES && is_tolerated(state, status, error))) {
        source->snapshot = stamp_at(state->store, root->id, FILE_SNAPSHOT);
        return status;
    }
    if (lender && lender->upgraded && !stamps_equal(lender->overlay, source->overlay))
        lender = NULL;
    TRY(open_file(state, source, lender, FILE_SNAPSHOT, error));
    source->upgraded = lender && lender->upgraded && lender->root.snapshot == root->snapshot;
    if (root->overlay && !(root->snapshot && files_same_id(&root->overlay->header.base, &root->snapshot->header.id)))
        drop(&root->overlay);
    if (state->tolerance == TOLERATE_ROOTS)
        TRY(inherit_damage(source, lender, error));
    if (root->snapshot)
        TRY(read_drive(source, error));
    if (root->wants_text)
        root->text_stamp = text_folder_stamp(state->store, root->id);
    if (!upgrade_needed(root->snapshot) && !upgrade_needed(root->overlay))
        return STATUS_OK;
    source->upgraded = true;
    return upgrade_root(state->store, root, error);
}

static Status open_source(ViewState *state, StoredRoot *source, const StoredRoot *lender, bool overlaid, Error *error) {
    Status status = open_files(state, source, lender, overlaid, error);
    if (status == STATUS_OK)
        return STATUS_OK;
    advice_correct_damage(state->store, source->root.id, error);
    if (!is_tolerated(state, status, error))
        return status;
    drop(&source->root.snapshot);
    drop(&source->root.overlay);
    if (!state->problems.size)
        state->first_problem = *error;
    buffer_printf(&state->problems, "a root is left out: %s\n", error->message);
    state->view.problems = buffer_text(&state->problems);
    return buffer_status(&state->problems, error);
}

static Status open_sources(ViewState *state, const StoreView *earlier, const FileList *list, Error *error) {
    state->sources = calloc(list->count + 1, sizeof *state->sources);
    state->view.roots = calloc(list->count + 1, sizeof *state->view.roots);
    if (!state->sources || !state->view.roots)
        return error_no_memory(error);
    for (size_t i = 0; i < list->count; i++) {
        const char *id = list->files[i].id;
        if (list->files[i].kind != FILE_SNAPSHOT)
            continue;
        StoredRoot *source = &state->sources[state->source_count++];
        memcpy(source->root.id, id, ROOT_ID_SIZE);
        TRY(open_source(state, source, find_source(earlier, id), files_has(list, id, FILE_OVERLAY), error));
    }
    return STATUS_OK;
}

// Reads the mount table at the first root that needs it.
static Status judge_offline(const StoredRoot *source, MountTable *mounts, bool *offline, Error *error) {
    const char *path = source->root.snapshot->root;
    if (path && !mounts->mounts)
        TRY(mounts_read(mounts, error));
    *offline = !path || drive_presence(mounts, path, &source->drive) != DRIVE_PRESENT;
    return STATUS_OK;
}

static int compare_roots(const void *left, const void *right, void *scratch) {
    const StoreRoot *a = left;
    const StoreRoot *b = right;
    int order = (a->snapshot->root == NULL) - (b->snapshot->root == NULL);
    if (order == 0)
        order = path_compare(text_of(root_title(a->snapshot)), text_of(root_title(b->snapshot)), scratch);
    return order != 0 ? order : strcmp(a->id, b->id);
}

static Status list_roots(ViewState *state, Error *error) {
    MountTable mounts = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < state->source_count; i++) {
        StoredRoot *source = &state->sources[i];
        if (source->root.snapshot) {
            status = judge_offline(source, &mounts, &source->root.offline, error);
            state->view.roots[state->view.count++] = source->root;
        }
    }
    mounts_free(&mounts);
    Buffer scratch[2] = {{0}};
    qsort_r(state->view.roots, state->view.count, sizeof *state->view.roots, compare_roots, scratch);
    if (status == STATUS_OK && (scratch[0].failed || scratch[1].failed))
        status = error_no_memory(error);
    buffer_free(&scratch[0]);
    buffer_free(&scratch[1]);
    return status == STATUS_OK ? layers_make(&state->view, error) : status;
}

static Status open_view(const char *store, const StoreView *earlier, Tolerance tolerance, StoreView **view,
                        Error *error) {
    *view = NULL;
    ViewState *state = malloc(sizeof *state);
    if (!state)
        return error_no_memory(error);
    *state = (ViewState){.view.state = state, .references = 1, .store = strdup(store), .tolerance = tolerance};
    state->view.store = state->store;
    FileList list = {0};
    Status status = state->store ? files_list(store, &list, error) : error_no_memory(error);
    if (status == STATUS_OK)
        status = open_sources(state, earlier, &list, error);
    if (status == STATUS_OK)
        status = list_roots(state, error);
    free(list.files);
    if (status == STATUS_OK)
        *view = &state->view;
    else
        view_close(&state->view);
    return status;
}

Status view_open(const char *store, const StoreView *earlier, StoreView **view, Error *error) {
    return open_view(store, earlier, TOLERATE_NOTHING, view, error);
}

Status view_open_sound(const char *store, const StoreView *earlier, StoreView **view, Error *error) {
    return open_view(store, earlier, TOLERATE_FILES, view, error);
}

Status view_open_partial(const char *store, const StoreView *earlier, StoreView **view, Error *error) {
    TRY(open_view(store, earlier, TOLERATE_ROOTS, view, error));
    if ((*view)->count > 0 || (*view)->problems.size == 0)
        return STATUS_OK;
    *error = (*view)->state->first_problem;
    view_close(*view);
    *view = NULL;
    return error->status;
}

Status view_of_roots(const char *store, const StoreRoot *roots, size_t count, StoreView **view, Error *error) {
    *view = NULL;
    ViewState *state = malloc(sizeof *state);
    if (!state)
        return error_no_memory(error);
    *state = (ViewState){.view.state = state, .references = 1, .store = strdup(store)};
    state->sources = calloc(count + 1, sizeof *state->sources);
    state->view.roots = calloc(count + 1, sizeof *state->view.roots);
    bool has_memory = state->store && state->sources && state->view.roots;
    for (size_t i = 0; has_memory && i < count; i++) {
        state->view.roots[state->view.count++] = state->sources[state->source_count++].root = roots[i];
        snapshot_retain(roots[i].snapshot);
        if (roots[i].overlay)
            snapshot_retain(roots[i].overlay);
    }
    Status status = has_memory ? layers_make(&state->view, error) : error_no_memory(error);
    if (status == STATUS_OK)
        *view = &state->view;
    else
        view_close(&state->view);
    return status;
}

Status view_create(size_t layer_room, void *context, void (*release)(void *context), StoreView **view, Error *error) {
    ViewState *state = malloc(sizeof *state);
    *view = NULL;
    if (!state) {
        release(context);
        return error_no_memory(error);
    }
    *state = (ViewState){.view.state = state, .references = 1, .release = release, .context = context};
    state->view.roots = calloc(1, sizeof *state->view.roots);
    state->view.layers = calloc(layer_room + 1, sizeof *state->view.layers);
    if (!state->view.roots || !state->view.layers) {
        view_close(&state->view);
        return error_no_memory(error);
    }
    *view = &state->view;
    return STATUS_OK;
}

static bool source_is_current(const char *store, const StoredRoot *source, MountTable *mounts) {
    if (!stamps_equal(source->snapshot, stamp_at(store, source->root.id, FILE_SNAPSHOT)) ||
        !stamps_equal(source->overlay, stamp_at(store, source->root.id, FILE_OVERLAY)))
        return false;
    if (source->root.wants_text && source->root.text_stamp != text_folder_stamp(store, source->root.id))
        return false;
    Error ignored;
    bool offline = false;
    return !source->root.snapshot ||
           (judge_offline(source, mounts, &offline, &ignored) == STATUS_OK && offline == source->root.offline);
}

bool view_is_current(const StoreView *view) {
    const ViewState *state = view->state;
    if (state->release)
        return true;
    FileList list = {0};
    MountTable mounts = {0};
    Error ignored;
    bool current = files_list(state->store, &list, &ignored) == STATUS_OK;
    size_t snapshots = 0;
    for (size_t i = 0; i < list.count; i++)
        snapshots += list.files[i].kind == FILE_SNAPSHOT;
    current = current && snapshots == state->source_count;
    for (size_t i = 0; current && i < state->source_count; i++)
        current = source_is_current(state->store, &state->sources[i], &mounts);
    mounts_free(&mounts);
    free(list.files);
    return current;
}

Status view_answers_for(const StoreRoot *inner, const StoreRoot *outer, bool *answers, Error *error) {
    const char *inner_path = inner->snapshot->root;
    const char *outer_path = outer->snapshot->root;
    *answers = inner_path && outer_path && inner->offline == outer->offline && strcmp(inner_path, outer_path) != 0 &&
               file_is_within(inner_path, outer_path);
    if (!*answers || !inner->offline)
        return STATUS_OK;
    RootRecord records[2] = {{0}};
    Status status = root_read(inner->snapshot, &records[0], error);
    if (status == STATUS_OK)
        status = root_read(outer->snapshot, &records[1], error);
    *answers = status == STATUS_OK && drive_same(&records[0].drive, &records[1].drive);
    root_free(&records[0]);
    root_free(&records[1]);
    return status;
}

Status view_status(const StoreView *view, Error *error) {
    for (size_t i = 0; i < view->layer_count; i++)
        TRY(snapshot_status(view->layers[i].snapshot, error));
    return STATUS_OK;
}

StoreView *view_retain(const StoreView *view) {
    __atomic_add_fetch(&view->state->references, 1, __ATOMIC_RELAXED);
    return &view->state->view;
}

void view_close(StoreView *view) {
    if (!view || __atomic_sub_fetch(&view->state->references, 1, __ATOMIC_ACQ_REL) != 0)
        return;
    ViewState *state = view->state;
    for (size_t i = 0; i < state->source_count; i++) {
        snapshot_close(state->sources[i].root.snapshot);
        snapshot_close(state->sources[i].root.overlay);
        free(state->sources[i].damage);
    }
    layers_free(view);
    if (state->release)
        state->release(state->context);
    buffer_free(&state->problems);
    free(state->sources);
    free(state->view.roots);
    free(state->store);
    free(state);
}
