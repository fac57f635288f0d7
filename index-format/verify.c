// Checks every page, and then that the sections say the same: what checksums cannot show of a faulty writer.
#include "index-format/entry.h"
#include "index-format/signature.h"
#include "index-format/state.h"

typedef struct {
    const Snapshot *snapshot;
    const uint64_t *signatures;
    bool same_keys; // else the keys cannot be made again here
    int out_of_memory;
} Verifier;

static bool has_signature(const Verifier *verifier, uint32_t name, Text key) {
    uint64_t words = signature_row_words(verifier->snapshot->header.names);
    uint32_t block = name / NAME_BLOCK;
    for (size_t i = 0; i < key.size; i++)
        if (!(verifier->signatures[signature_row(key.data + i - 1) * words + block / 64] >> block % 64 & 1))
            return false;
    return true;
}

static bool is_terminated(Text text) {
    return strnlen(text.data, text.size + 1) == text.size;
}

// Whether a place in SECTION_BY_NAME follows from the one before, and is marked if it is a name's first.
static bool place_is_sound(const Snapshot *snapshot, uint32_t place) {
    const SnapshotHeader *header = &snapshot->header;
    uint32_t entry = place < header->entries ? snapshot_u32(snapshot, SECTION_BY_NAME, place) : NO_ID;
    uint32_t name = place < header->entries ? entry_name(snapshot, entry) : header->names;
    uint32_t before = place ? snapshot_u32(snapshot, SECTION_BY_NAME, place - 1) : 0;
    uint32_t step = name - (place ? entry_name(snapshot, before) : NO_ID);
    if (step > 1 || (step == 0 && (entry <= before || place == header->entries)))
        return false;
    if (header->version == 1)
        return true;
    const uint64_t *word = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_STARTS, uint64_t, place / 64, 1);
    if (!word || (*word >> place % 64 & 1) != step)
        return false;
    if (!step || (name % NAME_BLOCK && name < header->names))
        return true;
    const NameBlock *block = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_BLOCKS, NameBlock, groups_of(name, NAME_BLOCK), 1);
    return block && block->first_place == place;
}

static bool name_is_sound(const Verifier *verifier, uint32_t id, Buffer *key) {
    const Snapshot *snapshot = verifier->snapshot;
    const NameBlock *block = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_BLOCKS, NameBlock, id / NAME_BLOCK, 2);
    KeyedName name = name_keyed(snapshot, id);
    bool keyed = !text_is_ascii(name.name);
    if (!block || !is_terminated(name.name) || !is_terminated(name.key) || (name.name.size && name.name.data[-1]) ||
        (name.key.size && name.key.data[-1]) || (block->keyed >> id % NAME_BLOCK & 1) != keyed ||
        block[1].keys_before - block->keys_before != (uint32_t)__builtin_popcountll(block->keyed))
        return false;
    if (id % NAME_BLOCK == 0 && name.name.data != snapshot_bytes(snapshot, SECTION_NAME_BYTES, block->offset, 1))
        return false;
    uint32_t earlier_keys = (uint32_t)__builtin_popcountll(block->keyed & ((UINT64_C(1) << id % NAME_BLOCK) - 1));
    if (keyed && snapshot_u32(snapshot, SECTION_KEY_NAMES, block->keys_before + earlier_keys) != id)
        return false;
    key->size = 0;
    if (keyed && !verifier->same_keys)
        buffer_append_text(key, name.key);
    else
        text_append_key(key, name.name);
    Text extension = extension_text(snapshot, (uint32_t)column_value(snapshot, COLUMN_EXTENSION, id));
    return (!keyed || text_equal(name.key, buffer_text(key))) &&
           text_equal(extension, text_extension(buffer_text(key))) &&
           (id == 0 || text_compare_names(name_keyed(snapshot, id - 1), name) < 0) &&
           has_signature(verifier, id, name.key);
}

static bool values_are_sound(const Snapshot *snapshot, Column column, uint32_t block, uint32_t count) {
    ColumnSlice slice = column_slice(snapshot, column, block);
    for (uint32_t i = 0; slice.block.index_bits && i < slice.block.last_index; i++)
        if (column_table_code(&slice.block, slice.codes, i) >= column_table_code(&slice.block, slice.codes, i + 1))
            return false;
    for (uint32_t i = 0; slice.block.index_bits && i < count; i++) {
        uint32_t byte = ((const uint8_t *)slice.codes)[column_index_byte(&slice.block, i)];
        if (column_index_within(&slice.block, byte, i) > slice.block.last_index)
            return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        int64_t value = column_slice_value(&slice, i);
        if (value == VALUE_UNKNOWN ? !slice.block.has_unknown
                                   : value < slice.block.minimum || value > slice.block.maximum)
            return false;
    }
    return true;
}

