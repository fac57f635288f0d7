#include "archive/unpack/reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/unpack/formats.h"
#include "archive/unpack/member_name.h"
#include "index-format/entry.h"

enum {
    // Listing a zip hops from header to header, and wants small reads. They grow while nothing is skipped.
    SMALLEST_BLOCK = 8 * 1024,
    LARGEST_BLOCK = 128 * 1024,
    LARGEST_HELD = 256 * 1024 * 1024, // of an inner archive that is held in memory to allow seeks
    MOST_BAD_HEADERS = 1 << 20,       // in a row; for tar, each is a block of 512 bytes
};

static const char zeros[16 * 1024];

Reason reason_of(const char *text) {
    Reason reason;
    snprintf(reason.text, sizeof reason.text, "%s", text);
    return reason;
}

void reader_mark(UnpackReader *reader, uint32_t flag, const char *reason) {
    if (!(reader->flags & ~ENTRY_ENCRYPTED))
        reader->reason = reason_of(reason);
    reader->flags |= flag;
}

static const char *library_message(const UnpackReader *reader) {
    // Most formats put a message of their own in place of that of the failed read.
    if (reader->read_failure)
        archive_set_error(reader->archive, EIO, REASON_READ_FAILED ": %s", strerror(reader->read_failure));
    if (archive_errno(reader->archive) == ENOMEM)
        return REASON_NO_MEMORY;
    const char *message = archive_error_string(reader->archive);
    return message && *message ? message : "it is damaged or cut short";
}

static la_ssize_t read_file(UnpackReader *reader, const void **data) {
    ssize_t count = pread(reader->job->fd, reader->input.data, reader->block_size, (off_t)reader->input_at);
    if (count < 0) {
        reader->read_failure = errno;
        return -1;
    }
    *data = reader->input.data;
    reader->input_at += (uint64_t)count;
    reader->block_size = min_u64(reader->block_size * 2, LARGEST_BLOCK);
    return count;
}

static la_ssize_t read_inner(UnpackReader *reader, const void **data) {
    Text piece;
    if (reader->input_at < reader->input.size) {
        piece = (Text){reader->input.data + reader->input_at,
                       min_u64(reader->input.size - reader->input_at, LARGEST_BLOCK)};
        reader->input_at += piece.size;
    } else {
        piece = reader_piece(reader->outer, UINT64_MAX);
    }
    if (piece.size == 0 && reader->outer->data_failure.text[0]) {
        archive_set_error(reader->archive, EIO, "%s", reader->outer->data_failure.text);
        return -1;
    }
    *data = piece.data;
    return (la_ssize_t)piece.size;
}

static la_ssize_t read_input(struct archive *archive, void *context, const void **data) {
    (void)archive;
    UnpackReader *reader = context;
    if (!channel_tick(reader->job->channel))
        return -1;
    return reader->outer ? read_inner(reader, data) : read_file(reader, data);
}

// It stops at the end, where a seek would not, so that libarchive notices an archive that is cut short.
static la_int64_t skip_input(struct archive *archive, void *context, la_int64_t request) {
    (void)archive;
    UnpackReader *reader = context;
    uint64_t left = reader->input_size - min_u64(reader->input_at, reader->input_size);
    uint64_t skipped = request > 0 ? min_u64((uint64_t)request, left) : 0;
    reader->input_at += skipped;
    if (skipped >= SMALLEST_BLOCK)
        reader->block_size = SMALLEST_BLOCK;
    return (la_int64_t)skipped;
}

static la_int64_t seek_input(struct archive *archive, void *context, la_int64_t offset, int whence) {
    (void)archive;
    UnpackReader *reader = context;
    uint64_t place = (uint64_t)offset + (whence == SEEK_SET   ? 0
                                         : whence == SEEK_CUR ? reader->input_at
                                                              : reader->input_size);
    if (place > INT64_MAX)
        return ARCHIVE_FATAL;
    reader->input_at = place;
    reader->block_size = SMALLEST_BLOCK;
    return (la_int64_t)place;
}

// Reads an inner archive into memory if it has a directory and fits. Otherwise it is read as a stream, from what has
// been read so far.
static void hold_inner(UnpackReader *reader) {
    UnpackReader *outer = reader->outer;
    if (archive_layout(buffer_text(&outer->name)) != ARCHIVE_INDEXED || outer->facts.value[COLUMN_SIZE] > LARGEST_HELD)
        return;
    while (!reader->seekable && reader->input.size <= LARGEST_HELD) {
        Text piece = reader_piece(outer, UINT64_MAX);
        buffer_append_text(&reader->input, piece);
        reader->seekable = piece.size == 0 || reader->input.failed;
    }
    reader->input_size = reader->input.size;
}

