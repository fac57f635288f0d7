#include "archive/archive_listing.h"

#include <stdlib.h>

#include "base/format.h"
#include "base/quote.h"
#include "builder/path_tree.h"
#include "index-format/entry.h"
#include "query/exclude_set.h"

enum {
    MOST_NAME_BYTES = 256 * 1024 * 1024,
    PROBLEM_FLAGS = ENTRY_UNREADABLE | ENTRY_PARTIAL | ENTRY_ENCRYPTED,
};

// The members of an inner archive follow it, up to `end`.
typedef struct ListedMember {
    EntryFacts facts;
    uint32_t name_at, name_size;
    uint32_t target_size; // the target follows the name
    uint32_t end;
} ListedMember;

static Text member_name(const ArchiveListing *listing, const ListedMember *member) {
    return (Text){listing->names.data + member->name_at, member->name_size};
}

static Text member_target(const ArchiveListing *listing, const ListedMember *member) {
    return (Text){listing->names.data + member->name_at + member->name_size, member->target_size};
}

static void stop_early(ArchiveListing *listing, const char *reason) {
    listing->flags |= ENTRY_PARTIAL;
    listing->reason.size = 0;
    buffer_append_string(&listing->reason, reason);
}

static Status too_many_members(const ArchiveListing *listing, Error *error) {
    return error_set(error, STATUS_BAD_INPUT, "it has more than the limit of %s members",
                     format_count(listing->max_members).text);
}

// Keeps only facts that a member can have, within their ranges.
static EntryFacts clean_facts(EntryFacts facts) {
    int64_t *value = facts.value;
    value[COLUMN_FLAGS] = (value[COLUMN_FLAGS] & (ENTRY_TYPE_MASK | ENTRY_ARCHIVE | ENTRY_ENCRYPTED)) | ENTRY_MEMBER;
    value[COLUMN_ALLOCATED] = value[COLUMN_INODE] = value[COLUMN_LINKS] = VALUE_UNKNOWN;
    value[COLUMN_ACCESSED] = value[COLUMN_ENTRIES] = value[COLUMN_ACL] = VALUE_UNKNOWN;
    static const struct {
        Column column;
        int64_t most;
    } ranges[] = {
        {COLUMN_SIZE, INT64_MAX}, {COLUMN_MODE, 07777}, {COLUMN_USER, UINT32_MAX}, {COLUMN_GROUP, UINT32_MAX}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (value[ranges[i].column] < 0 || value[ranges[i].column] > ranges[i].most)
            value[ranges[i].column] = VALUE_UNKNOWN;
    }
    return facts;
}

static Status take_member(ArchiveListing *listing, Helper *helper, Frame frame, Error *error) {
    UnpackMember member;
    if (frame.kind != FRAME_MEMBER || frame.payload.size < sizeof member)
        return helper_reject(helper, error);
    memcpy(&member, frame.payload.data, sizeof member);
    Text names = {frame.payload.data + sizeof member, frame.payload.size - sizeof member};
    if (member.name_size > min_u64(names.size, UNPACK_MAX_NAME) || !member.name_size ||
        memchr(names.data, 0, names.size) || (member.facts.value[COLUMN_FLAGS] & ENTRY_TYPE_MASK) >= TYPE_COUNT)
        return helper_reject(helper, error);
    if (listing->count == listing->max_members)
        return too_many_members(listing, error);
    if (listing->names.size > MOST_NAME_BYTES)
        return error_set(error, STATUS_BAD_INPUT, "its names take more than the limit of %d MiB",
                         MOST_NAME_BYTES >> 20);
    if (!ARRAY_RESERVE(listing->members, listing->capacity, listing->count + 1) ||
        !buffer_reserve(&listing->names, names.size))
        return error_no_memory(error);
    listing->members[listing->count] =
        (ListedMember){clean_facts(member.facts), (uint32_t)listing->names.size, (uint32_t)member.name_size,
                       (uint32_t)(names.size - member.name_size), (uint32_t)listing->count + 1};
    listing->count++;
    buffer_append_text(&listing->names, names);
    return STATUS_OK;
}

// Takes the end of the archive, or of the inner one at `inner`, and gives its flags. The outermost's reason comes last,
// and wins.
static uint32_t take_ending(ArchiveListing *listing, Frame frame, const ListedMember *inner) {
    uint32_t flags;
    memcpy(&flags, frame.payload.data, sizeof flags);
    flags &= PROBLEM_FLAGS;
    bool first_partial = flags & ENTRY_PARTIAL & ~listing->flags;
    if (flags && (!inner || !listing->reason.size || first_partial)) {
        listing->reason.size = 0;
        if (inner)
            buffer_printf(&listing->reason, "%s inside it: ", quoted_text(member_name(listing, inner)).text);
        helper_append_reason(&listing->reason,
                             (Text){frame.payload.data + sizeof flags, frame.payload.size - sizeof flags});
    }
    listing->flags |= inner ? flags & ENTRY_PARTIAL : flags;
    return flags;
}

