// Ranks the nodes' names: a sample sort, in which every step runs on all threads.
//
// Each name is turned into a code whose plain byte order is the order of keys, so that sorting compares eight bytes at
// a time and never parses a number twice. Splitters from a sample cut the names into buckets that fit a core's cache.
// Within a bucket, a hash table drops the repeats, and a quicksort on one word of the code at a time orders the rest.
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "builder/builder_parts.h"

enum {
    BUCKET_NODES = 8192, // about 1 MB of scratch
    MAX_BUCKETS = 8192,
    SAMPLES_A_BUCKET = 8,
    STRIPES_A_THREAD = 8,
    PREFETCH_DISTANCE = 12,
    SMALL_RUN = 16,
    WORD = 8,
};

// A distinct name of a bucket, or a sample.
typedef struct {
    Text name;
    size_t code; // its offset in `codes`
    uint32_t rank;
} Distinct;

typedef struct {
    uint64_t word;  // of the code, at the depth being sorted, most significant byte first
    uint32_t index; // of the Distinct
} SortItem;

typedef struct {
    _Alignas(64) Buffer codes;
    Buffer key;
    Distinct *distinct;
    size_t distinct_count;
    size_t distinct_capacity;
    SortItem *items;
    size_t item_capacity;
    uint64_t *slots; // hash << 32 | index + 1
    size_t slot_capacity;
    bool failed;
} NameScratch;

typedef struct {
    Ordering *ordering;
    NameScratch *scratch; // by worker, then one for the sample
    const NameScratch *sample;
    uint32_t bucket_count;
    uint32_t stripe_count;    // runs of chunks
    uint16_t *buckets;        // by node
    uint32_t *cursors;        // by stripe and bucket
    uint32_t *starts;         // by bucket, and the end: where it lies in the last two arrays
    uint32_t *firsts;         // by bucket: how many distinct names it has, and later, how many come before it
    uint32_t *local_ranks;    // each node's rank within its bucket
    const char **local_names; // each node's record, and once a bucket is sorted, its distinct names
} NameSort;

typedef uint8_t Bytes8 __attribute__((vector_size(WORD)));

// Folds a word's worth of bytes, and says how many of them come before a digit.
static size_t fold_word(char *out, const char *key) {
    Bytes8 bytes;
    memcpy(&bytes, key, sizeof bytes);
    uint64_t digits = (uint64_t)(bytes - '0' < 10);
    bytes |= (Bytes8)(bytes - 'A' < 26) & 0x20;
    memcpy(out, &bytes, sizeof bytes);
    return digits ? (size_t)__builtin_ctzll(digits) / 8 : WORD;
}

// Appends a code, and a word of zeros. Letters are folded. A run of digits loses its leading zeros and starts with its
// length, as a digit itself, so that it compares with any other byte as it did. No byte of a code is zero.
static void append_code(NameScratch *scratch, Text name) {
    Text key = text_keyed(name, &scratch->key).key;
    if (!buffer_reserve(&scratch->codes, 2 * key.size + WORD))
        return;
    char *out = scratch->codes.data + scratch->codes.size;
    for (size_t at = 0; at < key.size;) {
        if (!ascii_is_digit((uint8_t)key.data[at])) {
            size_t size = 1;
            if (key.size - at >= WORD)
                size = fold_word(out, key.data + at);
            else
                *out = (char)ascii_fold((uint8_t)key.data[at]);
            out += size;
            at += size;
            continue;
        }
        while (at < key.size && key.data[at] == '0')
            at++;
        size_t length = 0;
        while (at + length < key.size && ascii_is_digit((uint8_t)key.data[at + length]))
            length++;
        *out++ = (char)('0' + min_u64(length, 9));
        if (length >= 9) {
            *out++ = (char)(1 + length / 128);
            *out++ = (char)(1 + length % 128);
        }
        while (length--)
            *out++ = key.data[at++];
    }
    memset(out, 0, WORD);
    scratch->codes.size = (size_t)(out - scratch->codes.data) + WORD;
}