static void prepare_file(UnpackReader *reader) {
    struct stat facts;
    reader->seekable = fstat(reader->job->fd, &facts) == 0;
    reader->input_size = reader->seekable ? (uint64_t)facts.st_size : 0;
    buffer_reserve(&reader->input, LARGEST_BLOCK);
}

void reader_open(UnpackReader *reader, const UnpackJob *job, UnpackReader *outer) {
    *reader =
        (UnpackReader){.job = job, .outer = outer, .level = outer ? outer->level + 1 : 0, .block_size = SMALLEST_BLOCK};
    if (outer)
        hold_inner(reader);
    else
        prepare_file(reader);
    if (reader->input.failed || !(reader->archive = formats_new_archive())) {
        reader_mark(reader, ENTRY_UNREADABLE, REASON_NO_MEMORY);
        return;
    }
    archive_read_set_callback_data(reader->archive, reader);
    archive_read_set_read_callback(reader->archive, read_input);
    if (reader->seekable) {
        archive_read_set_skip_callback(reader->archive, skip_input);
        archive_read_set_seek_callback(reader->archive, seek_input);
    }
    reader->opened = archive_read_open1(reader->archive) >= ARCHIVE_WARN;
    if (!reader->opened)
        reader_mark(reader, ENTRY_UNREADABLE, library_message(reader));
}

void reader_close(UnpackReader *reader) {
    archive_read_free(reader->archive);
    buffer_free(&reader->name);
    buffer_free(&reader->target);
    buffer_free(&reader->input);
    buffer_free(&reader->scratch);
}

static int format_family(const UnpackReader *reader) {
    return archive_format(reader->archive) & ARCHIVE_FORMAT_BASE_MASK;
}

static EntryFacts read_facts(const UnpackReader *reader) {
    struct archive_entry *entry = reader->entry;
    uint32_t type_bits = archive_entry_filetype(entry);
    EntryType type = type_bits ? type_of_mode(type_bits) : TYPE_FILE;
    EntryFacts facts = facts_unknown(type);
    facts.value[COLUMN_FLAGS] |= archive_entry_is_encrypted(entry) ? ENTRY_ENCRYPTED : 0;
    if (type == TYPE_LINK && archive_entry_symlink(entry))
        facts.value[COLUMN_SIZE] = (int64_t)strlen(archive_entry_symlink(entry));
    else if (type != TYPE_DIR && archive_entry_size_is_set(entry) && archive_entry_size(entry) >= 0)
        facts.value[COLUMN_SIZE] = archive_entry_size(entry);
    if (archive_entry_mtime_is_set(entry))
        facts.value[COLUMN_MODIFIED] = archive_entry_mtime(entry);
    facts.value[COLUMN_MODE] = archive_entry_perm(entry) & 07777;
    // For the other formats libarchive makes up the times that they lack, and gives root as the owner.
    int family = format_family(reader);
    if (family == ARCHIVE_FORMAT_TAR || family == ARCHIVE_FORMAT_CPIO || family == ARCHIVE_FORMAT_AR) {
        facts.value[COLUMN_USER] = archive_entry_uid(entry);
        facts.value[COLUMN_GROUP] = archive_entry_gid(entry);
        if (archive_entry_ctime_is_set(entry))
            facts.value[COLUMN_CHANGED] = archive_entry_ctime(entry);
        if (archive_entry_birthtime_is_set(entry))
            facts.value[COLUMN_CREATED] = archive_entry_birthtime(entry);
    }
    return facts;
}

// Takes in the header that has been read. False if it is no member.
static bool accept_header(UnpackReader *reader) {
    const char *name = archive_entry_pathname(reader->entry), *target = archive_entry_hardlink(reader->entry);
    char stand_in[64];
    if (!name) { // libarchive withholds a name that claims to be Unicode and is not
        snprintf(stand_in, sizeof stand_in, "(unreadable name %llu)", (unsigned long long)reader->headers);
        name = stand_in;
    }
    NameStyle style = {reader->job->has_charset ? &reader->job->charset : NULL,
                       format_family(reader) == ARCHIVE_FORMAT_ZIP};
    if (!member_name_make(&reader->name, name, style, &reader->scratch) ||
        !member_name_make(&reader->target, target ? target : "", style, &reader->scratch)) {
        reader_mark(reader, ENTRY_PARTIAL, "a member's name is longer than the limit");
        return false;
    }
    reader->facts = read_facts(reader);
    reader->data_failure.text[0] = 0;
    reader->piece.size = reader->piece_at = reader->data_at = 0;
    reader->data_ended = false;
    if (reader->facts.value[COLUMN_FLAGS] & ENTRY_ENCRYPTED)
        reader_mark(reader, ENTRY_ENCRYPTED, "its members are encrypted");
    // tar stores a file that it is given twice as a link to itself.
    bool repeats = text_equal(buffer_text(&reader->name), buffer_text(&reader->target)) && !reader_has_data(reader);
    return reader->name.size && !repeats;
}

