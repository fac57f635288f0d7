#include "base/suggest.h"

#include "base/utf8.h"

enum { LONGEST_WORD = 32 };

static bool same(char a, char b) {
    return ascii_fold((uint8_t)a) == ascii_fold((uint8_t)b);
}

size_t suggestion_distance(Text a, Text b) {
    if (a.size > LONGEST_WORD || b.size > LONGEST_WORD)
        return SIZE_MAX;
    uint8_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i <= a.size; i++) {
        for (size_t j = 0; j <= b.size; j++) {
            size_t best = i + j;
            if (i && j) {
                best = min_u64(edits[i - 1][j], edits[i][j - 1]) + 1;
                best = min_u64(best, edits[i - 1][j - 1] + !same(a.data[i - 1], b.data[j - 1]));
            }
            if (i > 1 && j > 1 && same(a.data[i - 1], b.data[j - 2]) && same(a.data[i - 2], b.data[j - 1]))
                best = min_u64(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)best;
        }
    }
    return edits[a.size][b.size];
}

void suggestion_consider(Suggestion *suggestion, const char *word) {
    Text typed = suggestion->typed;
    Text known = text_of(word);
    size_t distance = suggestion_distance(typed, known);
    if (distance == SIZE_MAX)
        return;
    size_t shorter = min_u64(typed.size, known.size);
    if (shorter >= 3 && memcmp(typed.data, word, shorter) == 0)
        distance = min_u64(distance, 1);
    if (distance <= (typed.size < 6 ? 1 : 2) && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = word;
        suggestion->distance = distance;
    }
}
