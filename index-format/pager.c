#include "index-format/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/huge_array.h"
#include "base/quote.h"
#include "index-format/checksum.h"
#include "index-format/sections.h"

// Aligned writes of this size let the kernel cache the file in huge pages, which a query maps with far fewer faults.
enum { WINDOW = 2 << 20 };

Status pager_open(Pager *pager, const SnapshotOutput *output, Scratch *scratch, Error *error) {
    *pager =
        (Pager){.output = output, .scratch = scratch, .error = error, .held = SNAPSHOT_PAGE, .checksums = {scratch}};
    SnapshotId *id = &pager->header.id;
    if (getentropy(id, sizeof *id) != 0)
        return error_system(error, errno, "cannot draw an id for %s", quoted(output->file).text);
    pager->window = huge_array(WINDOW, 1);
    if (!pager->window)
        return error_no_memory(error);
    memset(pager->window, 0, SNAPSHOT_PAGE);
    return STATUS_OK;
}

bool pager_is_good(Pager *pager) {
    if (pager->status == STATUS_OK && cancel_requested(pager->output->cancel))
        pager->status = error_cancelled(pager->error);
    if (pager->status == STATUS_OK)
        pager->status = scratch_status(pager->scratch, pager->error);
    return pager->status == STATUS_OK;
}

static void write_at(Pager *pager, const void *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size && pager_is_good(pager);) {
        ssize_t written = pwrite(pager->output->fd, (const char *)data + done, size - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            pager->status = error_system(pager->error, errno, "cannot write %s", quoted(pager->output->file).text);
        done += written > 0 ? (size_t)written : 0;
    }
}

// `size` is a number of whole pages.
static void write_pages(Pager *pager, const char *data, size_t size) {
    ChecksumFunction *function = checksum_function();
    for (size_t at = pager->written ? 0 : SNAPSHOT_PAGE; at < size; at += SNAPSHOT_PAGE) {
        uint64_t checksum =
            checksum_page(function, &pager->header.id, (pager->written + at) / SNAPSHOT_PAGE, data + at);
        spool_append(&pager->checksums, &checksum, sizeof checksum);
    }
    write_at(pager, data, size, pager->written);
    // Only a head start for the caller's fsync(), which reports any failure.
    if (size == WINDOW)
        sync_file_range(pager->output->fd, (off_t)pager->written, (off_t)size, SYNC_FILE_RANGE_WRITE);
    pager->written += size;
}

void pager_append(Pager *pager, const void *data, size_t size) {
    for (size_t done = 0; done < size && pager->status == STATUS_OK;) {
        const char *rest = (const char *)data + done;
        size_t piece = min_u64(size - done, WINDOW - pager->held);
        done += piece;
        if (piece == WINDOW) {
            write_pages(pager, rest, WINDOW);
            continue;
        }
        memcpy(pager->window + pager->held, rest, piece);
        pager->held = (pager->held + piece) % WINDOW;
        if (!pager->held)
            write_pages(pager, pager->window, WINDOW);
    }
}

static void end_section(Pager *pager, size_t alignment) {
    static const char zeros[SNAPSHOT_PAGE + SECTION_PADDING];
    if (!pager->header.section_count)
        return;
    uint64_t end = pager->written + pager->held;
    SectionSlot *slot = &pager->header.sections[pager->header.section_count - 1];
    slot->size = end - slot->offset;
    pager_append(pager, zeros, round_up(end + SECTION_PADDING, alignment) - end);
}

void pager_begin(Pager *pager, Section section) {
    end_section(pager, SECTION_ALIGNMENT);
    SectionSlot *slot = &pager->header.sections[pager->header.section_count++];
    *slot = (SectionSlot){.flags = SECTION_REQUIRED, .offset = pager->written + pager->held};
    section_tag(section, slot->tag);
}

void pager_section(Pager *pager, Section section, const void *data, size_t size) {
    pager_begin(pager, section);
    pager_append(pager, data, size);
}

void pager_spooled_section(Pager *pager, Section section, Spool *spool) {
    SpoolReader reader = spool_reader(spool, 1);
    pager_begin(pager, section);
    for (Text piece; pager_is_good(pager) && spool_next_piece(&reader, &piece);)
        pager_append(pager, piece.data, piece.size);
    spool_reader_free(&reader);
    spool_free(spool);
}

static void write_checksums(Pager *pager) {
    SpoolReader reader = spool_reader(&pager->checksums, 1);
    for (Text piece; spool_next_piece(&reader, &piece); pager->written += piece.size)
        write_at(pager, piece.data, piece.size, pager->written);
    spool_reader_free(&reader);
}

Status pager_close(Pager *pager) {
    SnapshotHeader *header = &pager->header;
    end_section(pager, SNAPSHOT_PAGE);
    if (pager_is_good(pager))
        write_pages(pager, pager->window, pager->held);
    if (pager_is_good(pager)) {
        memcpy(header->magic, SNAPSHOT_MAGIC, sizeof header->magic);
        header->version = SNAPSHOT_VERSION;
        header->checksums_offset = pager->written;
        write_checksums(pager);
        header->file_size = pager->written;
        header->checksum = checksum_header(header);
        write_at(pager, header, sizeof *header, 0);
    }
    spool_free(&pager->checksums);
    free(pager->window);
    return pager->status;
}
