#include "engine/best_value.h"

#include <stdlib.h>

#include "index-format/path.h"
#include "query/best_draft.h"

_Static_assert(BEST_MAX_WORDS *FIT_WORST < FIT_EDIT, "an edit outweighs all words");
_Static_assert((FUZZY_MAX_EDITS + 2) * FIT_EDIT <= 1 << (BEST_VISIT_SHIFT - BEST_MISFIT_SHIFT), "a misfit has room");
_Static_assert(BEST_UNVISITED < 1 << (BEST_CLUTTER_SHIFT - BEST_VISIT_SHIFT), "a visit has room");

static int compare_words(const void *a, const void *b) {
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

Status best_bind_visits(const Snapshot *snapshot, const Plan *plan, BoundVisits *visits, Error *error) {
    const BestOrder *order = plan_best_order(plan);
    uint64_t found[BEST_MAX_VISITS]; // the entry, and below it the rank
    uint32_t count = 0;
    for (const BestVisit *visit = best_visits(order); visit < best_visits(order) + order->visit_count; visit++) {
        PathPlace place;
        TRY(path_locate(snapshot, best_visit_path(order, visit), &place, error));
        if (place.found && place.entry < snapshot->header.entries &&
            best_visit_compare(order, visit, name_text(snapshot, entry_name(snapshot, place.entry))) == 0)
            found[count++] = (uint64_t)place.entry << 32 | visit->rank;
    }
    qsort(found, count, sizeof *found, compare_words);
    *visits = (BoundVisits){0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t entry = (uint32_t)(found[i] >> 32);
        if (i && entry == found[i - 1] >> 32)
            continue;
        visits->filter[entry / 1024 % BEST_FILTER_WORDS] |= 1U << entry / 32 % 32;
        visits->entries[visits->count] = entry;
        visits->ranks[visits->count++] = (uint16_t)found[i];
    }
    return STATUS_OK;
}

static uint32_t misfit_of_key(const Plan *plan, Text key) {
    const FuzzyWord *typo_word =
        plan->rank_leaf == NO_ID ? NULL : plan_at(plan, plan_leaf(plan, plan->rank_leaf)->automaton);
    return best_misfit(plan_best_order(plan), typo_word, key.data, (uint32_t)key.size);
}

uint32_t best_misfit_of_name(const Snapshot *snapshot, const Plan *plan, uint32_t name) {
    return misfit_of_key(plan, name_keyed(snapshot, name).key);
}

// What name order first looks at. Runs of digits compare by value, so all digits are one.
static uint8_t initial_of(const char *key) {
    return ascii_is_digit((uint8_t)key[0]) ? '0' : ascii_fold((uint8_t)key[0]);
}

// Only a name that starts as a word does, or with a dot, can do better than the start of a later word.
uint32_t best_least_misfit(const Snapshot *snapshot, const Plan *plan, IdRange names) {
    const BestOrder *order = plan_best_order(plan);
    uint8_t low = initial_of(name_keyed(snapshot, names.first).key.data);
    uint8_t high = initial_of(name_keyed(snapshot, names.end - 1).key.data);
    bool may_start = low <= '.' && high >= '.';
    for (const BestWord *word = order->words; word < order->words + order->word_count; word++)
        may_start |= low <= initial_of(word->key) && high >= initial_of(word->key);
    return may_start ? FIT_WHOLE : order->word_count * FIT_WORD_START;
}

static int64_t best_of_entry_facts(const Snapshot *snapshot, const Plan *plan, uint32_t entry) {
    return best_of_facts(plan_best_order(plan), entry_flags(snapshot, entry),
                         column_value(snapshot, COLUMN_DEPTH, entry), column_value(snapshot, COLUMN_MODIFIED, entry));
}

// The places of the visits with this name.
static IdRange find_visits(const BestOrder *order, Text name) {
    const BestVisit *visits = best_visits(order);
    uint32_t first = 0;
    for (uint32_t high = order->visit_count; first < high;) {
        uint32_t middle = (first + high) / 2;
        if (best_visit_compare(order, &visits[middle], name) < 0)
            first = middle + 1;
        else
            high = middle;
    }
    uint32_t end = first;
    while (end < order->visit_count && best_visit_compare(order, &visits[end], name) == 0)
        end++;
    return (IdRange){first, end};
}

// Only a path that is not ASCII needs memory. Without that, it has no visit.
int64_t best_of_entry(const Snapshot *snapshot, const Plan *plan, uint32_t entry) {
    const BestOrder *order = plan_best_order(plan);
    KeyedName name = name_keyed(snapshot, entry_name(snapshot, entry));
    uint32_t rank = BEST_UNVISITED;
    for (IdRange named = find_visits(order, name.name); named.first < named.end; named.first++) {
        const BestVisit *visit = &best_visits(order)[named.first];
        PathPlace place;
        Error ignored;
        if (visit->rank < rank && path_locate(snapshot, best_visit_path(order, visit), &place, &ignored) == STATUS_OK &&
            place.found && place.entry == entry)
            rank = visit->rank;
    }
    return best_of_entry_facts(snapshot, plan, entry) + best_of_name(rank, misfit_of_key(plan, name.key));
}

int64_t best_of_path(const Plan *plan, Text path, KeyedName name, const int64_t *values) {
    const BestOrder *order = plan_best_order(plan);
    uint32_t rank = BEST_UNVISITED;
    for (IdRange named = find_visits(order, name.name); named.first < named.end; named.first++)
        if (text_equal(best_visit_path(order, &best_visits(order)[named.first]), path))
            rank = (uint32_t)min_u64(rank, best_visits(order)[named.first].rank);
    return best_of_facts(order, (uint32_t)values[COLUMN_FLAGS], values[COLUMN_DEPTH], values[COLUMN_MODIFIED]) +
           best_of_name(rank, misfit_of_key(plan, text_is_ascii(name.name) ? name.name : name.key));
}
