// Sends the bytes of named members. An archive can only be read forwards, and one pass nearly always does. Two cases
// take another: a hard link, whose bytes came earlier under another name, and an inner archive that is wanted itself as
// well as for its members.
//
// A search takes back what it learnt of a member when the name comes again. A copy cannot, so it first rehearses, to
// find which occurrence is the last. It keeps a small member from the rehearsal, and reads again only for a large one.
#include <stdlib.h>

#include "archive/unpack/actions.h"

enum {
    MOST_PASSES = 8,
    SEARCHED_HOLE = 128 * 1024,
    LARGEST_KEPT = 32 * 1024 * 1024,
    MOST_INDEXES = UNPACK_MAX_FRAME / sizeof(uint32_t),
};

typedef struct {
    const char *name;
    uint32_t index; // in the request
    uint32_t pass;  // in which it was sent, or 0
    char *target;   // the name to look for in the next pass, or NULL
    char *owned;    // `name`, if that was a target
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
    Reason missing; // why the last wish that was met, or any, is unfulfilled; empty if it is fulfilled
    // For a copy.
    uint64_t deliveries, chosen;
    Buffer kept;
    bool has_kept;
    bool done;
    Reason kept_failure;
} Extraction;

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

// Records what the present member means for the wishes for `name`.
static void meet_wishes(Extraction *extraction, const UnpackReader *reader, const char *name) {
    bool has_data = reader_has_data(reader);
    EntryType type = (EntryType)(reader->facts.value[COLUMN_FLAGS] & ENTRY_TYPE_MASK);
    for (Wish *wish = NULL; (wish = next_wish(extraction, name, wish));) {
        free(wish->target);
        wish->target = NULL;
        extraction->missing = reason_of(has_data            ? ""
                                        : type == TYPE_DIR  ? "it is a folder"
                                        : type == TYPE_LINK ? "it is a symbolic link"
                                        : type == TYPE_FILE ? "it is a hard link to a member that is missing"
                                                            : "it is not a regular file");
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

// Whether the only wish is for a folder that the present member implies.
static bool implies_wish(Extraction *extraction) {
    size_t size = strlen(extraction->wishes[0].name);
    return extraction->wish_count == 1 && extraction->wishes[0].pass == 0 && extraction->path.size > size &&
           extraction->path.data[size] == '/' && memcmp(extraction->path.data, extraction->wishes[0].name, size) == 0;
}

static void visit_archive(Extraction *extraction, UnpackReader *outer) {
    UnpackReader reader;
    reader_open(&reader, extraction->job, outer);
    for (size_t prefix_size = extraction->path.size; !extraction->done && reader_next(&reader);) {
        visit_member(extraction, &reader, prefix_size);
        if (implies_wish(extraction))
            extraction->missing = reason_of("it is a folder");
    }
    if ((reader.flags & (ENTRY_UNREADABLE | ENTRY_PARTIAL)) && extraction->missing.text[0])
        extraction->missing = reader.reason;
    reader_close(&reader);
}

static void follow_links(Extraction *extraction) {
    for (Wish *wish = extraction->wishes; wish < extraction->wishes + extraction->wish_count; wish++) {
        if (!wish->target)
            continue;
        free(wish->owned);
        *wish = (Wish){.name = wish->target, .index = wish->index, .owned = wish->target};
    }
    qsort(extraction->wishes, extraction->wish_count, sizeof *extraction->wishes, compare_wishes);
}

static bool make_wishes(Extraction *extraction, Text names) {
    size_t capacity = 0;
    for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1) {
        if (!ARRAY_RESERVE(extraction->wishes, capacity, extraction->wish_count + 1))
            return false;
        extraction->wishes[extraction->wish_count] = (Wish){names.data + at, (uint32_t)extraction->wish_count};
        extraction->wish_count++;
    }
    return true;
}

// Runs all passes.
static void extract(Extraction *extraction, Text names) {
    extraction->missing = reason_of("the archive has no such member");
    extraction->out_of_memory = !make_wishes(extraction, names);
    extraction->again = extraction->wish_count > 0;
    for (extraction->pass = 1; extraction->again && extraction->pass <= MOST_PASSES; extraction->pass++) {
        extraction->again = false;
        extraction->path.size = 0;
        follow_links(extraction);
        visit_archive(extraction, NULL);
    }
    if (extraction->out_of_memory || extraction->path.failed || extraction->linked.failed || extraction->indexes.failed)
        extraction->missing = reason_of(REASON_NO_MEMORY);
    for (size_t i = 0; i < extraction->wish_count; i++) {
        free(extraction->wishes[i].target);
        free(extraction->wishes[i].owned);
    }
    free(extraction->wishes);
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
    Extraction rehearsal = {.job = job, .deliver = deliver_in_rehearsal};
    extract(&rehearsal, names);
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
