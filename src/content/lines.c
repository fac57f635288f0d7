// A member is read on its own while it is the only one asked for in its archive, as for a preview. With a second, the
// lines of all the members are gathered in one pass and kept, as far as they fit the budget. That pass also measures
// the others, so each further pass takes just as many as fit.
#include "content/lines.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/quote.h"
#include "content/line_scan.h"
#include "content/members.h"
#include "fs/opener.h"

enum { KEPT_BYTES = 128 * 1024 * 1024, MOST_ARCHIVES = 1024 };

typedef struct {
    size_t first; // in `lines`
    size_t size;  // that its lines need there
    bool known;   // they are there
} KeptMember;

typedef struct {
    SnapshotId snapshot;
    IdRange entries;     // the archive itself, and all in it
    KeptMember *members; // by entry, from the archive's; NULL until they are gathered
} KeptArchive;

struct LineFinder {
    const Cancel *cancel;
    Matcher matcher;
    Opener opener;
    PathBuilder paths;
    MemberReader reader;
    KeptArchive *archives;
    size_t archive_count, archive_capacity;
    Buffer lines; // each MatchingLine is followed by its text
};

// The members of one archive that a helper is asked for.
typedef struct {
    const Snapshot *snapshot;
    uint32_t archive;
    Buffer names;
    uint32_t *entries;
    size_t count, capacity;
} Order;

static void free_order(Order *order) {
    buffer_free(&order->names);
    free(order->entries);
}

Status lines_open(const Plan *plan, const Cancel *cancel, LineFinder **finder, Error *error) {
    if (!(*finder = calloc(1, sizeof **finder)))
        return error_no_memory(error);
    (*finder)->cancel = cancel;
    Status status = matcher_open(&(*finder)->matcher, plan, cancel, error);
    if (status == STATUS_OK) {
        line_scan_drop_negated(&(*finder)->matcher);
    } else {
        lines_close(*finder);
        *finder = NULL;
    }
    return status;
}

static void forget_archives(LineFinder *finder) {
    while (finder->archive_count)
        free(finder->archives[--finder->archive_count].members);
    buffer_free(&finder->lines);
}

void lines_close(LineFinder *finder) {
    if (!finder)
        return;
    forget_archives(finder);
    free(finder->archives);
    matcher_close(&finder->matcher);
    opener_close(&finder->opener);
    path_free(&finder->paths);
    members_close(&finder->reader);
    free(finder);
}

// `*fd` is -1 if the file cannot be read.
static Status open_file(LineFinder *finder, Text path, struct stat *facts, int *fd, Error *error) {
    int code = opener_open(&finder->opener, path, facts, fd);
    opener_close(&finder->opener);
    return opener_is_exhausted(code) ? error_system(error, code, "cannot open %s", quoted_text(path).text) : STATUS_OK;
}

static Status scan_file(LineFinder *finder, Text path, LineVisitor *visit, void *context, Error *error) {
    struct stat facts;
    int fd;
    TRY(open_file(finder, path, &facts, &fd, error));
    if (fd < 0)
        return STATUS_OK;
    FileSource file = source_of_file(fd, (uint64_t)facts.st_size);
    Status status = line_scan(&finder->matcher, &file.source, path, visit, context, error);
    close(fd);
    return status;
}

// Asks the helper for the regular files among `entries`. `*sent` is false if the archive cannot be read.
static Status place_order(LineFinder *finder, Order *order, IdRange entries, UnpackAction action, bool *sent,
                          Error *error) {
    Text path;
    TRY(path_build_checked(&finder->paths, order->snapshot, order->archive, &path, error));
    size_t archive_size = path.size;
    for (uint32_t entry = entries.first; entry < entries.end; entry++) {
        if (entry_type(order->snapshot, entry) != TYPE_FILE)
            continue;
        if (!ARRAY_RESERVE(order->entries, order->capacity, order->count + 1))
            return error_no_memory(error);
        order->entries[order->count++] = entry;
        TRY(path_build_checked(&finder->paths, order->snapshot, entry, &path, error));
        members_append_name(&order->names, path, archive_size);
    }
    TRY(buffer_status(&order->names, error));
    TRY(path_build_checked(&finder->paths, order->snapshot, order->archive, &path, error));
    HelperRequest request = {.action = action,
                             .charset = members_charset(order->snapshot),
                             .names = buffer_text(&order->names),
                             .cancel = finder->cancel};
    struct stat facts;
    TRY(open_file(finder, path, &facts, &request.fd, error));
    if (!(*sent = request.fd >= 0))
        return STATUS_OK;
    request.max_milliseconds = members_search_milliseconds((uint64_t)facts.st_size);
    Status status = members_request(&finder->reader, &request, order->count, error);
    close(request.fd);
    return status;
}

static Status scan_member(LineFinder *finder, Order *order, uint32_t entry, LineVisitor *visit, void *context,
                          Error *error) {
    bool found = false;
    TRY(place_order(finder, order, (IdRange){entry, entry + 1}, UNPACK_SCAN, &found, error));
    if (found)
        TRY(members_next(&finder->reader, &found, error));
    if (!found)
        return STATUS_OK;
    Text path;
    TRY(path_build_checked(&finder->paths, order->snapshot, entry, &path, error));
    TRY(line_scan(&finder->matcher, &finder->reader.source, path, visit, context, error));
    if (finder->reader.inside)
        members_close(&finder->reader);
    else
        TRY(members_next(&finder->reader, &found, error)); // takes the last frame, so the helper can stay
    return STATUS_OK;
}

typedef struct {
    Buffer *lines;
    KeptMember member;
} Keeping;