static bool scratch_failed(const NameScratch *scratch) {
    return scratch->failed || scratch->codes.failed || scratch->key.failed;
}

static uint64_t code_word(const char *code) {
    uint64_t word;
    memcpy(&word, code, sizeof word);
    return __builtin_bswap64(word);
}

static bool ends_code(uint64_t word) {
    return (uint8_t)word == 0;
}

static const char *item_code(const NameScratch *scratch, SortItem item) {
    return scratch->codes.data + scratch->distinct[item.index].code;
}

static int compare_items(const void *left, const void *right, void *context) {
    const NameScratch *scratch = context;
    const SortItem *a = left;
    const SortItem *b = right;
    if (a->word != b->word)
        return a->word < b->word ? -1 : 1;
    int order = strcmp(item_code(scratch, *a), item_code(scratch, *b));
    return order ? order : strcmp(scratch->distinct[a->index].name.data, scratch->distinct[b->index].name.data);
}

static void insertion_sort(NameScratch *scratch, SortItem *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        SortItem item = items[i];
        size_t at = i;
        for (; at > 0 && compare_items(&item, &items[at - 1], scratch) < 0; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

// Moves the items whose word is below `bound` to the front, and counts them. It has no branch to mispredict.
static size_t partition(SortItem *items, size_t count, uint64_t bound) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        SortItem item = items[i];
        items[i] = items[below];
        items[below] = item;
        below += item.word < bound;
    }
    return below;
}

static uint64_t median(uint64_t a, uint64_t b, uint64_t c) {
    return max_u64(min_u64(a, b), min_u64(max_u64(a, b), c));
}

// Sorts items whose codes agree before `depth`. Once `patience` runs out, the library's sort bounds time and stack.
static void sort_items(NameScratch *scratch, SortItem *items, size_t count, size_t depth, unsigned patience) {
    while (count > SMALL_RUN && patience > 0) {
        patience--;
        uint64_t pivot = median(items[count / 4].word, items[count / 2].word, items[count - count / 4].word);
        size_t below = partition(items, count, pivot);
        size_t equal = pivot == UINT64_MAX ? count - below : partition(items + below, count - below, pivot + 1);
        sort_items(scratch, items, below, depth, patience);
        sort_items(scratch, items + below + equal, count - below - equal, depth, patience);
        items += below;
        count = equal;
        if (ends_code(pivot))
            break;
        depth += WORD;
        for (size_t i = 0; i < count; i++)
            items[i].word = code_word(item_code(scratch, items[i]) + depth);
    }
    if (count > SMALL_RUN)
        qsort_r(items, count, sizeof *items, compare_items, scratch);
    else
        insertion_sort(scratch, items, count);
}

// Fills `items` with the distinct names in order, each with the first word of its code, and sets their ranks.
static bool sort_distinct(NameScratch *scratch) {
    size_t count = scratch->distinct_count;
    if (scratch_failed(scratch) || !ARRAY_RESERVE(scratch->items, scratch->item_capacity, count + 1))
        return false;
    for (uint32_t i = 0; i < count; i++)
        scratch->items[i] = (SortItem){code_word(scratch->codes.data + scratch->distinct[i].code), i};
    sort_items(scratch, scratch->items, count, 0, 96);
    for (uint32_t i = 0; i < count; i++) {
        scratch->items[i].word = code_word(item_code(scratch, scratch->items[i]));
        scratch->distinct[scratch->items[i].index].rank = i;
    }
    return true;
}

static bool add_distinct(NameScratch *scratch, Text name) {
    if (scratch->distinct_count == scratch->distinct_capacity &&
        !ARRAY_RESERVE(scratch->distinct, scratch->distinct_capacity, scratch->distinct_count + 1))
        return false;
    scratch->distinct[scratch->distinct_count++] = (Distinct){name, scratch->codes.size};
    append_code(scratch, name);
    return true;
}

