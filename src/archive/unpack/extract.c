// Sends the bytes of named members. An archive can only be read forwards, and one pass nearly always does. Two cases
// take another: a hard link, whose bytes came earlier under another name, and an inner archive that is wanted itself as
// well as for its members.
//
// A search takes back what it learnt of a member when the name comes again. A copy cannot, so it first rehearses, to
// find which occurrence is the last. It keeps a small member from the rehearsal, and reads again only for a large one.
#include <stdlib.h>

#include "archive/unpack/actions.h"
#include "base/arena.h"

enum {
    MOST_PASSES = 8,
    SEARCHED_HOLE = 128 * 1024,
    LARGEST_KEPT = 32 * 1024 * 1024,
    MOST_INDEXES = UNPACK_MAX_FRAME / sizeof(uint32_t),
};

typedef struct {
    const char *name;
    uint32_t index;      // in the request
    uint32_t pass;       // in which it was sent, or 0
    char *target;        // the name to look for in the next pass, or NULL
    char *owned;         // `name`, if that was a target
    const char *missing; // why it is unfulfilled, or NULL
} Wish;

typedef struct Extraction {
    const UnpackJob *job;
    void (*deliver)(struct Extraction *extraction, UnpackReader *reader);
    Wish *wishes; // by name
    size_t wish_count;
    uint64_t longest_hole;
    uint32_t pass;
    bool again;
    bool out_of_memory;
    Buffer path;    // of the present member, from the outermost archive
    Buffer linked;  // the same of its target
    Buffer indexes; // of the wishes that it fulfils
    Arena reasons;
    // If set, it gets each wish that is unfulfilled in the end.
    void (*refuse)(struct Extraction *extraction, uint32_t index, const char *reason);
    // For a copy.
    uint64_t deliveries, chosen;
    Buffer kept;
    bool has_kept;
    bool done;
    Reason kept_failure;
    Reason missing;
} Extraction;

static const char no_member[] = REASON_NO_MEMBER;

static int compare_wishes(const void *a, const void *b) {
    return strcmp(((const Wish *)a)->name, ((const Wish *)b)->name);
}

