// Runs a glob on all its possible places at once, so the time is at most the subject's length times the glob's, and no
// memory is allocated.
#include "pattern/glob.h"

// The items before which the subject read so far may stand. Only `live[first]` to `live[last]` are set or known.
typedef struct {
    size_t first;
    size_t last;
    bool live[GLOB_MAX_ITEMS + 1];
} Places;

static void add_place(Places *places, size_t place) {
    while (places->last < place)
        places->live[++places->last] = false;
    places->live[place] = true;
}

static void skip_optional_items(Glob glob, Places *places) {
    for (size_t i = places->first; i <= places->last && i < glob.count; i++) {
        if (places->live[i] && glob.items[i].kind != ITEM_ONE)
            add_place(places, i + 1);
        if (places->live[i] && glob.items[i].kind == ITEM_FOLDERS)
            add_place(places, i + 3);
    }
}

// False if no place is left.
static bool read_character(Glob glob, Places *places, uint32_t character) {
    for (size_t i = places->last + 1; i-- > places->first;) {
        bool reads = places->live[i] && i < glob.count && charset_has(&glob.items[i].set, character);
        places->live[i] = false;
        if (reads)
            add_place(places, i + (glob.items[i].kind == ITEM_ONE));
    }
    while (places->first <= places->last && !places->live[places->first])
        places->first++;
    return places->first <= places->last;
}

bool glob_matches(Glob glob, const Text *pieces, size_t count) {
    Places places;
    places.first = places.last = 0;
    places.live[0] = true;
    skip_optional_items(glob, &places);
    for (const Text *piece = pieces; piece < pieces + count; piece++) {
        for (size_t at = 0; at < piece->size;) {
            if (!read_character(glob, &places, glob_next_character(*piece, &at, glob.on_bytes)))
                return false;
            skip_optional_items(glob, &places);
        }
    }
    return places.last == glob.count && places.live[glob.count];
}