// Leaves the splitters in the sample's `items`: the one at i is the last code of bucket i.
static bool choose_splitters(const NameSort *sort, NameScratch *sample) {
    const Builder *builder = sort->ordering->builder;
    size_t limit = builder_id_limit(builder);
    size_t wanted = sort->bucket_count > 1 ? (size_t)sort->bucket_count * SAMPLES_A_BUCKET : 0;
    for (uint64_t i = 0; sample->distinct_count < wanted; i++) {
        uint32_t node = (uint32_t)(XXH3_64bits(&i, sizeof i) % limit);
        if (node % CHUNK_NODES < builder->chunks[node / CHUNK_NODES]->count &&
            !add_distinct(sample, builder_name(builder, node)))
            return false;
    }
    if (!sort_distinct(sample))
        return false;
    for (size_t i = 1; i < sort->bucket_count; i++)
        sample->items[i - 1] = sample->items[i * SAMPLES_A_BUCKET];
    return true;
}

// The number of buckets is a power of two.
static uint32_t find_bucket(const NameSort *sort, const char *code) {
    uint64_t word = code_word(code);
    uint32_t bucket = 0;
    for (uint32_t step = sort->bucket_count / 2; step; step /= 2) {
        const SortItem *splitter = &sort->sample->items[bucket + step - 1];
        bool after = word > splitter->word;
        if (word == splitter->word)
            after = strcmp(code, item_code(sort->sample, *splitter)) > 0;
        bucket += after ? step : 0;
    }
    return bucket;
}

static IdRange stripe_chunks(const NameSort *sort, size_t stripe) {
    uint64_t chunks = sort->ordering->builder->chunk_count;
    return (IdRange){(uint32_t)(chunks * stripe / sort->stripe_count),
                     (uint32_t)(chunks * (stripe + 1) / sort->stripe_count)};
}

static void classify_stripe(void *context, size_t stripe, unsigned worker) {
    NameSort *sort = context;
    NameScratch *scratch = &sort->scratch[worker];
    uint32_t *counts = sort->cursors + stripe * sort->bucket_count;
    IdRange chunks = stripe_chunks(sort, stripe);
    for (size_t index = chunks.first; index < chunks.end && !cancel_requested(sort->ordering->cancel); index++) {
        const NodeChunk *chunk = sort->ordering->builder->chunks[index];
        for (uint32_t i = 0; i < chunk->count; i++) {
            scratch->codes.size = 0;
            append_code(scratch, node_name(&chunk->nodes[i]));
            if (scratch_failed(scratch))
                return;
            uint32_t bucket = find_bucket(sort, scratch->codes.data);
            sort->buckets[index * CHUNK_NODES + i] = (uint16_t)bucket;
            counts[bucket]++;
        }
    }
}

static void counts_to_cursors(NameSort *sort) {
    uint32_t position = 0;
    for (size_t bucket = 0; bucket < sort->bucket_count; bucket++) {
        sort->starts[bucket] = position;
        for (size_t stripe = 0; stripe < sort->stripe_count; stripe++) {
            uint32_t *cursor = &sort->cursors[stripe * sort->bucket_count + bucket];
            uint32_t count = *cursor;
            *cursor = position;
            position += count;
        }
    }
    sort->starts[sort->bucket_count] = position;
}

// Each node's place among the buckets stands in for its rank until the ranks are known.
static void scatter_stripe(void *context, size_t stripe, unsigned worker) {
    (void)worker;
    NameSort *sort = context;
    uint32_t *cursors = sort->cursors + stripe * sort->bucket_count;
    IdRange chunks = stripe_chunks(sort, stripe);
    for (size_t index = chunks.first; index < chunks.end; index++) {
        const NodeChunk *chunk = sort->ordering->builder->chunks[index];
        for (size_t i = 0, node = index * CHUNK_NODES; i < chunk->count; i++, node++) {
            uint32_t place = cursors[sort->buckets[node]]++;
            sort->ordering->ranks[node] = place;
            sort->local_names[place] = chunk->nodes[i].record;
        }
    }
}

