#include "serve/share/caller_views.h"

#include <stdlib.h>

#include "index-format/record.h"
#include "serve/share/mask.h"
#include "store/layers.h"

enum { KEPT_VIEWS = 1024, KEPT_BYTES = 256 << 20, KEPT_PATCHES = 1024 }; // each patch holds a descriptor

#define PARTIAL "a part of the shared index cannot be read, and is left out; the server's log says why\n"

// One state of the store.
typedef struct {
    unsigned references;
    StoreView *store;
    StoreView shared;              // only its shared roots, and no layers
    Guards *(*guards)[PART_COUNT]; // for each of those
} Generation;

// What a caller's view owns besides its layers.
typedef struct {
    StoreView *store;
    size_t bytes;
    size_t patch_count;
    Snapshot *patches[];
} ViewParts;

typedef struct {
    uint32_t user;
    Buffer groups;
    StoreView *view;
    const ViewParts *parts;
} KeptView;

struct CallerViews {
    pthread_mutex_t lock;
    Generation *generation;
    KeptView kept[KEPT_VIEWS]; // of that generation, the least recently used first
    size_t count;
    size_t bytes;
    size_t patches;
};

static void release_generation(Generation *generation) {
    if (!generation || __atomic_sub_fetch(&generation->references, 1, __ATOMIC_ACQ_REL) != 0)
        return;
    for (size_t i = 0; i < generation->shared.count; i++)
        for (RootPart part = 0; part < PART_COUNT; part++)
            guards_close(generation->guards[i][part]);
    view_close(generation->store);
    free((void *)generation->guards);
    free(generation->shared.roots);
    free(generation);
}

static Status find_guards(const Generation *earlier, const Snapshot *snapshot, RootPart part, Guards **guards,
                          Error *error) {
    for (size_t i = 0; snapshot && earlier && i < earlier->shared.count; i++) {
        if (earlier->guards[i][part] && earlier->guards[i][part]->snapshot == snapshot) {
            *guards = guards_retain(earlier->guards[i][part]);
            return STATUS_OK;
        }
    }
    return snapshot ? guards_make(snapshot, guards, error) : STATUS_OK;
}

static Status fill_generation(Generation *made, const Generation *earlier, Error *error) {
    const StoreView *store = made->store;
    made->shared.roots = calloc(store->count + 1, sizeof *made->shared.roots);
    made->guards = calloc(store->count + 1, sizeof *made->guards);
    if (!made->shared.roots || !made->guards)
        return error_no_memory(error);
    for (const StoreRoot *root = store->roots; root < store->roots + store->count; root++) {
        if (!view_root_is_shared(root))
            continue;
        Guards **guards = made->guards[made->shared.count];
        made->shared.roots[made->shared.count++] = *root;
        TRY(find_guards(earlier, root->snapshot, PART_BASE, &guards[PART_BASE], error));
        TRY(find_guards(earlier, root->overlay, PART_OVERLAY, &guards[PART_OVERLAY], error));
    }
    return STATUS_OK;
}

static void forget(CallerViews *views, size_t index) {
    KeptView *kept = &views->kept[index];
    views->bytes -= kept->parts->bytes;
    views->patches -= kept->parts->patch_count;
    buffer_free(&kept->groups);
    view_close(kept->view);
    memmove(kept, kept + 1, (--views->count - index) * sizeof *kept);
}

// With the lock held.
static Status follow(CallerViews *views, const StoreView *store, Error *error) {
    if (views->generation && views->generation->store == store)
        return STATUS_OK;
    Generation *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory(error);
    *made = (Generation){1, view_retain(store)};
    Status status = fill_generation(made, views->generation, error);
    if (status != STATUS_OK) {
        release_generation(made);
        return status;
    }
    while (views->count)
        forget(views, views->count - 1);
    release_generation(views->generation);
    views->generation = made;
    return STATUS_OK;
}

CallerViews *caller_views_open(void) {
    CallerViews *views = calloc(1, sizeof *views);
    if (views)
        pthread_mutex_init(&views->lock, NULL);
    return views;
}

void caller_views_close(CallerViews *views) {
    if (!views)
        return;
    while (views->count)
        forget(views, views->count - 1);
    release_generation(views->generation);
    pthread_mutex_destroy(&views->lock);
    free(views);
}

Status caller_views_prepare(CallerViews *views, const StoreView *store, Error *error) {
    pthread_mutex_lock(&views->lock);
    Status status = follow(views, store, error);
    pthread_mutex_unlock(&views->lock);
    return status;
}

static void release_parts(void *context) {
    ViewParts *parts = context;
    for (size_t i = 0; i < parts->patch_count; i++)
        snapshot_close(parts->patches[i]);
    view_close(parts->store);
    free(parts);
}