static bool keep_line(void *context, const MatchingLine *line) {
    Keeping *keeping = context;
    keeping->member.size += sizeof *line + line->text.size;
    keeping->member.known = keeping->member.first + keeping->member.size <= KEPT_BYTES;
    if (keeping->member.known) {
        buffer_append(keeping->lines, line, sizeof *line);
        buffer_append_text(keeping->lines, line->text);
    } else {
        keeping->lines->size = keeping->member.first;
    }
    return keeping->member.size <= KEPT_BYTES;
}

static Status gather(LineFinder *finder, Order *order, KeptArchive *archive, IdRange entries, Error *error) {
    MemberReader *reader = &finder->reader;
    bool more = false;
    TRY(place_order(finder, order, entries, UNPACK_SEARCH, &more, error));
    for (size_t i = 0; i < order->count; i++)
        archive->members[order->entries[i] - order->archive] = (KeptMember){.known = true};
    while (more) {
        TRY(members_next(reader, &more, error));
        if (!more)
            break;
        Text path;
        TRY(path_build_checked(&finder->paths, order->snapshot, order->entries[reader->indexes[0]], &path, error));
        Keeping keeping = {&finder->lines, {.first = finder->lines.size, .known = true}};
        TRY(line_scan(&finder->matcher, &reader->source, path, keep_line, &keeping, error));
        TRY(buffer_status(&finder->lines, error));
        for (size_t i = 0; i < reader->index_count; i++)
            archive->members[order->entries[reader->indexes[i]] - order->archive] = keeping.member;
    }
    return STATUS_OK;
}

static void replay(const LineFinder *finder, KeptMember member, LineVisitor *visit, void *context) {
    MatchingLine line;
    for (size_t at = member.first; at < member.first + member.size; at += sizeof line + line.text.size) {
        memcpy(&line, finder->lines.data + at, sizeof line);
        line.text.data = finder->lines.data + at + sizeof line;
        if (!visit(context, &line))
            return;
    }
}

static KeptArchive *find_archive(const LineFinder *finder, const Snapshot *snapshot, uint32_t entry) {
    for (size_t i = finder->archive_count; i--;) {
        KeptArchive *archive = &finder->archives[i];
        if (archive->entries.first == entry && !memcmp(&archive->snapshot, &snapshot->header.id, sizeof(SnapshotId)))
            return archive;
    }
    return NULL;
}

// Drops all kept lines, and gives the members from `entry` on whose lines fit instead. Gives none, and drops nothing,
// if the lines of `entry` are kept already or can never be.
static IdRange make_room(LineFinder *finder, const KeptArchive *archive, uint32_t entry) {
    const KeptMember *wanted = &archive->members[entry - archive->entries.first];
    IdRange entries = {entry, entry};
    if (wanted->known || wanted->size > KEPT_BYTES)
        return entries;
    for (size_t size = 0; entries.end < archive->entries.end && (size += wanted++->size) <= KEPT_BYTES;)
        entries.end++;
    finder->lines.size = 0;
    for (const KeptArchive *other = finder->archives; other < finder->archives + finder->archive_count; other++) {
        for (size_t i = 0; other->members && i < other->entries.end - other->entries.first; i++)
            other->members[i].known &= other->members[i].size == 0;
    }
    return entries;
}

// Notes that a member of an archive is asked for, and gathers the archive's lines if it is not the first.
static Status recall(LineFinder *finder, const Snapshot *snapshot, uint32_t file, uint32_t entry, KeptMember *kept,
                     Error *error) {
    *kept = (KeptMember){0};
    KeptArchive *archive = find_archive(finder, snapshot, file);
    if (!archive) {
        if (finder->lines.size > KEPT_BYTES / 2 || finder->archive_count == MOST_ARCHIVES)
            forget_archives(finder);
        if (!ARRAY_RESERVE(finder->archives, finder->archive_capacity, finder->archive_count + 1))
            return error_no_memory(error);
        finder->archives[finder->archive_count++] =
            (KeptArchive){snapshot->header.id, {file, entry_end(snapshot, file)}};
        return STATUS_OK;
    }
    if (entry >= archive->entries.end)
        return STATUS_OK;
    IdRange entries = archive->members ? make_room(finder, archive, entry) : (IdRange){file + 1, archive->entries.end};
    if (!archive->members && !(archive->members = calloc(archive->entries.end - file, sizeof *archive->members)))
        return error_no_memory(error);
    Order order = {snapshot, file};
    Status status = entries.first < entries.end ? gather(finder, &order, archive, entries, error) : STATUS_OK;
    free_order(&order);
    if (status != STATUS_OK) {
        forget_archives(finder);
        return status;
    }
    *kept = archive->members[entry - file];
    return STATUS_OK;
}

Status lines_find(LineFinder *finder, const Snapshot *snapshot, uint32_t entry, LineVisitor *visit, void *context,
                  Error *error) {
    if (finder->matcher.term_count == 0 || entry_type(snapshot, entry) != TYPE_FILE)
        return STATUS_OK;
    uint32_t file = members_archive(snapshot, entry);
    if (file >= entry) {
        Text path;
        TRY(path_build_checked(&finder->paths, snapshot, entry, &path, error));
        return scan_file(finder, path, visit, context, error);
    }
    KeptMember kept;
    TRY(recall(finder, snapshot, file, entry, &kept, error));
    if (kept.known) {
        replay(finder, kept, visit, context);
        return STATUS_OK;
    }
    Order order = {snapshot, file};
    Status status = scan_member(finder, &order, entry, visit, context, error);
    free_order(&order);
    return status;
}
