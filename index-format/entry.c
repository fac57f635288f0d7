#include "index-format/entry.h"

#include <assert.h>
#include <sys/stat.h>

// A string of a heap whose offsets are 64 bits wide.
static Text heap_text(const Snapshot *snapshot, Section bytes_section, Section offsets_section, uint64_t index) {
    const uint64_t *offsets = SNAPSHOT_ITEMS(snapshot, offsets_section, uint64_t, index, 2);
    if (!offsets)
        return (Text){"", 0};
    uint64_t offset = offsets[0];
    uint64_t size = offsets[1] - offset;
    const char *bytes = snapshot_bytes(snapshot, bytes_section, size ? offset : UINT64_MAX, size);
    return bytes ? (Text){bytes, size - 1} : (Text){"", 0};
}

KeyedName name_keyed(const Snapshot *snapshot, uint32_t name) {
    Text text = name_text(snapshot, name);
    const NameBlock *block =
        text_is_ascii(text) ? NULL : SNAPSHOT_ITEMS(snapshot, SECTION_NAME_BLOCKS, NameBlock, name / NAME_BLOCK, 1);
    if (!block)
        return (KeyedName){text, text};
    uint64_t earlier = block->keyed & ((UINT64_C(1) << name % NAME_BLOCK) - 1);
    uint64_t key = block->keys_before + (uint64_t)__builtin_popcountll(earlier);
    return (KeyedName){text, heap_text(snapshot, SECTION_KEY_BYTES, SECTION_KEY_OFFSETS, key)};
}

BlockPlaces name_block_places(const Snapshot *snapshot, uint32_t block) {
    static const uint64_t no_starts;
    const NameBlock *pair = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_BLOCKS, NameBlock, block, 2);
    IdRange places = pair ? (IdRange){pair[0].first_place, pair[1].first_place} : (IdRange){0};
    const uint64_t *starts = NULL;
    if (places.first < places.end && places.end <= snapshot->header.entries)
        starts = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_STARTS, uint64_t, places.first / 64,
                                places.end / 64 - places.first / 64 + 1);
    if (starts)
        return (BlockPlaces){places, starts};
    snapshot_mark_damaged(snapshot);
    return (BlockPlaces){.starts = &no_starts};
}

IdRange name_places(const Snapshot *snapshot, uint32_t name) {
    BlockPlaces block = name_block_places(snapshot, name / NAME_BLOCK);
    uint32_t word = block.places.first / 64;
    uint64_t bits = *block.starts & UINT64_MAX << block.places.first % 64;
    IdRange places = {0};
    for (uint32_t passed = 0; passed <= name % NAME_BLOCK + 1; passed++, bits &= bits - 1) {
        for (; !bits && word < block.places.end / 64; word++)
            bits = *++block.starts;
        places = (IdRange){places.end, bits ? word * 64 + (uint32_t)__builtin_ctzll(bits) : NO_ID};
    }
    if (places.end <= block.places.end)
        return places;
    snapshot_mark_damaged(snapshot);
    return (IdRange){0};
}

Text extension_text(const Snapshot *snapshot, uint32_t rank) {
    return heap_text(snapshot, SECTION_EXTENSION_BYTES, SECTION_EXTENSION_OFFSETS, rank);
}

static KeyedName extension_keyed(const Snapshot *snapshot, uint32_t rank) {
    Text key = extension_text(snapshot, rank);
    return (KeyedName){key, key};
}

static uint32_t search(const Snapshot *snapshot, KeyedName (*get)(const Snapshot *, uint32_t), uint32_t count,
                       KeyedName wanted, bool *found) {
    uint32_t low = 0;
    *found = false;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        int order = text_compare_names(get(snapshot, middle), wanted);
        *found = order == 0;
        if (*found)
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

uint32_t name_search(const Snapshot *snapshot, KeyedName name, bool *found) {
    return search(snapshot, name_keyed, snapshot->header.names, name, found);
}

uint32_t extension_search(const Snapshot *snapshot, Text key, bool *found) {
    return search(snapshot, extension_keyed, snapshot->header.extensions, (KeyedName){key, key}, found);
}

// The bytes of `count` names, with the NULs between them. Empty on damage.
static Text run_text(const Snapshot *snapshot, uint32_t first, uint32_t count) {
    const uint32_t *offsets = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_OFFSETS, uint32_t, first, count + 1);
    const NameBlock *block = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_BLOCKS, NameBlock, first / NAME_BLOCK, 1);
    if (!offsets || !block)
        return (Text){"", 0};
    uint32_t size = offsets[count] - offsets[0];
    const char *bytes = snapshot_bytes(snapshot, SECTION_NAME_BYTES, name_offset(block, offsets[0]), size);
    return bytes ? (Text){bytes, size} : (Text){"", 0};
}

