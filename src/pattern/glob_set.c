// A bit-parallel NFA. Each place in a glob, before an item or at its end, is one bit of the state, and a character
// moves all of them with one AND and one shift. A DFA would be quicker still, but a few stars can make it explode.
//
// No glob straddles two words of the state, so each word runs over the subject by itself, in a register, until no bit
// is left. That is after a character or two, except for globs that start with a star. Those share words, and the
// subject's last character rules most of them out beforehand.
#include "pattern/glob_set.h"

enum { WORD_BITS = 64 };

typedef struct GlobWord {
    struct GlobWord *next;
    uint64_t starts;
    uint64_t ends;
    uint64_t lasts;                  // the items that can read a subject's last character
    uint64_t loops;                  // ITEM_ANY
    uint64_t folders;                // ITEM_FOLDERS
    uint64_t wide;                   // the items that read characters beyond ASCII
    uint64_t reads[FIRST_NON_ASCII]; // for each character, the items that read it
    const CharSet *sets[WORD_BITS];
    uint32_t values[WORD_BITS]; // at the ends
    size_t used;
} GlobWord;

typedef struct LongGlob {
    struct LongGlob *next;
    Glob glob;
    uint32_t value;
} LongGlob;

// Adds the places that the state reaches without reading.
static inline uint64_t skip_optional(const GlobWord *word, uint64_t state) {
    for (uint64_t fresh = state; (fresh &= word->loops | word->folders); state |= fresh)
        fresh = (fresh << 1 | (fresh & word->folders) << 3) & ~state;
    return state;
}

static void add_item(GlobWord *word, const GlobItem *item) {
    uint64_t bit = UINT64_C(1) << word->used;
    word->sets[word->used++] = &item->set;
    word->loops |= item->kind == ITEM_ANY ? bit : 0;
    word->folders |= item->kind == ITEM_FOLDERS ? bit : 0;
    word->wide |= item->set.count ? bit : 0;
    for (size_t half = 0; half < 2; half++)
        for (uint64_t members = item->set.ascii[half]; members; members &= members - 1)
            word->reads[half * 64 + (size_t)__builtin_ctzll(members)] |= bit;
}

static void add_to_word(GlobWord *word, Glob glob, uint32_t value) {
    size_t first = word->used;
    for (size_t i = 0; i < glob.count; i++)
        add_item(word, &glob.items[i]);
    uint64_t end = UINT64_C(1) << word->used;
    for (size_t place = first; place < word->used; place++)
        if (skip_optional(word, UINT64_C(2) << place) & end)
            word->lasts |= UINT64_C(1) << place;
    word->starts |= skip_optional(word, UINT64_C(1) << first);
    word->ends |= end;
    word->values[word->used++] = value;
}

void glob_set_add(GlobSet *set, Heap *heap, Glob glob, uint32_t value) {
    set->on_bytes = glob.on_bytes;
    if (glob.count >= WORD_BITS) {
        LongGlob *added = heap_allocate(heap, sizeof *added);
        if (added) {
            *added = (LongGlob){set->long_globs, glob, value};
            set->long_globs = added;
        }
        return;
    }
    GlobWord **word = &set->unfilled[glob.count && glob.items[0].kind != ITEM_ONE];
    if (!*word || (*word)->used + glob.count >= WORD_BITS) {
        if (!(*word = heap_allocate(heap, sizeof **word)))
            return;
        (*word)->next = set->words;
        set->words = *word;
    }
    add_to_word(*word, glob, value);
}

static uint64_t read_wide(const GlobWord *word, uint64_t state, uint32_t character) {
    uint64_t readers = 0;
    for (uint64_t left = state & word->wide; left; left &= left - 1)
        if (charset_has(word->sets[__builtin_ctzll(left)], character))
            readers |= left & -left;
    return readers;
}

static uint64_t run_word(const GlobWord *word, uint64_t state, Text text, bool on_bytes) {
    for (size_t at = 0; state && at < text.size;) {
        uint8_t byte = (uint8_t)text.data[at];
        if (byte < FIRST_NON_ASCII) {
            state &= word->reads[byte];
            at++;
        } else {
            state = read_wide(word, state, glob_next_character(text, &at, on_bytes));
        }
        state = skip_optional(word, (state & word->loops) | (state & ~word->loops) << 1);
    }
    return state;
}

uint32_t glob_set_match(const GlobSet *set, const Text *pieces, size_t count) {
    Text last_piece = pieces[count - 1];
    uint8_t last = last_piece.size ? (uint8_t)last_piece.data[last_piece.size - 1] : FIRST_NON_ASCII;
    uint32_t best = 0;
    for (const GlobWord *word = set->words; word; word = word->next) {
        if (last < FIRST_NON_ASCII && !(word->reads[last] & word->lasts))
            continue;
        uint64_t state = word->starts;
        for (size_t i = 0; i < count; i++)
            state = run_word(word, state, pieces[i], set->on_bytes);
        for (state &= word->ends; state; state &= state - 1)
            best = (uint32_t)max_u64(best, word->values[__builtin_ctzll(state)]);
    }
    for (const LongGlob *long_glob = set->long_globs; long_glob; long_glob = long_glob->next)
        if (long_glob->value > best && glob_matches(long_glob->glob, pieces, count))
            best = long_glob->value;
    return best;
}
