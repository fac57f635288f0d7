#include "watch/members.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "archive/archive.h"
#include "base/arena.h"
#include "base/file.h"
#include "query/exclude_set.h"

typedef struct {
    const char *path;
    EntryFacts facts;
} Archive;

struct MemberListing {
    Pool *pool;
    const char *charset;
    ExcludeSet *excludes; // its own, as the root's rules may be replaced while it is listed
    uint64_t epoch;
    Archive *archives;
    size_t count;
    size_t capacity;
    Arena strings;
    // In memory. Each archive lies in a top folder that is named for its index, which keeps their order.
    Snapshot *result;
};

void members_free(MemberListing *listing) {
    if (!listing)
        return;
    snapshot_close(listing->result);
    exclude_set_free(listing->excludes);
    arena_free(&listing->strings);
    free(listing->archives);
    free(listing);
}

static bool add_archive(MemberListing *listing, Text path, const EntryFacts *facts) {
    const char *copy = arena_copy(&listing->strings, path);
    if (!copy || !ARRAY_RESERVE(listing->archives, listing->capacity, listing->count + 1))
        return false;
    listing->archives[listing->count++] = (Archive){copy, *facts};
    return true;
}

Status members_gather(Mirror *mirror, const RootOptions *options, Pool *pool, MemberListing **listing, Error *error) {
    MemberListing *made = calloc(1, sizeof *made);
    *listing = NULL;
    if (!made)
        return error_no_memory(error);
    *made = (MemberListing){.pool = pool, .epoch = mirror->epoch};
    const char *charset = options->archive_charset;
    bool sound = !charset || (made->charset = arena_copy(&made->strings, text_of(charset)));
    Buffer path = {0};
    for (MirrorNode *node = mirror->root; node && sound; node = node_after(node, mirror->root, node->changed))
        if (node->wants_listing && node->stamp < mirror->epoch && mirror_path(mirror, node, &path))
            sound = add_archive(made, buffer_text(&path), &node->facts);
    buffer_free(&path);
    Status status = sound ? exclude_set_compile(options->excludes, options->exclude_count, &made->excludes, error)
                          : error_no_memory(error);
    if (status == STATUS_OK && made->count)
        *listing = made;
    else
        members_free(made);
    return status;
}

static Status list_into(const MemberListing *listing, ArchiveLister *lister, Builder *builder, Error *error) {
    BuilderInput *input = builder_input(builder);
    if (!input)
        return error_no_memory(error);
    EntryFacts folder = facts_unknown(TYPE_DIR);
    for (size_t i = 0; i < listing->count; i++) {
        const Archive *archive = &listing->archives[i];
        char number[24];
        (void)snprintf(number, sizeof number, "%zu", i);
        uint32_t node = NO_ID;
        TRY(builder_add(input, NO_ID, text_of(number), &folder, &node, error));
        TRY(builder_add(input, node, text_of(strrchr(archive->path, '/') + 1), &archive->facts, &node, error));
        TRY(archive_lister_add(lister, node, text_of(archive->path), error));
    }
    return archive_lister_run(lister, builder, listing->pool, NULL, error);
}

Status members_list(void *context, const Cancel *cancel, Error *error) {
    static const char name[] = "a listing of archives";
    MemberListing *listing = context;
    ArchiveLister *lister = NULL;
    Builder *builder = NULL;
    int fd = memfd_create("warpfind", MFD_CLOEXEC);
    if (fd < 0)
        return error_system(error, errno, "cannot make room for %s", name);
    ArchiveOptions options = {.charset = listing->charset, .excludes = listing->excludes, .cancel = cancel};
    Status status = archive_lister_open(&options, &lister, error);
    if (status == STATUS_OK)
        status = builder_create(BUILDER_DERIVE, &builder, error);
    if (status == STATUS_OK)
        status = list_into(listing, lister, builder, error);
    if (status == STATUS_OK)
        status = builder_finish(builder, &(SnapshotLabel){0}, &(SnapshotOutput){fd, name, listing->pool, cancel}, NULL,
                                error);
    builder_destroy(builder);
    archive_lister_close(lister);
    if (status == STATUS_OK)
        return snapshot_open_fd(fd, name, &listing->result, error);
    file_close(&fd);
    return status;
}

static void graft(Mirror *mirror, MirrorNode *archive, const Snapshot *result, uint32_t entry) {
    EntryFacts facts = archive->facts;
    facts.value[COLUMN_FLAGS] |= entry_flags(result, entry) & ~(uint32_t)(ENTRY_HIDDEN | ENTRY_EMPTY | ENTRY_REPEAT);
    mirror_set(mirror, archive, &facts);
    MirrorNode *last = archive;
    int64_t last_depth = column_value(result, COLUMN_DEPTH, entry);
    for (uint32_t member = entry + 1, end = entry_end(result, entry); member < end && last; member++) {
        int64_t depth = column_value(result, COLUMN_DEPTH, member);
        for (; last_depth >= depth && last != archive; last_depth--)
            last = last->parent;
        last = mirror_node(mirror, last, name_text(result, entry_name(result, member)), (Child){NULL, NO_ID});
        last_depth = depth;
        facts = entry_facts(result, member);
        if (last)
            mirror_set(mirror, last, &facts);
    }
}

static MirrorNode *waiting_node(Mirror *mirror, const MemberListing *listing, const char *path) {
    MirrorNode *node = mirror_locate(mirror, path).node;
    return node && node->wants_listing && node->stamp < listing->epoch ? node : NULL;
}

// A note on an archive inside an archive has a longer path, which is that of a member.
static void graft_notes(Mirror *mirror, const MemberListing *listing) {
    SnapshotNote note;
    for (uint64_t position = 0; snapshot_next_note(listing->result, &position, &note);) {
        MirrorNode *node = mirror_locate(mirror, note.path).node;
        if (node && node->changed && facts_flags(&node->facts) & (ENTRY_ARCHIVE | ENTRY_UNREADABLE))
            mirror_note(mirror, node, NOTE_ARCHIVE, note.reason);
    }
}

Status members_graft(Mirror *mirror, const MemberListing *listing, Error *error) {
    const Snapshot *result = listing->result;
    uint32_t top = 0;
    for (size_t i = 0; i < listing->count; i++) {
        MirrorNode *node = waiting_node(mirror, listing, listing->archives[i].path);
        if (node)
            mirror_want_listing(mirror, node, false);
        if (node && result)
            graft(mirror, node, result, top + 1);
        top = result ? entry_end(result, top) : 0;
    }
    if (!result)
        return STATUS_OK;
    graft_notes(mirror, listing);
    return snapshot_status(result, error);
}