// Makes the table `size` slots large, a power of two, and enters the names found so far.
static bool size_table(NameScratch *scratch, size_t size) {
    if (!ARRAY_RESERVE(scratch->slots, scratch->slot_capacity, size))
        return false;
    memset(scratch->slots, 0, size * sizeof *scratch->slots);
    for (size_t i = 0; i < scratch->distinct_count; i++) {
        uint64_t hash = (uint32_t)XXH3_64bits(scratch->distinct[i].name.data, scratch->distinct[i].name.size);
        size_t at = hash & (size - 1);
        while (scratch->slots[at])
            at = (at + 1) & (size - 1);
        scratch->slots[at] = hash << 32 | (i + 1);
    }
    return true;
}

// Sets `indexes` to each record's Distinct.
static bool collect_distinct(NameScratch *scratch, const char *const *records, size_t count, uint32_t *indexes) {
    size_t size = 16;
    while (size < 2 * min_u64(count, 4 * BUCKET_NODES))
        size *= 2;
    scratch->codes.size = scratch->distinct_count = 0;
    if (!size_table(scratch, size))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) {
            __builtin_prefetch(records[i + PREFETCH_DISTANCE]);
            __builtin_prefetch(records[i + PREFETCH_DISTANCE] + 40);
        }
        if (2 * scratch->distinct_count >= size && !size_table(scratch, size *= 2))
            return false;
        Text name = node_name(&(BuilderNode){.record = records[i]});
        uint64_t hash = (uint32_t)XXH3_64bits(name.data, name.size);
        uint64_t *slot = &scratch->slots[hash & (size - 1)];
        while (*slot && (*slot >> 32 != hash || !text_equal(scratch->distinct[(uint32_t)*slot - 1].name, name)))
            slot = slot + 1 == scratch->slots + size ? scratch->slots : slot + 1;
        if (!*slot) {
            if (!add_distinct(scratch, name))
                return false;
            *slot = hash << 32 | scratch->distinct_count;
        }
        indexes[i] = (uint32_t)*slot - 1;
    }
    return true;
}