// Receives one archive's members. `inner` is its index among the members, or NO_ID at level 0.
static Status receive_level(ArchiveListing *listing, Helper *helper, uint32_t inner, unsigned level, Error *error) {
    Frame frame;
    Status status;
    while ((status = helper_next(helper, &frame, error)) == STATUS_OK && frame.kind != FRAME_DONE) {
        uint32_t index = (uint32_t)listing->count;
        status = level > UNPACK_MAX_NESTING ? helper_reject(helper, error) : take_member(listing, helper, frame, error);
        if (status == STATUS_OK && listing->members[index].facts.value[COLUMN_FLAGS] & ENTRY_ARCHIVE)
            status = receive_level(listing, helper, index, level + 1, error);
        if (status != STATUS_OK)
            break;
    }
    ListedMember *member = inner == NO_ID ? NULL : &listing->members[inner];
    uint32_t flags = status == STATUS_OK ? take_ending(listing, frame, member) : ENTRY_PARTIAL;
    if (member) {
        member->end = (uint32_t)listing->count;
        member->facts.value[COLUMN_FLAGS] |= flags;
    }
    return status;
}

Status listing_receive(ArchiveListing *listing, Helper *helper, Error *error) {
    listing->flags = 0;
    listing->added = listing->count = listing->names.size = listing->reason.size = 0;
    Status status = receive_level(listing, helper, NO_ID, 0, error);
    if (status == STATUS_OK)
        helper_finish(helper);
    else
        helper_stop(helper);
    if (status == STATUS_BAD_INPUT)
        stop_early(listing, error->message);
    return status == STATUS_OK || status == STATUS_BAD_INPUT ? buffer_status(&listing->reason, error) : status;
}

Text listing_next_member(const ArchiveListing *listing, size_t *index, EntryFacts *facts) {
    const ListedMember *member = &listing->members[*index];
    *index = member->end;
    *facts = member->facts;
    return member_name(listing, member);
}

// The target of hard links, and the size of the bytes that one of its names comes with.
typedef struct {
    Text name;
    int64_t size;
} Linked;

static int compare_linked(const void *first, const void *second) {
    Text a = ((const Linked *)first)->name, b = ((const Linked *)second)->name;
    return a.size != b.size ? compare_u64(a.size, b.size) : memcmp(a.data, b.data, a.size);
}

// Gives all names of a hard-linked file its size, which an archive stores with only one of them.
static Status share_sizes(ArchiveListing *listing, IdRange range, Error *error) {
    Linked *links = NULL;
    size_t count = 0, capacity = 0;
    for (uint32_t i = range.first; i < range.end; i = listing->members[i].end) {
        if (!listing->members[i].target_size)
            continue;
        if (!ARRAY_RESERVE(links, capacity, count + 1)) {
            free(links);
            return error_no_memory(error);
        }
        links[count++] = (Linked){member_target(listing, &listing->members[i]), 0};
    }
    if (!links)
        return STATUS_OK;
    qsort(links, count, sizeof *links, compare_linked);
    // Of equal items, bsearch() always gives the same one.
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = range.first; i < range.end; i = listing->members[i].end) {
            ListedMember *member = &listing->members[i];
            Linked key = {member->target_size ? member_target(listing, member) : member_name(listing, member)};
            Linked *link = bsearch(&key, links, count, sizeof *links, compare_linked);
            int64_t *size = &member->facts.value[COLUMN_SIZE];
            if (link && round == 0 && *size > 0)
                link->size = *size;
            else if (link && round == 1 && *size <= 0)
                *size = link->size;
        }
    }
    free(links);
    return STATUS_OK;
}

typedef struct {
    uint32_t node;
    uint32_t member;
} InnerArchive;

typedef struct {
    InnerArchive *items;
    size_t count, capacity;
} InnerArchives;

static int compare_inner(const void *first, const void *second) {
    const InnerArchive *a = first, *b = second;
    return a->node != b->node ? compare_u64(a->node, b->node) : compare_u64(a->member, b->member);
}

// Where the first component of `name` that is excluded starts, or SIZE_MAX.
static size_t find_excluded(ArchiveListing *listing, Text name) {
    Buffer *path = &listing->path;
    size_t base = path->size;
    buffer_append_byte(path, '/');
    buffer_append_text(path, name);
    path->size = base;
    for (size_t at = 0, size; at < name.size && !path->failed; at += size + 1) {
        const char *slash = memchr(name.data + at, '/', name.size - at);
        size = slash ? (size_t)(slash - name.data) - at : name.size - at;
        if (exclude_set_matches(listing->excludes, (Text){path->data, base + at}, (Text){name.data + at, size}))
            return at;
    }
    return SIZE_MAX;
}

