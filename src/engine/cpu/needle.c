#include "engine/cpu/needle.h"

#include "engine/cpu/readahead.h"
#include "index-format/signature.h"

static Probe probe_at(const Needle *needle, Text literal, size_t at, bool anchored) {
    if (needle->cased)
        return (Probe){(int8_t)((int)at - anchored), 0, (uint8_t)literal.data[at]};
    uint8_t value = ascii_fold((uint8_t)literal.data[at]);
    return (Probe){(int8_t)((int)at - anchored), value >= 'a' && value <= 'z' ? 32 : 0, value};
}

// The leading probes lie far apart, since neighbouring bytes of names tend to come together.
static void make_probes(Needle *needle, Text literal) {
    bool anchored = literal.size > 0 && literal.data[0] == 0;
    needle->exact = literal.size <= MAX_PROBES;
    size_t size = min_u64(literal.size, MAX_PROBES);
    if (size == anchored || literal.data[anchored] == 0) {
        needle->exact = false;
        return;
    }
    size_t leading[LEADING_PROBES] = {0, size / 2, size - 1};
    ProbeSet *set = &needle->probes;
    for (size_t i = 0; i < LEADING_PROBES; i++)
        set->probes[set->count++] = probe_at(needle, literal, leading[i], anchored);
    for (size_t at = 1; at + 1 < size; at++)
        if (at != leading[1])
            set->probes[set->count++] = probe_at(needle, literal, at, anchored);
}

static void find_rows(Needle *needle, const Snapshot *snapshot, Text literal) {
    uint64_t row_size = signature_row_words(snapshot->header.names) * sizeof(uint64_t);
    size_t trigrams = literal.size > 2 && row_size ? literal.size - 2 : 0;
    size_t count = min_u64(trigrams, NEEDLE_ROWS);
    uint64_t offsets[NEEDLE_ROWS] = {0};
    for (size_t i = 0; i < count; i++)
        offsets[i] = signature_row(literal.data + (count > 1 ? i * (trigrams - 1) / (count - 1) : 0)) * row_size;
    readahead_ranges(snapshot, SECTION_SIGNATURES, offsets, count, row_size);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *row = snapshot_bytes(snapshot, SECTION_SIGNATURES, offsets[i], row_size);
        if (row)
            needle->rows[needle->row_count++] = row;
    }
}

void needle_make(Needle *needle, const Snapshot *snapshot, Text literal) {
    *needle = (Needle){.ascii = text_is_ascii(literal)};
    make_probes(needle, literal);
    find_rows(needle, snapshot, literal);
}

void needle_make_cased(Needle *needle, const Snapshot *snapshot, Text literal) {
    *needle = (Needle){.ascii = true, .cased = true};
    make_probes(needle, literal);
    find_rows(needle, snapshot, literal);
}

uint32_t needle_count_blocks(const Needle *needle, const Snapshot *snapshot) {
    uint32_t count = 0;
    for (uint32_t tile = 0; tile < groups_of(snapshot->header.names, TILE_IDS); tile++)
        count += bits_count(needle_reach(needle, tile));
    return count;
}

// The strings between two offsets of a heap. The NUL before them is checked too, since a probe may read it.
static Text read_strings(const Snapshot *snapshot, Section section, uint64_t first, uint64_t end) {
    enum { MAX_BLOCK_SIZE = NAME_BLOCK * (MAX_NAME_SIZE + 1) * TEXT_KEY_GROWTH };
    bool valid = first > 0 && first <= end && end - first <= MAX_BLOCK_SIZE;
    const char *bytes = snapshot_bytes(snapshot, section, valid ? first - 1 : UINT64_MAX, end - first + 1);
    return bytes ? (Text){bytes + 1, end - first} : (Text){0};
}

BlockText block_text_read(const Snapshot *snapshot, uint32_t block, uint64_t stored, uint64_t keyed) {
    const NameBlock *pair = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_BLOCKS, NameBlock, block, 2);
    if (!pair)
        return (BlockText){0};
    BlockText text = {.keyed = pair->keyed};
    if (stored & ~text.keyed)
        text.names = read_strings(snapshot, SECTION_NAME_BYTES, pair[0].offset, pair[1].offset);
    if (keyed & text.keyed) {
        uint32_t count = bits_count(text.keyed);
        const uint64_t *offsets = SNAPSHOT_ITEMS(snapshot, SECTION_KEY_OFFSETS, uint64_t, pair->keys_before, count + 1);
        if (offsets)
            text.keys = read_strings(snapshot, SECTION_KEY_BYTES, offsets[0], offsets[count]);
    }
    return text;
}

uint64_t needle_find(const Needle *needle, const Kernels *kernels, const BlockText *text, uint64_t wanted) {
    if (!needle->probes.count)
        return wanted;
    uint64_t found = 0;
    if (needle->ascii && wanted & ~text->keyed)
        found = kernels->find(&needle->probes, text->names.data, text->names.size) & ~text->keyed;
    if (wanted & text->keyed)
        found |= kernels->deposit(kernels->find(&needle->probes, text->keys.data, text->keys.size), text->keyed);
    return found & wanted;
}

static uint64_t find_in_block(const Needle *needle, const Workers *workers, uint32_t block, uint64_t wanted) {
    const Snapshot *snapshot = workers->snapshot;
    if (!needle->cased) {
        BlockText text = block_text_read(snapshot, block, needle->ascii ? wanted : 0, wanted);
        return needle_find(needle, workers->kernels, &text, wanted);
    }
    const NameBlock *pair = SNAPSHOT_ITEMS(snapshot, SECTION_NAME_BLOCKS, NameBlock, block, 2);
    Text names = pair ? read_strings(snapshot, SECTION_NAME_BYTES, pair[0].offset, pair[1].offset) : (Text){0};
    return workers->kernels->find(&needle->probes, names.data, names.size) & wanted;
}

void needle_filter(const Needle *needle, const Workers *workers, Tile *tile) {
    uint64_t reach = needle_reach(needle, tile->first / TILE_IDS);
    EACH_BIT (word, tile->present) {
        uint64_t wanted = reach >> word & 1 ? tile->words[word] : 0;
        if (wanted)
            wanted = find_in_block(needle, workers, tile_id(tile, word, 0) / NAME_BLOCK, wanted);
        tile_put(tile, word, wanted);
    }
}