static void mark_failure(UnpackReader *reader) {
    uint32_t flag = reader->headers ? ENTRY_PARTIAL : ENTRY_UNREADABLE;
    const char *message = library_message(reader);
    if (!reader->headers && (strcasestr(message, "encrypt") || archive_read_has_encrypted_entries(reader->archive) > 0))
        reader_mark(reader, flag | ENTRY_ENCRYPTED, "its list of members is encrypted");
    else
        reader_mark(reader, flag, message);
}

// libarchive takes a tar that ends where a header should start as whole, although its closing blocks are missing.
static void check_ending(UnpackReader *reader) {
    if (format_family(reader) == ARCHIVE_FORMAT_TAR &&
        archive_filter_bytes(reader->archive, 0) == archive_read_header_position(reader->archive))
        reader_mark(reader, ENTRY_PARTIAL, "it is cut short");
}

bool reader_next(UnpackReader *reader) {
    for (size_t bad_headers = 0; reader->opened && !reader->finished && channel_tick(reader->job->channel);) {
        int result = archive_read_next_header(reader->archive, &reader->entry);
        if (result == ARCHIVE_OK || result == ARCHIVE_WARN) {
            reader->headers++;
            if (accept_header(reader))
                return true;
        } else if (result == ARCHIVE_EOF) {
            check_ending(reader);
            reader->finished = true;
        } else {
            mark_failure(reader);
            reader->finished = result == ARCHIVE_FATAL || ++bad_headers == MOST_BAD_HEADERS;
        }
    }
    return false;
}

bool reader_has_data(const UnpackReader *reader) {
    return (reader->facts.value[COLUMN_FLAGS] & ENTRY_TYPE_MASK) == TYPE_FILE &&
           (reader->target.size == 0 || reader->facts.value[COLUMN_SIZE] > 0);
}

bool reader_is_at_archive(const UnpackReader *reader) {
    return reader_has_data(reader) && reader->facts.value[COLUMN_SIZE] != 0 &&
           !(reader->facts.value[COLUMN_FLAGS] & ENTRY_ENCRYPTED) &&
           archive_layout(buffer_text(&reader->name)) != ARCHIVE_NONE;
}

// Fetches the next block, which starts at `piece_at`, perhaps after a hole.
static void fetch_piece(UnpackReader *reader) {
    const void *data = NULL;
    size_t size = 0;
    la_int64_t offset = 0;
    bool encrypted = reader->facts.value[COLUMN_FLAGS] & ENTRY_ENCRYPTED;
    int result = encrypted ? ARCHIVE_FAILED : archive_read_data_block(reader->archive, &data, &size, &offset);
    if (result == ARCHIVE_OK) {
        reader->piece = (Text){data, size};
        reader->piece_at = offset > 0 ? (uint64_t)offset : 0;
        return;
    }
    reader->data_ended = true;
    if (result != ARCHIVE_EOF)
        reader->data_failure = reason_of(encrypted ? "it is encrypted" : library_message(reader));
    else if (archive_entry_sparse_count(reader->entry) > 0 && reader->facts.value[COLUMN_SIZE] > 0)
        reader->piece_at = (uint64_t)reader->facts.value[COLUMN_SIZE];
    // Asking for another header would replace the reason with one about the library's state.
    if (result == ARCHIVE_FATAL) {
        mark_failure(reader);
        reader->finished = true;
    }
}

Text reader_piece(UnpackReader *reader, uint64_t longest_hole) {
    while (channel_tick(reader->job->channel)) {
        if (reader->data_at < reader->piece_at) {
            uint64_t hole = min_u64(reader->piece_at - reader->data_at, longest_hole);
            size_t size = min_u64(hole, sizeof zeros);
            reader->data_at = reader->piece_at - hole + size;
            return (Text){zeros, size};
        }
        Text piece = reader->piece;
        reader->piece.size = 0;
        reader->data_at += piece.size;
        if (piece.size || reader->data_ended)
            return piece;
        fetch_piece(reader);
    }
    return (Text){0};
}
