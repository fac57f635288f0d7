// Keys. Between its slashes and invalid bytes, a text goes through four steps:
//
// 1. NFKD. This is a step of its own because folding turns U+0345 into a letter, which later marks may no longer be
//    ordered across.
// 2. Full case folding and NFKD again, without the invisible characters (Default_Ignorable_Code_Point).
// 3. Each character is dropped, respelled or kept, by the two tables below.
// 4. NFC. Dropping can bring marks together that are then out of order, so this starts by decomposing too.
//
// Snapshots store keys and are in their order, so a change here needs a new SNAPSHOT_VERSION.
#include <stdlib.h>
#include <utf8proc.h>

#include "base/text.h"

// Marks that people leave out when they type. Those of other scripts make another letter, and stay.
static const struct {
    int32_t first;
    int32_t last;
} dropped[] = {
    {0x0300, 0x036f}, // accents
    {0x0591, 0x05bd}, // Hebrew cantillation and vowels, with the punctuation among them left out
    {0x05bf, 0x05bf}, {0x05c1, 0x05c2}, {0x05c4, 0x05c5}, {0x05c7, 0x05c7}, {0x0610, 0x061a}, // Arabic signs
    {0x0640, 0x0640},                                                                         // tatweel
    {0x064b, 0x065f},                                                                         // vowels, madda and hamza
    {0x0670, 0x0670},                                                                         // superscript alef
    {0x06d6, 0x06dc},                                                                         // marks of the Quran
    {0x06df, 0x06e4}, {0x06e7, 0x06e8}, {0x06ea, 0x06ed}, {0xfb1e, 0xfb1e},                   // Hebrew varika
};

typedef struct {
    int32_t character;
    char typed[4];
} Spelling;

// Ascending. Latin letters with a stroke or without their dot, those that CLDR's Latin-ASCII spells as two, quotes,
// dashes, and alef with wasla. A slash can only have come from a compatibility form, and becomes the full-width one.
static const Spelling spellings[] = {
    {0x002f, "\xef\xbc\x8f"},
    {0x00ab, "\""},
    {0x00bb, "\""},
    {0x00e6, "ae"},
    {0x00f0, "d"},
    {0x00f8, "o"},
    {0x00fe, "th"},
    {0x0111, "d"},
    {0x0127, "h"},
    {0x0131, "i"},
    {0x0142, "l"},
    {0x014b, "n"},
    {0x0153, "oe"},
    {0x0167, "t"},
    {0x0180, "b"},
    {0x0183, "b"},
    {0x018c, "d"},
    {0x0195, "hv"},
    {0x019a, "l"},
    {0x01a3, "oi"},
    {0x01b6, "z"},
    {0x01e5, "g"},
    {0x0237, "j"},
    {0x0238, "db"},
    {0x0239, "qp"},
    {0x023c, "c"},
    {0x0247, "e"},
    {0x0249, "j"},
    {0x024d, "r"},
    {0x024f, "y"},
    {0x0268, "i"},
    {0x0275, "o"},
    {0x0289, "u"},
    {0x02a3, "dz"},
    {0x02a5, "dz"},
    {0x02a6, "ts"},
    {0x02aa, "ls"},
    {0x02ab, "lz"},
    {0x02b9, "'"},
    {0x02ba, "\""},
    {0x02bb, "'"},
    {0x02bc, "'"},
    {0x02bd, "'"},
    {0x05be, "-"},
    {0x05f3, "'"},
    {0x05f4, "\""},
    {0x0671, "\xd8\xa7"},
    {0x1d6b, "ue"},
    {0x1d7a, "th"},
    {0x1d7d, "p"},
    {0x1efb, "ll"},
    {0x2010, "-"},
    {0x2012, "-"},
    {0x2013, "-"},
    {0x2014, "-"},
    {0x2015, "-"},
    {0x2018, "'"},
    {0x2019, "'"},
    {0x201a, "'"},
    {0x201b, "'"},
    {0x201c, "\""},
    {0x201d, "\""},
    {0x201e, "\""},
    {0x201f, "\""},
    {0x2032, "'"},
    {0x2039, "'"},
    {0x203a, "'"},
    {0x2212, "-"},
    {0x2c61, "l"},
    {0x2c65, "a"},
    {0x2c66, "t"},
    {0x2e3a, "-"},
    {0x2e3b, "-"},
    {0x301d, "\""},
    {0x301e, "\""},
    {0x301f, "\""},
    {0xa733, "aa"},
    {0xa735, "ao"},
    {0xa737, "au"},
    {0xa739, "av"},
    {0xa73b, "av"},
    {0xa73d, "ay"},
    {0xa741, "k"},
    {0xa743, "k"},
    {0xa745, "k"},
    {0xa749, "l"},
    {0xa74b, "o"},
    {0xa74f, "oo"},
    {0xa751, "p"},
    {0xa757, "q"},
    {0xa759, "q"},
    {0xa75f, "v"},
    {0xa761, "vy"},
    {0xa765, "th"},
    {0xa767, "th"},
    {0xa793, "c"},
    {0xa799, "f"},
    {0xa7a1, "g"},
    {0xa7a3, "k"},
    {0xa7a5, "n"},
    {0xa7a7, "r"},
    {0xa7a9, "s"},
    {0xa7b9, "u"},
};