static Status add_layers(StoreView *view, ViewParts *parts, const StoreView *shared, const StoreRoot *root, Mask *mask,
                         Error *error) {
    size_t first = view->layer_count;
    const Snapshot *snapshots[] = {root->snapshot, root->overlay, mask->patch};
    if (mask->patch) {
        parts->patches[parts->patch_count++] = snapshot_retain(mask->patch);
        parts->bytes += mask->patch->header.file_size;
    }
    for (size_t i = 0; i < COUNT_OF(snapshots); i++) {
        HiddenRanges hidden = i < PART_COUNT ? mask->hidden[i] : (HiddenRanges){0};
        if (!snapshots[i])
            continue;
        ViewLayer *layer = &view->layers[view->layer_count++];
        TRY(layers_make_one(shared, root, snapshots[i], hidden.ranges, hidden.count, layer, error));
        // The numbers of roots leave no gap where one is hidden.
        layer->root = first ? (uint16_t)(view->layers[first - 1].root + 1) : 0;
        parts->bytes += layer->hidden_count * sizeof(IdRange);
    }
    return STATUS_OK;
}

static Status fill_view(const Generation *generation, const Caller *caller, const Cancel *cancel, StoreView *view,
                        ViewParts *parts, Error *error) {
    const StoreView *shared = &generation->shared;
    if (generation->store->problems.size)
        view->problems = text_of(PARTIAL);
    else if (!shared->count)
        return error_set(error, STATUS_NOT_FOUND,
                         "it has no shared root yet; its administrator makes one with `warpfind index --shared`");
    for (const StoreRoot *root = shared->roots; root < shared->roots + shared->count; root++) {
        if (!access_allows_above(snapshot_record(root->overlay ? root->overlay : root->snapshot, RECORD_ABOVE, 0),
                                 caller))
            continue;
        Mask mask;
        Status status = mask_make(generation->guards[root - shared->roots], caller, cancel, &mask, error);
        if (status == STATUS_OK)
            status = add_layers(view, parts, shared, root, &mask, error);
        mask_free(&mask);
        TRY(status);
    }
    return view_status(generation->store, error);
}

static Text groups_of_caller(const Caller *caller) {
    return (Text){(const char *)caller->groups, caller->group_count * sizeof *caller->groups};
}

static StoreView *take_kept(CallerViews *views, const Caller *caller) {
    for (size_t i = views->count; i-- > 0;) {
        KeptView kept = views->kept[i];
        if (kept.user != caller->user || !text_equal(buffer_text(&kept.groups), groups_of_caller(caller)))
            continue;
        memmove(&views->kept[i], &views->kept[i + 1], (views->count - i - 1) * sizeof kept);
        views->kept[views->count - 1] = kept;
        return view_retain(kept.view);
    }
    return NULL;
}

static void keep(CallerViews *views, const Caller *caller, const StoreView *view, const ViewParts *parts) {
    KeptView kept = {caller->user, .parts = parts};
    buffer_append_text(&kept.groups, groups_of_caller(caller));
    if (kept.groups.failed)
        return;
    views->bytes += parts->bytes;
    views->patches += parts->patch_count;
    while (views->count && (views->count == KEPT_VIEWS || views->bytes > KEPT_BYTES || views->patches > KEPT_PATCHES))
        forget(views, 0);
    kept.view = view_retain(view);
    views->kept[views->count++] = kept;
}

// Without the lock, so that one caller's view does not hold up another's.
static Status make_view(CallerViews *views, const Generation *generation, const Caller *caller, const Cancel *cancel,
                        StoreView **view, Error *error) {
    ViewParts *parts = calloc(1, sizeof *parts + generation->shared.count * sizeof(Snapshot *));
    if (!parts)
        return error_no_memory(error);
    parts->store = view_retain(generation->store);
    TRY(view_create((PART_COUNT + 1) * generation->shared.count, parts, release_parts, view, error));
    TRY(fill_view(generation, caller, cancel, *view, parts, error));
    pthread_mutex_lock(&views->lock);
    if (views->generation == generation)
        keep(views, caller, *view, parts);
    pthread_mutex_unlock(&views->lock);
    return STATUS_OK;
}

Status caller_views_get(CallerViews *views, const StoreView *store, const Caller *caller, const Cancel *cancel,
                        StoreView **view, Error *error) {
    pthread_mutex_lock(&views->lock);
    Status status = follow(views, store, error);
    *view = status == STATUS_OK ? take_kept(views, caller) : NULL;
    Generation *generation = status == STATUS_OK && !*view ? views->generation : NULL;
    if (generation)
        __atomic_add_fetch(&generation->references, 1, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&views->lock);
    if (!generation)
        return status;
    status = make_view(views, generation, caller, cancel, view, error);
    release_generation(generation);
    if (status != STATUS_OK) {
        view_close(*view);
        *view = NULL;
    }
    return status;
}