static void verify_names(void *context, size_t block, unsigned worker) {
    (void)worker;
    Verifier *verifier = context;
    uint32_t first = (uint32_t)(block * COLUMN_BLOCK);
    uint32_t count = (uint32_t)min_u64(COLUMN_BLOCK, verifier->snapshot->header.names - first);
    Buffer key = {0};
    bool sound = values_are_sound(verifier->snapshot, COLUMN_EXTENSION, (uint32_t)block, count);
    for (uint32_t id = first; id < first + count && sound; id++)
        sound = name_is_sound(verifier, id, &key);
    if (key.failed)
        __atomic_store_n(&verifier->out_of_memory, 1, __ATOMIC_RELAXED);
    else if (!sound)
        snapshot_mark_damaged(verifier->snapshot);
    buffer_free(&key);
}

// Whether an entry lies in its parent's range, and what follows it there is its next sibling.
static bool entry_is_sound(const Snapshot *snapshot, uint32_t entry) {
    uint32_t parent = entry_parent(snapshot, entry);
    uint32_t name = entry_name(snapshot, entry);
    uint32_t end = entry_end(snapshot, entry);
    int64_t depth = column_value(snapshot, COLUMN_DEPTH, entry);
    Folder above = {.end = snapshot->header.entries, .depth = UINT32_MAX};
    if (parent != NO_ID)
        above = folder_get(snapshot, parent);
    if ((parent != NO_ID && entry <= above.entry) || end > above.end || depth != (uint32_t)(above.depth + 1) ||
        depth > snapshot->header.max_depth)
        return false;
    if (end < above.end && (entry_parent(snapshot, end) != parent || entry_name(snapshot, end) <= name))
        return false;
    uint32_t folder = entry_folder(snapshot, entry);
    Folder own = folder == NO_ID ? (Folder){.parent = parent, .name = name, .depth = (uint32_t)depth}
                                 : folder_get(snapshot, folder);
    return own.parent == parent && own.name == name && own.depth == depth &&
           (entry_flags(snapshot, entry) & ENTRY_TYPE_MASK) < TYPE_COUNT;
}

static void verify_entries(void *context, size_t block, unsigned worker) {
    (void)worker;
    const Snapshot *snapshot = ((const Verifier *)context)->snapshot;
    uint32_t first = (uint32_t)(block * COLUMN_BLOCK);
    uint32_t count = (uint32_t)min_u64(COLUMN_BLOCK, snapshot->header.entries - first);
    bool sound = true;
    for (Column column = 0; column < COLUMN_EXTENSION; column++)
        sound = sound && values_are_sound(snapshot, column, (uint32_t)block, count);
    for (uint32_t entry = first; entry < first + count && sound; entry++)
        sound = entry_is_sound(snapshot, entry) && place_is_sound(snapshot, entry);
    if (!sound)
        snapshot_mark_damaged(snapshot);
}

static bool tables_are_sound(const Snapshot *snapshot) {
    const SnapshotHeader *header = &snapshot->header;
    for (uint32_t folder = 0; folder < header->folders; folder++) {
        uint32_t entry = folder_get(snapshot, folder).entry;
        if (entry_folder(snapshot, entry) != folder || (folder && folder_get(snapshot, folder - 1).entry >= entry))
            return false;
    }
    for (uint32_t rank = 1; rank < header->extensions; rank++) {
        Text before = extension_text(snapshot, rank - 1);
        Text after = extension_text(snapshot, rank);
        if (!is_terminated(before) || !is_terminated(after) ||
            text_compare_names((KeyedName){before, before}, (KeyedName){after, after}) >= 0)
            return false;
    }
    // These two mark the damage that they meet.
    size_t hidden;
    snapshot_hidden(snapshot, &hidden);
    SnapshotNote note;
    for (uint64_t position = 0; snapshot_next_note(snapshot, &position, &note);) {
    }
    return records_are_sound(snapshot) && place_is_sound(snapshot, header->entries);
}

Status snapshot_verify(const Snapshot *snapshot, Pool *pool, Error *error) {
    const SnapshotHeader *header = &snapshot->header;
    Verifier verifier = {snapshot, .same_keys = snapshot_is_native(snapshot)};
    if (snapshot_check_extent(snapshot, (SectionExtent){SNAPSHOT_PAGE, header->checksums_offset - SNAPSHOT_PAGE},
                              pool)) {
        verifier.signatures = snapshot_section(snapshot, SECTION_SIGNATURES, NULL);
        pool_run(pool, groups_of(header->names, COLUMN_BLOCK), verify_names, &verifier);
        pool_run(pool, groups_of(header->entries, COLUMN_BLOCK), verify_entries, &verifier);
        if (!tables_are_sound(snapshot))
            snapshot_mark_damaged(snapshot);
    }
    return verifier.out_of_memory ? error_no_memory(error) : snapshot_status(snapshot, error);
}