// Names are judged by their lengths, and then by their bytes.
uint32_t name_equal_run(const Snapshot *older, uint32_t old_name, const Snapshot *newer, uint32_t new_name,
                        uint32_t count) {
    const uint32_t *a = SNAPSHOT_ITEMS(older, SECTION_NAME_OFFSETS, uint32_t, old_name, count + 1);
    const uint32_t *b = SNAPSHOT_ITEMS(newer, SECTION_NAME_OFFSETS, uint32_t, new_name, count + 1);
    if (!a || !b)
        return 0;
    uint32_t same = 0;
    while (same < count && a[same + 1] - b[same + 1] == a[0] - b[0])
        same++;
    while (same > 0 && !text_equal(run_text(older, old_name, same), run_text(newer, new_name, same)))
        same /= 2;
    return same;
}

EntryType entry_type(const Snapshot *snapshot, uint32_t entry) {
    uint32_t type = entry_flags(snapshot, entry) & ENTRY_TYPE_MASK;
    if (type < TYPE_COUNT)
        return (EntryType)type;
    snapshot_mark_damaged(snapshot);
    return TYPE_FILE;
}

EntryFacts entry_facts(const Snapshot *snapshot, uint32_t entry) {
    EntryFacts facts;
    for (Column column = 0; column < FACT_COUNT; column++)
        facts.value[column] = column_value(snapshot, column, entry);
    return facts;
}

void entry_read_facts(const Snapshot *snapshot, uint32_t first, uint32_t count, EntryFacts *facts) {
    assert(count <= COLUMN_BLOCK);
    int64_t values[COLUMN_BLOCK];
    for (Column column = 0; column < FACT_COUNT; column++) {
        column_read(snapshot, column, first, count, values);
        for (uint32_t i = 0; i < count; i++)
            facts[i].value[column] = values[i];
    }
}

uint32_t folder_above(const Snapshot *snapshot, uint32_t folder, uint32_t depth) {
    for (Folder row; folder != NO_ID && (row = folder_get(snapshot, folder)).depth > depth;)
        folder = row.parent;
    return folder;
}

// A first child directly follows its folder.
uint32_t entry_folder(const Snapshot *snapshot, uint32_t entry) {
    uint32_t folder = entry + UINT64_C(1) < snapshot->header.entries ? entry_parent(snapshot, entry + 1) : NO_ID;
    return folder != NO_ID && folder_get(snapshot, folder).entry == entry ? folder : NO_ID;
}

uint32_t entry_end(const Snapshot *snapshot, uint32_t entry) {
    uint32_t folder = entry_folder(snapshot, entry);
    return (uint32_t)max_u64(entry + 1, folder == NO_ID ? 0 : folder_get(snapshot, folder).end);
}

bool facts_differ(const EntryFacts *a, const EntryFacts *b) {
    for (Column column = 0; column < FACT_COUNT; column++)
        if (a->value[column] != b->value[column] && column_table[column].traits & COLUMN_IS_CHANGE)
            return true;
    return false;
}

static const struct {
    const char *name;
    uint32_t mode;
} types[TYPE_COUNT] = {
    [TYPE_FILE] = {"file", S_IFREG}, [TYPE_DIR] = {"dir", S_IFDIR},        [TYPE_LINK] = {"link", S_IFLNK},
    [TYPE_FIFO] = {"fifo", S_IFIFO}, [TYPE_SOCKET] = {"socket", S_IFSOCK}, [TYPE_BLOCK] = {"block", S_IFBLK},
    [TYPE_CHAR] = {"char", S_IFCHR},
};

EntryType type_of_mode(uint32_t mode) {
    for (EntryType type = 0; type < TYPE_COUNT; type++)
        if (types[type].mode == (mode & S_IFMT))
            return type;
    return TYPE_FILE;
}

const char *type_name(EntryType type) {
    return types[type < TYPE_COUNT ? type : TYPE_FILE].name;
}