// The folders above an excluded member stay, as on a disk, and are not empty.
static Status add_occupied(ArchiveListing *listing, BuilderInput *input, PathTree *tree, Text folder, Error *error) {
    uint32_t node = NO_ID, count = path_tree_count(tree);
    EntryFacts facts = facts_unknown(TYPE_FILE); // which replace no others
    TRY(path_tree_add(tree, folder, &facts, &node, error));
    if (node == NO_ID)
        return STATUS_OK;
    buffer_append(&listing->occupied, &node, sizeof node);
    facts.value[COLUMN_FLAGS] = TYPE_DIR;
    return path_tree_count(tree) > count ? builder_set_facts(input, node, &facts, error) : STATUS_OK;
}

// Adds one archive's own members, and collects those that are archives. A limit ends it early, and is no failure.
static Status add_own(ArchiveListing *listing, BuilderInput *input, PathTree *tree, IdRange range, InnerArchives *inner,
                      Error *error) {
    for (uint32_t i = range.first; i < range.end; i = listing->members[i].end) {
        const ListedMember *member = &listing->members[i];
        uint32_t node = NO_ID;
        Text name = member_name(listing, member);
        size_t excluded = listing->excludes ? find_excluded(listing, name) : SIZE_MAX;
        Status status = excluded == SIZE_MAX ? path_tree_add(tree, name, &member->facts, &node, error)
                                             : add_occupied(listing, input, tree, (Text){name.data, excluded}, error);
        if (status == STATUS_BAD_INPUT) {
            if (listing->added + path_tree_count(tree) == listing->max_members)
                too_many_members(listing, error);
            stop_early(listing, error->message);
            return STATUS_OK;
        }
        TRY(status);
        if (node == NO_ID || !(member->facts.value[COLUMN_FLAGS] & ENTRY_ARCHIVE))
            continue;
        if (!ARRAY_RESERVE(inner->items, inner->capacity, inner->count + 1))
            return error_no_memory(error);
        inner->items[inner->count++] = (InnerArchive){node, i};
    }
    return STATUS_OK;
}

static Status add_level(ArchiveListing *listing, BuilderInput *input, uint32_t archive, IdRange range, Error *error) {
    if (range.first == range.end)
        return STATUS_OK;
    PathTree *tree = NULL;
    TRY(share_sizes(listing, range, error));
    TRY(path_tree_create(input, archive, &tree, error));
    path_tree_limit(tree, (uint32_t)(listing->max_members - listing->added));
    InnerArchives inner = {0};
    Status status = add_own(listing, input, tree, range, &inner, error);
    listing->added += path_tree_count(tree);
    path_tree_destroy(tree);
    if (inner.count)
        qsort(inner.items, inner.count, sizeof *inner.items, compare_inner);
    for (size_t i = 0; status == STATUS_OK && i < inner.count; i++) {
        InnerArchive item = inner.items[i];
        bool replaced = (i + 1 < inner.count && inner.items[i + 1].node == item.node) ||
                        !(builder_flags(builder_of_input(input), item.node) & ENTRY_ARCHIVE);
        if (replaced)
            continue;
        const ListedMember *member = &listing->members[item.member];
        size_t path_size = listing->path.size;
        buffer_append_byte(&listing->path, '/');
        buffer_append_text(&listing->path, member_name(listing, member));
        status = add_level(listing, input, item.node, (IdRange){item.member + 1, member->end}, error);
        listing->path.size = path_size;
    }
    free(inner.items);
    return status;
}

Status listing_add(ArchiveListing *listing, BuilderInput *input, uint32_t archive, Text path, Error *error) {
    listing->path.size = listing->occupied.size = 0;
    buffer_append_text(&listing->path, path);
    TRY(add_level(listing, input, archive, (IdRange){0, (uint32_t)listing->count}, error));
    // Only now, since a folder's own member may come after what it holds, and replaces its flags.
    uint32_t node;
    for (size_t at = 0; at < listing->occupied.size; at += sizeof node) {
        memcpy(&node, listing->occupied.data + at, sizeof node);
        builder_add_flags(builder_of_input(input), node, BUILDER_OCCUPIED);
    }
    TRY(buffer_status(&listing->path, error));
    TRY(buffer_status(&listing->occupied, error));
    return buffer_status(&listing->reason, error);
}

void listing_free(ArchiveListing *listing) {
    free(listing->members);
    buffer_free(&listing->names);
    buffer_free(&listing->path);
    buffer_free(&listing->occupied);
    buffer_free(&listing->reason);
}