// Code points, on the stack while they are few.
typedef struct {
    int32_t *items;
    utf8proc_ssize_t count; // negative after a failure
    int32_t local[256];
} Points;

static void points_decompose(Points *points, Text text, utf8proc_option_t options) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    points->items = points->local;
    points->count =
        utf8proc_decompose(bytes, (utf8proc_ssize_t)text.size, points->local, COUNT_OF(points->local), options);
    if (points->count >= (utf8proc_ssize_t)COUNT_OF(points->local)) {
        // One more, for the NUL that utf8proc_reencode() writes.
        points->items = malloc((points->count + 1) * sizeof(int32_t));
        points->count = points->items ? utf8proc_decompose(bytes, (utf8proc_ssize_t)text.size, points->items,
                                                           points->count, options)
                                      : -1;
    }
}

// Turns the points into UTF-8 where they lie.
static Text points_encode(Points *points, utf8proc_option_t options) {
    if (points->count >= 0)
        points->count = utf8proc_reencode(points->items, points->count, options);
    return points->count < 0 ? (Text){"", 0} : (Text){(const char *)points->items, (size_t)points->count};
}

static void points_free(Points *points) {
    if (points->items != points->local)
        free(points->items);
}

static int compare_spellings(const void *wanted, const void *spelling) {
    return *(const int32_t *)wanted - ((const Spelling *)spelling)->character;
}

static void append_as_typed(Buffer *out, int32_t character) {
    if (character < 0x80 && character != '/') {
        buffer_append_byte(out, (char)character);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(dropped) && character >= dropped[i].first; i++)
        if (character <= dropped[i].last)
            return;
    const Spelling *spelling =
        bsearch(&character, spellings, COUNT_OF(spellings), sizeof *spellings, compare_spellings);
    if (spelling)
        buffer_append_string(out, spelling->typed);
    else
        text_append_character(out, (uint32_t)character);
}

// For valid UTF-8 without a slash.
static void append_key(Buffer *out, Text text) {
    Points decomposed;
    Points folded;
    Points ordered;
    points_decompose(&decomposed, text, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
    points_decompose(&folded, points_encode(&decomposed, 0),
                     UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    size_t start = out->size;
    for (utf8proc_ssize_t i = 0; i < folded.count; i++)
        append_as_typed(out, folded.items[i]);
    points_decompose(&ordered, (Text){buffer_text(out).data + start, out->size - start}, UTF8PROC_COMPOSE);
    out->size = start;
    buffer_append_text(out, points_encode(&ordered, UTF8PROC_COMPOSE | UTF8PROC_STABLE));
    out->failed |= decomposed.count < 0 || folded.count < 0 || ordered.count < 0;
    points_free(&decomposed);
    points_free(&folded);
    points_free(&ordered);
}

void text_append_key(Buffer *out, Text text) {
    if (text_is_ascii(text)) {
        if (buffer_reserve(out, text.size))
            for (size_t i = 0; i < text.size; i++)
                out->data[out->size++] = (char)ascii_fold((uint8_t)text.data[i]);
        return;
    }
    for (size_t at = 0; at < text.size;) {
        const char *slash = memchr(text.data + at, '/', text.size - at);
        Text part = {text.data + at, slash ? (size_t)(slash - text.data) - at : text.size - at};
        part.size = text_valid_size(part);
        if (part.size)
            append_key(out, part);
        at += part.size;
        if (at < text.size)
            buffer_append_byte(out, text.data[at++]);
    }
}

uint32_t text_unicode_version(void) {
    uint32_t version = 0;
    const char *at = utf8proc_unicode_version();
    for (int part = 0; part < 3; part++) {
        uint32_t value = 0;
        for (; ascii_is_digit((uint8_t)*at); at++)
            value = value * 10 + (uint32_t)(*at - '0');
        at += *at == '.';
        version = version << 8 | value;
    }
    return version;
}
