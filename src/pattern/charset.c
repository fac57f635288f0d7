#include "pattern/charset.h"

void *heap_allocate(Heap *heap, size_t size) {
    void *block = heap->failed ? NULL : arena_allocate(&heap->arena, size);
    heap->failed = !block;
    return block;
}

// The first range that does not end before `character`.
static uint32_t find_range(const CharSet *set, uint32_t character) {
    uint32_t low = 0;
    for (uint32_t high = set->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (set->ranges[middle].last < character)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void charset_add_range(Heap *heap, CharSet *set, uint32_t first, uint32_t last) {
    for (; first <= last && first < FIRST_NON_ASCII; first++)
        set->ascii[first / 64] |= UINT64_C(1) << first % 64;
    if (first > last)
        return;
    if (set->count == set->capacity) {
        uint32_t capacity = set->capacity * 2 + 2;
        CharRange *ranges = heap_allocate(heap, capacity * sizeof *ranges);
        if (!ranges)
            return;
        if (set->count)
            memcpy(ranges, set->ranges, set->count * sizeof *ranges);
        set->ranges = ranges;
        set->capacity = capacity;
    }
    uint32_t start = find_range(set, first - 1);
    uint32_t end = start;
    for (; end < set->count && set->ranges[end].first <= last + 1; end++) {
        first = (uint32_t)min_u64(first, set->ranges[end].first);
        last = (uint32_t)max_u64(last, set->ranges[end].last);
    }
    memmove(set->ranges + start + 1, set->ranges + end, (set->count - end) * sizeof *set->ranges);
    set->ranges[start] = (CharRange){first, last};
    set->count = set->count + 1 - (end - start);
}

void charset_add(Heap *heap, CharSet *set, uint32_t character) {
    charset_add_range(heap, set, character, character);
}

void charset_add_set(Heap *heap, CharSet *set, const CharSet *other) {
    set->ascii[0] |= other->ascii[0];
    set->ascii[1] |= other->ascii[1];
    for (uint32_t i = 0; i < other->count; i++)
        charset_add_range(heap, set, other->ranges[i].first, other->ranges[i].last);
}

bool charset_add_class(CharSet *set, Text name) {
    // Pairs of first and last. No name holds a NUL, so `cntrl` does without.
    static const char classes[][2][10] = {
        {"alnum", "09AZaz"}, {"alpha", "AZaz"},     {"blank", "\t\t  "}, {"cntrl", "\x01\x1f\x7f\x7f"},
        {"digit", "09"},     {"graph", "!~"},       {"lower", "az"},     {"print", " ~"},
        {"upper", "AZ"},     {"punct", "!/:@[`{~"}, {"space", "\t\r  "}, {"xdigit", "09AFaf"},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (!text_equal(name, text_of(classes[i][0])))
            continue;
        for (const char *pair = classes[i][1]; *pair; pair += 2)
            charset_add_range(NULL, set, (uint8_t)pair[0], (uint8_t)pair[1]);
        return true;
    }
    return false;
}

void charset_fold_ascii(CharSet *set) {
    const uint64_t capitals = ((UINT64_C(1) << 26) - 1) << ('A' - 64);
    uint64_t letters = (set->ascii[1] | set->ascii[1] >> ('a' - 'A')) & capitals;
    set->ascii[1] |= letters | letters << ('a' - 'A');
}

CharSet charset_inverse(Heap *heap, const CharSet *set, CharRange others) {
    CharSet inverse = {{~set->ascii[0], ~set->ascii[1]}};
    uint32_t next = others.first;
    for (uint32_t i = 0; i < set->count; i++) {
        charset_add_range(heap, &inverse, next, (uint32_t)min_u64(set->ranges[i].first - 1, others.last));
        next = (uint32_t)max_u64(next, set->ranges[i].last + 1);
    }
    charset_add_range(heap, &inverse, next, others.last);
    return inverse;
}

bool charset_has(const CharSet *set, uint32_t character) {
    if (character < FIRST_NON_ASCII)
        return set->ascii[character / 64] >> character % 64 & 1;
    return charset_covers(set, (CharRange){character, character});
}

bool charset_covers(const CharSet *set, CharRange range) {
    uint32_t at = find_range(set, range.first);
    return at < set->count && set->ranges[at].first <= range.first && set->ranges[at].last >= range.last;
}

bool charset_equal(const CharSet *a, const CharSet *b) {
    return a->ascii[0] == b->ascii[0] && a->ascii[1] == b->ascii[1] && a->count == b->count &&
           (!a->count || !memcmp(a->ranges, b->ranges, a->count * sizeof *a->ranges));
}

bool charset_is_only(const CharSet *set, uint8_t character) {
    return !set->count && set->ascii[character / 64] == UINT64_C(1) << character % 64 && !set->ascii[character < 64];
}