static void sort_bucket(void *context, size_t bucket, unsigned worker) {
    NameSort *sort = context;
    NameScratch *scratch = &sort->scratch[worker];
    size_t count = sort->starts[bucket + 1] - sort->starts[bucket];
    const char **names = sort->local_names + sort->starts[bucket];
    uint32_t *ranks = sort->local_ranks + sort->starts[bucket];
    if (cancel_requested(sort->ordering->cancel))
        return;
    if (!collect_distinct(scratch, names, count, ranks) || !sort_distinct(scratch)) {
        scratch->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        ranks[i] = scratch->distinct[ranks[i]].rank;
    for (size_t i = 0; i < scratch->distinct_count; i++)
        names[i] = scratch->distinct[scratch->items[i].index].name.data;
    sort->firsts[bucket] = (uint32_t)scratch->distinct_count;
}

static void copy_bucket(void *context, size_t bucket, unsigned worker) {
    (void)worker;
    const NameSort *sort = context;
    memcpy(sort->ordering->names + sort->firsts[bucket], sort->local_names + sort->starts[bucket],
           (sort->firsts[bucket + 1] - sort->firsts[bucket]) * sizeof *sort->local_names);
}

static void rank_chunk(void *context, size_t index, unsigned worker) {
    (void)worker;
    const NameSort *sort = context;
    uint32_t *ranks = sort->ordering->ranks;
    size_t end = index * CHUNK_NODES + sort->ordering->builder->chunks[index]->count;
    for (size_t node = index * CHUNK_NODES; node < end; node++)
        ranks[node] = sort->firsts[sort->buckets[node]] + sort->local_ranks[ranks[node]];
}

static Status run_step(NameSort *sort, size_t count, PoolTask *task, Error *error) {
    pool_run(sort->ordering->pool, count, task, sort);
    for (unsigned i = 0; i < pool_width(sort->ordering->pool); i++)
        if (scratch_failed(&sort->scratch[i]))
            return error_no_memory(error);
    return cancel_requested(sort->ordering->cancel) ? error_cancelled(error) : STATUS_OK;
}

static Status run_steps(NameSort *sort, Error *error) {
    Ordering *ordering = sort->ordering;
    NameScratch *sample = &sort->scratch[pool_width(ordering->pool)];
    sort->sample = sample;
    if (!choose_splitters(sort, sample))
        return error_no_memory(error);
    TRY(run_step(sort, sort->stripe_count, classify_stripe, error));
    counts_to_cursors(sort);
    TRY(run_step(sort, sort->stripe_count, scatter_stripe, error));
    TRY(run_step(sort, sort->bucket_count, sort_bucket, error));
    for (size_t bucket = 0; bucket <= sort->bucket_count; bucket++) {
        uint32_t count = sort->firsts[bucket];
        sort->firsts[bucket] = ordering->name_count;
        ordering->name_count += count;
    }
    ordering->names = huge_array(ordering->name_count, sizeof *ordering->names);
    if (!ordering->names)
        return error_no_memory(error);
    TRY(run_step(sort, sort->bucket_count, copy_bucket, error));
    return run_step(sort, ordering->builder->chunk_count, rank_chunk, error);
}

Status ordering_rank_names(Ordering *ordering, Error *error) {
    size_t ids = builder_id_limit(ordering->builder);
    size_t width = pool_width(ordering->pool);
    NameSort sort = {.ordering = ordering, .bucket_count = 1};
    while (sort.bucket_count < MAX_BUCKETS && sort.bucket_count * BUCKET_NODES < ordering->node_count)
        sort.bucket_count *= 2;
    sort.stripe_count = (uint32_t)min_u64(ordering->builder->chunk_count, width * STRIPES_A_THREAD);
    sort.scratch = aligned_alloc(_Alignof(NameScratch), (width + 1) * sizeof *sort.scratch);
    if (!sort.scratch)
        return error_no_memory(error);
    memset(sort.scratch, 0, (width + 1) * sizeof *sort.scratch);
    sort.buckets = huge_array(ids, sizeof *sort.buckets);
    sort.cursors = calloc((size_t)sort.stripe_count * sort.bucket_count + 1, sizeof *sort.cursors);
    sort.starts = calloc(sort.bucket_count + 1, sizeof *sort.starts);
    sort.firsts = calloc(sort.bucket_count + 1, sizeof *sort.firsts);
    sort.local_ranks = huge_array(ordering->node_count, sizeof *sort.local_ranks);
    sort.local_names = huge_array(ordering->node_count, sizeof *sort.local_names);
    ordering->ranks = huge_array(ids, sizeof *ordering->ranks);
    bool ready = sort.buckets && sort.cursors && sort.starts && sort.firsts && sort.local_ranks && sort.local_names &&
                 ordering->ranks;
    Status status = ready ? run_steps(&sort, error) : error_no_memory(error);
    for (size_t i = 0; i <= width; i++) {
        buffer_free(&sort.scratch[i].codes);
        buffer_free(&sort.scratch[i].key);
        free(sort.scratch[i].distinct);
        free(sort.scratch[i].items);
        free(sort.scratch[i].slots);
    }
    free(sort.scratch);
    free(sort.buckets);
    free(sort.cursors);
    free(sort.starts);
    free(sort.firsts);
    free(sort.local_ranks);
    free(sort.local_names);
    return status;
}
