#include "query/best_draft.h"

#include <stdlib.h>

#include "base/text.h"

_Static_assert((int)VISITS_MOST <= (int)BEST_MAX_VISITS, "a plan has room for all visits");

static Text last_name(Text path) {
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? (Text){slash + 1, (size_t)(path.data + path.size - slash - 1)} : path;
}

bool best_draft_add_word(BestOrder *order, Text word, bool is_loose) {
    Buffer key = {0};
    text_append_key(&key, last_name(word));
    bool failed = key.failed;
    if (!failed && key.size && order->word_count < BEST_MAX_WORDS) {
        BestWord *added = &order->words[order->word_count++];
        *added = (BestWord){(uint8_t)min_u64(key.size, BEST_WORD_SIZE), is_loose,
                            memchr(key.data + 1, '.', key.size - 1) != NULL};
        memcpy(added->key, key.data, added->size);
    }
    buffer_free(&key);
    return !failed;
}

int best_visit_compare(const BestOrder *order, const BestVisit *visit, Text name) {
    if (visit->name_size != name.size)
        return compare_u64(visit->name_size, name.size);
    return memcmp(best_visit_path(order, visit).data + visit->size - name.size, name.data, name.size);
}

static int compare_visits(const void *left, const void *right, void *order) {
    return best_visit_compare(order, left, last_name(best_visit_path(order, right)));
}

void best_draft_finish(Buffer *out, const BestOrder *order, const Visits *visits) {
    uint32_t count = visits ? (uint32_t)visits->count : 0;
    buffer_append(out, order, sizeof *order);
    size_t place = sizeof *order + count * sizeof(BestVisit);
    for (uint32_t rank = 0; rank < count; rank++) {
        Text path = text_of(visits->files[rank].path);
        BestVisit visit = {(uint32_t)place, (uint32_t)path.size, (uint32_t)last_name(path).size, rank};
        buffer_append(out, &visit, sizeof visit);
        place += path.size;
    }
    for (uint32_t rank = 0; rank < count; rank++)
        buffer_append_string(out, visits->files[rank].path);
    if (out->failed)
        return;
    BestOrder *made = (BestOrder *)(void *)out->data;
    made->visit_count = count;
    qsort_r(made + 1, count, sizeof(BestVisit), compare_visits, made);
}

bool best_draft_is_valid(const BestOrder *order, size_t size) {
    if (size < sizeof *order || order->latest < 0 || order->word_count > BEST_MAX_WORDS ||
        order->visit_count > BEST_MAX_VISITS || size - sizeof *order < order->visit_count * sizeof(BestVisit))
        return false;
    for (const BestWord *word = order->words; word < order->words + order->word_count; word++)
        if (!word->size || word->size > BEST_WORD_SIZE)
            return false;
    for (const BestVisit *visit = best_visits(order); visit < best_visits(order) + order->visit_count; visit++)
        if ((uint64_t)visit->path + visit->size > size || visit->name_size > visit->size ||
            visit->rank >= BEST_MAX_VISITS)
            return false;
    return true;
}