static Wish *first_wish_from(const Extraction *extraction, const char *name) {
    size_t low = 0;
    for (size_t high = extraction->wish_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(extraction->wishes[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return extraction->wishes + low;
}

// Steps through the wishes for `name` that no earlier pass has fulfilled, from a `wish` of NULL.
static Wish *next_wish(const Extraction *extraction, const char *name, Wish *wish) {
    const Wish *end = extraction->wishes + extraction->wish_count;
    for (wish = wish ? wish + 1 : first_wish_from(extraction, name); wish < end && !strcmp(wish->name, name); wish++) {
        if (wish->pass == 0 || wish->pass == extraction->pass)
            return wish;
    }
    return NULL;
}

static bool is_wanted_beneath(Extraction *extraction) {
    Buffer *path = &extraction->path;
    buffer_append_byte(path, '/');
    const Wish *wish = first_wish_from(extraction, buffer_string(path));
    bool wanted = false;
    for (; !wanted && wish < extraction->wishes + extraction->wish_count; wish++) {
        if (strncmp(wish->name, buffer_string(path), path->size) != 0)
            break;
        wanted = wish->pass == 0 || wish->pass == extraction->pass;
    }
    path->size -= !path->failed;
    return wanted;
}

static const char *why_no_data(EntryType type) {
    switch (type) {
    case TYPE_DIR:
        return "it is a folder";
    case TYPE_LINK:
        return "it is a symbolic link";
    case TYPE_FILE:
        return "it is a hard link to a member that is missing";
    default:
        return "it is not a regular file";
    }
}

// Records what the present member means for the wishes for `name`.
static void meet_wishes(Extraction *extraction, const UnpackReader *reader, const char *name) {
    bool has_data = reader_has_data(reader);
    EntryType type = (EntryType)(reader->facts.value[COLUMN_FLAGS] & ENTRY_TYPE_MASK);
    for (Wish *wish = NULL; (wish = next_wish(extraction, name, wish));) {
        free(wish->target);
        wish->target = NULL;
        wish->missing = has_data ? NULL : why_no_data(type);
        if (has_data && extraction->indexes.size < MOST_INDEXES * sizeof wish->index) {
            wish->pass = extraction->pass;
            buffer_append(&extraction->indexes, &wish->index, sizeof wish->index);
        } else if (!has_data && type == TYPE_FILE) {
            extraction->out_of_memory |= !(wish->target = strdup(buffer_string(&extraction->linked)));
            extraction->again = true;
        }
    }
}

static void visit_archive(Extraction *extraction, UnpackReader *outer);

// `prefix_size` is how much of `path` names the inner archive that holds the member.
static void visit_member(Extraction *extraction, UnpackReader *reader, size_t prefix_size) {
    extraction->path.size = prefix_size;
    extraction->linked.size = extraction->indexes.size = 0;
    buffer_append_text(&extraction->linked, buffer_text(&extraction->path));
    buffer_append_text(&extraction->linked, buffer_text(&reader->target));
    buffer_append_text(&extraction->path, buffer_text(&reader->name));
    meet_wishes(extraction, reader, buffer_string(&extraction->path));
    // In cpio the bytes come with the last link.
    if (reader->target.size && reader_has_data(reader))
        meet_wishes(extraction, reader, buffer_string(&extraction->linked));
    bool enter = reader->level < UNPACK_MAX_NESTING && reader_is_at_archive(reader) && is_wanted_beneath(extraction);
    if (extraction->indexes.size) {
        extraction->deliver(extraction, reader);
        extraction->again |= enter;
    } else if (enter) {
        buffer_append_byte(&extraction->path, '/');
        visit_archive(extraction, reader);
    }
}

// Explains the wishes for folders that only the present member's name implies.
static void note_implied_folders(Extraction *extraction) {
    buffer_string(&extraction->path);
    for (char *slash = extraction->path.data; !extraction->path.failed && (slash = strchr(slash, '/'));
         *slash++ = '/') {
        *slash = 0;
        for (Wish *wish = NULL; (wish = next_wish(extraction, extraction->path.data, wish));)
            if (wish->missing == no_member)
                wish->missing = why_no_data(TYPE_DIR);
    }
}

// What has not come from an archive that ended early may lie in the rest of it. `prefix_size` is as in visit_member().
static void blame_archive(Extraction *extraction, size_t prefix_size, const Reason *reason) {
    const char *copy = arena_copy(&extraction->reasons, text_of(reason->text));
    extraction->out_of_memory |= !copy;
    extraction->path.size = prefix_size;
    const char *prefix = buffer_string(&extraction->path);
    const Wish *end = extraction->wishes + extraction->wish_count;
    for (Wish *wish = first_wish_from(extraction, prefix); wish < end && !strncmp(wish->name, prefix, prefix_size);
         wish++)
        if (wish->missing == no_member && copy)
            wish->missing = copy;
}

static void visit_archive(Extraction *extraction, UnpackReader *outer) {
    UnpackReader reader;
    reader_open(&reader, extraction->job, outer);
    size_t prefix_size = extraction->path.size;
    while (!extraction->done && reader_next(&reader)) {
        visit_member(extraction, &reader, prefix_size);
        if (extraction->refuse)
            note_implied_folders(extraction);
    }
    if (extraction->refuse && reader.flags & (ENTRY_UNREADABLE | ENTRY_PARTIAL))
        blame_archive(extraction, prefix_size, &reader.reason);
    reader_close(&reader);
}

static void follow_links(Extraction *extraction) {
    for (Wish *wish = extraction->wishes; wish < extraction->wishes + extraction->wish_count; wish++) {
        if (!wish->target)
            continue;
        free(wish->owned);
        *wish = (Wish){.name = wish->target, .index = wish->index, .owned = wish->target, .missing = wish->missing};
    }
    qsort(extraction->wishes, extraction->wish_count, sizeof *extraction->wishes, compare_wishes);
}

static bool make_wishes(Extraction *extraction, Text names) {
    size_t capacity = 0;
    for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1) {
        if (!ARRAY_RESERVE(extraction->wishes, capacity, extraction->wish_count + 1))
            return false;
        extraction->wishes[extraction->wish_count] =
            (Wish){names.data + at, (uint32_t)extraction->wish_count, .missing = no_member};
        extraction->wish_count++;
    }
    return true;
}

// Runs all passes.
static void extract(Extraction *extraction, Text names) {
    extraction->out_of_memory = !make_wishes(extraction, names);
    extraction->again = extraction->wish_count > 0;
    for (extraction->pass = 1; extraction->again && extraction->pass <= MOST_PASSES; extraction->pass++) {
        extraction->again = false;
        extraction->path.size = 0;
        follow_links(extraction);
        visit_archive(extraction, NULL);
    }
    extraction->out_of_memory |= extraction->path.failed || extraction->linked.failed || extraction->indexes.failed;
    for (size_t i = 0; i < extraction->wish_count; i++) {
        const char *missing = extraction->out_of_memory ? REASON_NO_MEMORY : extraction->wishes[i].missing;
        if (missing && extraction->refuse)
            extraction->refuse(extraction, extraction->wishes[i].index, missing);
        free(extraction->wishes[i].target);
        free(extraction->wishes[i].owned);
    }
    free(extraction->wishes);
    arena_free(&extraction->reasons);
    buffer_free(&extraction->path);
    buffer_free(&extraction->linked);
    buffer_free(&extraction->indexes);
}

static void send_member(Extraction *extraction, UnpackReader *reader) {
    HelperChannel *channel = extraction->job->channel;
    channel_send(channel, FRAME_BEGIN, buffer_text(&extraction->indexes), (Text){0});
    for (Text piece; (piece = reader_piece(reader, extraction->longest_hole)).size;)
        channel_send_data(channel, piece);
    channel_send(channel, FRAME_END, text_of(reader->data_failure.text), (Text){0});
}

void action_search(const UnpackJob *job, Text names) {
    extract(&(Extraction){.job = job, .deliver = send_member, .longest_hole = SEARCHED_HOLE}, names);
    channel_send_done(job->channel, 0, NULL);
}

static void send_refusal(Extraction *extraction, uint32_t index, const char *reason) {
    channel_send(extraction->job->channel, FRAME_BEGIN, (Text){(const char *)&index, sizeof index}, (Text){0});
    channel_send(extraction->job->channel, FRAME_END, text_of(reason), (Text){0});
}

void action_gather(const UnpackJob *job, Text names) {
    extract(&(Extraction){.job = job, .deliver = send_member, .longest_hole = UINT64_MAX, .refuse = send_refusal},
            names);
    channel_send_done(job->channel, 0, NULL);
}

static void note_refusal(Extraction *extraction, uint32_t index, const char *reason) {
    (void)index;
    extraction->missing = reason_of(reason);
}

static void deliver_in_rehearsal(Extraction *extraction, UnpackReader *reader) {
    extraction->deliveries++;
    extraction->kept.size = 0;
    extraction->has_kept = false;
    while (!extraction->has_kept && !extraction->kept.failed && extraction->kept.size <= LARGEST_KEPT &&
           reader->facts.value[COLUMN_SIZE] <= LARGEST_KEPT) {
        Text piece = reader_piece(reader, UINT64_MAX);
        buffer_append_text(&extraction->kept, piece);
        extraction->has_kept = piece.size == 0;
    }
    extraction->kept_failure = reader->data_failure;
}

static void deliver_chosen(Extraction *extraction, UnpackReader *reader) {
    if (++extraction->deliveries != extraction->chosen)
        return;
    send_member(extraction, reader);
    extraction->done = true;
}

void action_copy(const UnpackJob *job, Text names, bool exact) {
    Extraction rehearsal = {.job = job, .deliver = deliver_in_rehearsal, .refuse = note_refusal};
    extract(&rehearsal, names);
    if (rehearsal.out_of_memory)
        rehearsal.missing = reason_of(REASON_NO_MEMORY);
    if (!rehearsal.missing.text[0] && rehearsal.has_kept) {
        uint32_t index = 0;
        channel_send(job->channel, FRAME_BEGIN, (Text){(const char *)&index, sizeof index}, (Text){0});
        channel_send_data(job->channel, buffer_text(&rehearsal.kept));
        channel_send(job->channel, FRAME_END, text_of(rehearsal.kept_failure.text), (Text){0});
    }
    buffer_free(&rehearsal.kept);
    if (!rehearsal.missing.text[0] && !rehearsal.has_kept) {
        Extraction copy = {.job = job,
                           .deliver = deliver_chosen,
                           .longest_hole = exact ? UINT64_MAX : SEARCHED_HOLE,
                           .chosen = rehearsal.deliveries};
        extract(&copy, names);
        rehearsal.missing = reason_of("the archive changed while it was read");
    }
    channel_send_done(job->channel, 0, rehearsal.missing.text);
}
