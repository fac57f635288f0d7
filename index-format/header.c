// The checks that opening makes. After them every section lies in the file and has the size that the counts imply,
// except that a column or the records may be absent.
#include <errno.h>

#include "base/quote.h"
#include "index-format/column.h"
#include "index-format/sections.h"
#include "index-format/signature.h"
#include "index-format/state.h"

_Static_assert(sizeof(SnapshotHeader) == SNAPSHOT_PAGE, "the header is one page");
_Static_assert(sizeof(NameBlock) == 24 && sizeof(ColumnBlock) == 24 && sizeof(Folder) == 20, "as FORMAT.md says");

#define ANY_SIZE UINT64_MAX

Status snapshot_damage_error(const Snapshot *snapshot, const char *what, Error *error) {
    return error_set(error, STATUS_DAMAGED,
                     "the snapshot %s is damaged: %s; run `warpfind refresh` to rebuild it, or import its list again",
                     quoted(snapshot->file).text, what);
}

static uint64_t expected_size(const SnapshotHeader *header, Section section) {
    uint64_t names = header->names;
    switch (section) {
    case SECTION_NAME_OFFSETS:
        return (names + 1) * sizeof(uint32_t);
    case SECTION_NAME_STARTS:
        return header->version == 1 ? (names + 1) * sizeof(uint32_t) : (header->entries / 64 + 1) * sizeof(uint64_t);
    case SECTION_NAME_BLOCKS:
        return (groups_of(names, NAME_BLOCK) + 1) * sizeof(NameBlock);
    case SECTION_KEY_OFFSETS:
        return (header->keys + UINT64_C(1)) * sizeof(uint64_t);
    case SECTION_KEY_NAMES:
        return header->keys * sizeof(uint32_t);
    case SECTION_EXTENSION_OFFSETS:
        return (header->extensions + UINT64_C(1)) * sizeof(uint64_t);
    case SECTION_SIGNATURES:
        return signature_row_words(header->names) * SIGNATURE_ROWS * sizeof(uint64_t);
    case SECTION_BY_NAME:
    case SECTION_ENTRY_NAMES:
    case SECTION_ENTRY_PARENTS:
        return header->entries * sizeof(uint32_t);
    case SECTION_FOLDERS:
        return header->folders * sizeof(Folder);
    default:
        if (section < SECTION_COLUMNS || (section - SECTION_COLUMNS) % 2)
            return ANY_SIZE;
        bool by_name = section == column_blocks_section(COLUMN_EXTENSION);
        return groups_of(by_name ? names : header->entries, COLUMN_BLOCK) * sizeof(ColumnBlock);
    }
}

static bool may_be_absent(const Snapshot *snapshot, Section section) {
    if (section < SECTION_COLUMNS)
        return section == SECTION_RECORD_BYTES || section == SECTION_RECORD_OFFSETS;
    Column column = (section - SECTION_COLUMNS) / 2;
    return !(column_table[column].traits & COLUMN_IS_ESSENTIAL) && !column_is_present(snapshot, column);
}

// For a header that passes its checksum. So the file is as it was written, perhaps by a program that knew more.
static Status layout_error(const Snapshot *snapshot, const char *what, Error *error) {
    Status status = snapshot_damage_error(snapshot, what, error);
    error->system = ENOTSUP;
    return status;
}

static Status find_sections(Snapshot *snapshot, Error *error) {
    const SnapshotHeader *header = &snapshot->header;
    char tags[SECTION_COUNT][8];
    for (Section section = 0; section < SECTION_COUNT; section++)
        section_tag(section, tags[section]);
    // What version 1 has in its place serves only searches, so it is never read.
    if (header->version == 1)
        strncpy(tags[SECTION_NAME_STARTS], "first", sizeof *tags);
    uint64_t last = header->checksums_offset - SECTION_PADDING;
    for (uint32_t i = 0; i < header->section_count; i++) {
        const SectionSlot *slot = &header->sections[i];
        Section section = 0;
        while (section < SECTION_COUNT && memcmp(tags[section], slot->tag, sizeof slot->tag) != 0)
            section++;
        if (section == SECTION_COUNT && slot->flags & SECTION_REQUIRED)
            return error_set(
                error, STATUS_TOO_NEW, "the snapshot %s needs the section %s, which only a newer warpfind can read",
                quoted(snapshot->file).text, quoted_text((Text){slot->tag, strnlen(slot->tag, sizeof slot->tag)}).text);
        if (slot->offset < SNAPSHOT_PAGE || slot->offset % SECTION_ALIGNMENT || slot->offset > last ||
            slot->size > last - slot->offset)
            return layout_error(snapshot, "a section lies outside it", error);
        if (section < SECTION_COUNT)
            snapshot->sections[section] = (SectionExtent){slot->offset, slot->size};
    }
    for (Section section = 0; section < SECTION_COUNT; section++) {
        if (!snapshot->sections[section].offset && may_be_absent(snapshot, section))
            continue;
        uint64_t size = expected_size(header, section);
        if (!snapshot->sections[section].offset || (size != ANY_SIZE && size != snapshot->sections[section].size))
            return layout_error(snapshot, "a section is missing or has the wrong size", error);
    }
    return STATUS_OK;
}

Status header_parse(Snapshot *snapshot, uint64_t file_size, Error *error) {
    const SnapshotHeader *header = &snapshot->header;
    if (memcmp(header->magic, SNAPSHOT_MAGIC, sizeof header->magic) != 0)
        return snapshot_damage_error(snapshot, "it does not start as a snapshot does", error);
    if (header->checksum != checksum_header(header))
        return snapshot_damage_error(snapshot, "its header fails its checksum", error);
    if (header->version > SNAPSHOT_VERSION)
        return error_set(error, STATUS_TOO_NEW,
                         "the snapshot %s has format version %u, and this program reads up to %d; use a newer warpfind",
                         quoted(snapshot->file).text, header->version, SNAPSHOT_VERSION);
    if (header->file_size != file_size)
        return snapshot_damage_error(snapshot, file_size < header->file_size ? "it is cut short" : "it is too long",
                                     error);
    uint64_t end = header->checksums_offset;
    bool sound = header->version > 0 && end > SNAPSHOT_PAGE && end % SNAPSHOT_PAGE == 0 && end < file_size &&
                 file_size - end == (end / SNAPSHOT_PAGE - 1) * sizeof(uint64_t) &&
                 header->section_count <= SECTION_SLOTS && header->entries <= MAX_ENTRIES &&
                 header->names <= header->entries && (header->names || !header->entries) &&
                 header->keys <= header->names && header->folders <= header->entries && header->extensions > 0 &&
                 header->extensions - 1 <= header->names && header->max_depth <= MAX_DEPTH;
    if (!sound)
        return layout_error(snapshot, "its header contradicts itself", error);
    return find_sections(snapshot, error);
}
