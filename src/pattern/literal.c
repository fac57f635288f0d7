#include "pattern/literal.h"

#include "base/utf8.h"

// How rare a byte is in a mix of prose, code and machine code: a guess, which only speed depends on.
static unsigned rarity(uint8_t byte, bool caseless) {
    static const char common_first[] = " etaoinsr\nl_cd\"up/m.h-f0=g,1()<>b:2yv;HE*SwxTAkILCR3N4PDO8M56UF9B7G";
    const char *place = memchr(common_first, caseless ? ascii_fold(byte) : byte, sizeof common_first - 1);
    if (place)
        return (unsigned)(place - common_first);
    return byte >= 0xc0 ? 30 : sizeof common_first; // a script's letters share their first bytes
}

static LiteralProbe probe_at(const Literal *literal, size_t offset) {
    uint8_t byte = (uint8_t)literal->text.data[offset];
    uint8_t fold = literal->caseless && (uint8_t)(ascii_fold(byte) - 'a') < 26 ? 0x20 : 0;
    return (LiteralProbe){offset, (uint8_t)(byte | fold), fold};
}

Literal literal_make(Text text, bool caseless, SimdLevel level) {
    Literal literal = {.text = text, .caseless = caseless, .level = level};
    size_t first = 0;
    for (size_t at = 1; at < text.size; at++) {
        if (rarity((uint8_t)text.data[at], caseless) > rarity((uint8_t)text.data[first], caseless))
            first = at;
    }
    // A second byte of the same value would pass all through a run of it, and a neighbour tends to come with the first.
    size_t second = first;
    unsigned best = 0;
    for (size_t at = 0; at < text.size; at++) {
        bool differs = ascii_fold((uint8_t)text.data[at]) != ascii_fold((uint8_t)text.data[first]);
        bool apart = at + 1 < first || at > first + 1;
        unsigned score = 1 + (differs ? 1 + rarity((uint8_t)text.data[at], caseless) : 0) + (apart ? 8 : 0);
        if (at != first && score > best) {
            best = score;
            second = at;
        }
    }
    literal.probes[0] = probe_at(&literal, first);
    literal.probes[1] = probe_at(&literal, second);
    return literal;
}

bool literal_is_at(const Literal *literal, const char *place) {
    if (!literal->caseless)
        return memcmp(place, literal->text.data, literal->text.size) == 0;
    return ascii_equal_folded(place, literal->text.data, literal->text.size);
}

typedef uint8_t Bytes16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t Words2 __attribute__((vector_size(16)));

static Words2 probe_16(LiteralProbe probe, const char *place) {
    return (Words2)((*(const Bytes16 *)(place + probe.offset) | probe.fold) == probe.byte);
}

const char *literal_find(const Literal *literal, const char *from, const char *end) {
    if ((size_t)(end - from) < literal->text.size)
        return NULL;
    const char *last = end - literal->text.size;
#ifdef __x86_64__
    if (literal->level >= SIMD_AVX2)
        from = literal_skip_avx2(literal, from, last);
#endif
    LiteralProbe first = literal->probes[0], second = literal->probes[1];
    for (; last - from >= 15; from += 16) {
        Words2 passed = probe_16(first, from) & probe_16(second, from);
        for (size_t half = 0; (passed[0] | passed[1]) && half < 2; half++) {
            for (uint64_t bits = passed[half] & 0x0101010101010101U; bits; bits &= bits - 1) {
                const char *place = from + half * 8 + __builtin_ctzll(bits) / 8;
                if (literal_is_at(literal, place))
                    return place;
            }
        }
    }
    for (; from <= last; from++) {
        if (((uint8_t)from[first.offset] | first.fold) == first.byte && literal_is_at(literal, from))
            return from;
    }
    return NULL;
}
