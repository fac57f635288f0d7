// The guards are judged in path order, and all beneath one that refuses the caller is hidden and passed over. So the
// cost follows what the caller can see. The overlay goes first, since it has the present permissions of the folders
// that it repeats, and what lies beneath those may still show through from the base.
//
// Every fact that a hidden entry has a share in is then corrected in a patch: the totals above it, what a closed folder
// says of its contents, and which link to a file comes first.
#include "serve/share/mask.h"

#include <assert.h>
#include <stdlib.h>

#include "index-format/id_range.h"
#include "index-format/path.h"
#include "store/ranges.h"

typedef struct {
    Guards *const *guards;
    const Caller *caller;
    const Cancel *cancel;
    Mask *mask;
    Patch patch;
    PathBuilder paths[PART_COUNT];
    Buffer keys[2];
} Masking;

static Status hide(HiddenRanges *hidden, IdRange range, Error *error) {
    if (!ARRAY_RESERVE(hidden->ranges, hidden->capacity, hidden->count + 1))
        return error_no_memory(error);
    hidden->ranges[hidden->count++] = range;
    return STATUS_OK;
}

static void tidy(Masking *masking, RootPart part) {
    HiddenRanges *hidden = &masking->mask->hidden[part];
    if (hidden->count)
        hidden->count = ranges_tidy(hidden->ranges, hidden->count, masking->patch.parts[part]->header.entries);
}

static Status hide_in_base_too(Masking *masking, uint32_t entry, Error *error) {
    Text path;
    PathPlace place;
    TRY(path_build_checked(&masking->paths[PART_OVERLAY], masking->patch.parts[PART_OVERLAY], entry, &path, error));
    TRY(path_locate(masking->patch.parts[PART_BASE], path, &place, error));
    return place.found ? hide(&masking->mask->hidden[PART_BASE], place.beneath, error) : STATUS_OK;
}

// Passes over the guards in what is hidden already.
static Status judge_guards(Masking *masking, RootPart part, Error *error) {
    const Guards *guards = masking->guards[part];
    HiddenRanges *hidden = &masking->mask->hidden[part];
    size_t known = hidden->count;
    size_t next = 0;
    for (const Guard *guard = guards->guards; guard && guard < guards->guards + guards->guard_count;) {
        while (next < known && hidden->ranges[next].end <= guard->entry)
            next++;
        if (next < known && hidden->ranges[next].first <= guard->entry) {
            guard = guards_from(guards, hidden->ranges[next].end);
            continue;
        }
        if (guards_admit(guards, guard, masking->caller)) {
            guard++;
            continue;
        }
        uint32_t end = entry_end(guards->snapshot, guard->entry);
        TRY(cancel_status(masking->cancel, error));
        TRY(patch_close(&masking->patch, (PartEntry){part, guard->entry}, error));
        TRY(hide(hidden, (IdRange){guard->entry + 1, end}, error));
        if (part == PART_OVERLAY)
            TRY(hide_in_base_too(masking, guard->entry, error));
        guard = guards_from(guards, end);
    }
    tidy(masking, part);
    return STATUS_OK;
}

// The first link to `file` that the caller sees in a part, or NULL. Moves `*at` past all links to it.
static const HardLink *first_visible(const Masking *masking, RootPart part, uint64_t file, size_t *at) {
    const Guards *guards = masking->guards[part];
    const HiddenRanges *hidden = &masking->mask->hidden[part];
    const HardLink *first = NULL;
    for (; guards && *at < guards->link_count && guards->links[*at].file == file; ++*at)
        if (!first && !id_range_holds(hidden->ranges, (uint32_t)hidden->count, guards->links[*at].entry))
            first = &guards->links[*at];
    return first;
}

static Status settle_file(Masking *masking, uint64_t file, size_t at[PART_COUNT], Error *error) {
    const HardLink *first[PART_COUNT];
    for (RootPart part = 0; part < PART_COUNT; part++)
        first[part] = first_visible(masking, part, file, &at[part]);
    RootPart earliest = first[PART_BASE] ? PART_BASE : PART_OVERLAY;
    if (first[PART_BASE] && first[PART_OVERLAY]) {
        Text paths[PART_COUNT];
        for (RootPart part = 0; part < PART_COUNT; part++)
            TRY(path_build_checked(&masking->paths[part], masking->patch.parts[part], first[part]->entry, &paths[part],
                                   error));
        if (path_compare(paths[PART_OVERLAY], paths[PART_BASE], masking->keys) < 0)
            earliest = PART_OVERLAY;
    }
    if (!first[earliest] || !first[earliest]->is_repeat)
        return STATUS_OK;
    TRY(cancel_status(masking->cancel, error));
    return patch_promote(&masking->patch, (PartEntry){earliest, first[earliest]->entry}, error);
}

static Status settle_links(Masking *masking, Error *error) {
    for (size_t at[PART_COUNT] = {0};;) {
        const HardLink *least = NULL;
        for (RootPart part = 0; part < PART_COUNT; part++) {
            const Guards *guards = masking->guards[part];
            if (guards && at[part] < guards->link_count && (!least || guards->links[at[part]].file < least->file))
                least = &guards->links[at[part]];
        }
        if (!least)
            break;
        TRY(settle_file(masking, least->file, at, error));
    }
    TRY(buffer_status(&masking->keys[0], error));
    return buffer_status(&masking->keys[1], error);
}

static Status make(Masking *masking, Error *error) {
    assert(masking->guards[PART_BASE] && masking->patch.parts[PART_BASE]);
    Mask *mask = masking->mask;
    if (masking->guards[PART_OVERLAY]) {
        size_t count = 0;
        const IdRange *replaced = snapshot_hidden(masking->patch.parts[PART_OVERLAY], &count);
        for (size_t i = 0; i < count; i++)
            TRY(hide(&mask->hidden[PART_BASE], replaced[i], error));
        TRY(judge_guards(masking, PART_OVERLAY, error));
        tidy(masking, PART_BASE);
    }
    TRY(judge_guards(masking, PART_BASE, error));
    if (!masking->patch.first)
        return STATUS_OK;
    TRY(settle_links(masking, error));
    for (const PatchNode *node = masking->patch.first; node; node = node->next)
        TRY(hide(&mask->hidden[node->source.part], (IdRange){node->source.entry, node->source.entry + 1}, error));
    for (RootPart part = 0; part < PART_COUNT; part++)
        tidy(masking, part);
    return patch_write(&masking->patch, &mask->patch, error);
}

Status mask_make(Guards *const guards[PART_COUNT], const Caller *caller, const Cancel *cancel, Mask *mask,
                 Error *error) {
    Masking masking = {guards, caller, cancel, mask};
    *mask = (Mask){0};
    for (RootPart part = 0; part < PART_COUNT; part++)
        masking.patch.parts[part] = guards[part] ? guards[part]->snapshot : NULL;
    Status status = make(&masking, error);
    for (RootPart part = 0; part < PART_COUNT; part++) {
        // A damaged page reads as zeros, which may have hidden too little.
        if (guards[part] && status == STATUS_OK)
            status = snapshot_status(guards[part]->snapshot, error);
        path_free(&masking.paths[part]);
        buffer_free(&masking.keys[part]);
    }
    patch_free(&masking.patch);
    return status;
}

void mask_free(Mask *mask) {
    for (RootPart part = 0; part < PART_COUNT; part++)
        free(mask->hidden[part].ranges);
    snapshot_close(mask->patch);
    *mask = (Mask){0};
}
