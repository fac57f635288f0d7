// Gives the corpus synthetic sizes, times and 500 owners, and scales it:
//
//     scale FROM TO                    the same paths, as an import
//     scale FROM TO COPIES SNAPSHOTS   the roots /corpus0, /corpus1, ..., each with COPIES copies of the corpus
//
// Each copy lies in a folder of its own, and its files get their own tag before their first dot, so libssl.so.3 becomes
// libssl~~ab.so.3, and the dictionary grows in proportion. Names that a folder has stay as they are, so that a query on
// paths matches in every copy. The tag decides between copies of one stem and nothing else. So the names are sorted
// once, for one tag, and the order of all copies follows: stem by stem, then copy by copy. The writer is fed directly.
#include <stdio.h>

#include "base/arena.h"
#include "bench/program.h"
#include "index-format/entry.h"
#include "store/publish.h"
#include "store/root.h"

enum { TAG_SIZE = 4, MAX_TAGS = 26, SYNTHETIC_NOW = 1767225600, BLOCK_SIZE = 4096 };

typedef struct {
    KeyedName tagged; // for the first copy
    uint32_t source;  // its id in the corpus
    uint32_t stem;    // the size of what precedes the tag
    bool has_tag;
    uint32_t first_id; // in the first copy, among all copies' names
    uint32_t stride;   // from one copy's id to the next: the tagged names with the same stem, or 0
} Name;

// An entry of one copy.
typedef struct {
    uint32_t name; // an index in the sorted names
    uint32_t end;
    uint32_t parent;
    uint16_t depth;
    bool folder;
    bool hidden;
} Node;

typedef struct {
    const Snapshot *corpus;
    bool tagging;
    uint32_t copies;
    Name *names; // the corpus's, and that of a copy's folder
    uint32_t name_count;
    uint32_t id_count; // the names of all copies
    uint32_t *places;  // by the corpus's name id: the index in `names`
    Node *nodes;
    uint32_t node_count;
    // The snapshot being made.
    uint32_t snapshot;
    uint32_t root_name;
    const char **texts;
    char **heaps;        // by copy
    uint32_t *origins;   // by entry: copy * node_count + node, or NO_ID for the root
    int64_t (*sizes)[2]; // by origin: size and allocated
    int64_t root_sizes[2];
} Scaler;

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static uint64_t draw(const Scaler *scaler, uint32_t origin, unsigned purpose) {
    return mix(((uint64_t)scaler->snapshot << 40 | (uint64_t)purpose << 32 | origin) + 0x9e3779b97f4a7c15);
}

static int compare_names(const void *a, const void *b) {
    return text_compare_names(((const Name *)a)->tagged, ((const Name *)b)->tagged);
}

static Text key_stem(const Name *name) {
    const char *tag = memmem(name->tagged.key.data, name->tagged.key.size, "~~aa", TAG_SIZE);
    return (Text){name->tagged.key.data, tag ? (size_t)(tag - name->tagged.key.data) : name->tagged.key.size};
}

static void number_names(Scaler *scaler) {
    Name *names = scaler->names;
    scaler->places = allocate(scaler->name_count, sizeof(uint32_t));
    for (uint32_t first = 0, end = 0; first < scaler->name_count; first = end) {
        bool has_tag = names[first].has_tag;
        end = first + 1;
        while (has_tag && end < scaler->name_count && names[end].has_tag &&
               text_compare_keys(key_stem(&names[first]), key_stem(&names[end])) == 0)
            end++;
        for (uint32_t i = first; i < end; i++) {
            names[i].first_id = scaler->id_count + i - first;
            names[i].stride = has_tag ? end - first : 0;
            scaler->places[names[i].source] = i;
        }
        scaler->id_count += has_tag ? (end - first) * scaler->copies : 1;
    }
}

static void sort_names(Scaler *scaler, Arena *arena) {
    const Snapshot *corpus = scaler->corpus;
    uint32_t count = scaler->name_count = corpus->header.names + scaler->tagging;
    Name *names = scaler->names = allocate(count, sizeof(Name));
    for (uint32_t id = 0; id < count; id++)
        names[id] = (Name){.source = id, .has_tag = scaler->tagging};
    for (uint32_t entry = 0; entry < corpus->header.entries; entry++)
        if (entry_type(corpus, entry) == TYPE_DIR)
            names[entry_name(corpus, entry)].has_tag = false;
    Buffer text = {0};
    Buffer key = {0};
    for (uint32_t id = 0; id < count; id++) {
        Text name = id < corpus->header.names ? name_text(corpus, id) : text_of("corpus copy");
        size_t stem = name.size ? 1 + strcspn(name.data + 1, ".") : 0;
        text.size = 0;
        buffer_append(&text, name.data, stem);
        buffer_append_string(&text, names[id].has_tag ? "~~aa" : "");
        buffer_append(&text, name.data + stem, name.size - stem);
        KeyedName tagged = text_keyed((Text){arena_copy(arena, buffer_text(&text)), text.size}, &key);
        if (tagged.key.data != tagged.name.data)
            tagged.key.data = arena_copy(arena, tagged.key);
        names[id].tagged = tagged;
        names[id].stem = (uint32_t)stem;
    }
    if (scaler->tagging)
        qsort(names, count, sizeof *names, compare_names);
    number_names(scaler);
    buffer_free(&text);
    buffer_free(&key);
}

static int compare_words(const void *a, const void *b) {
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Adds the corpus's entries from `first` to `end`, which are siblings and what lies beneath them, in their new order.
static void add_nodes(Scaler *scaler, uint32_t first, uint32_t end, uint32_t parent, uint64_t *stack) {
    const Snapshot *corpus = scaler->corpus;
    size_t count = 0;
    for (uint32_t entry = first; entry < end; entry = entry_end(corpus, entry))
        stack[count++] = (uint64_t)scaler->places[entry_name(corpus, entry)] << 32 | entry;
    qsort(stack, count, sizeof *stack, compare_words);
    for (size_t i = 0; i < count; i++) {
        uint32_t entry = (uint32_t)stack[i];
        uint32_t index = scaler->node_count++;
        Node *node = &scaler->nodes[index];
        *node = (Node){.name = (uint32_t)(stack[i] >> 32),
                       .parent = parent,
                       .depth = parent == NO_ID ? 0 : scaler->nodes[parent].depth + 1,
                       .folder = entry_type(corpus, entry) == TYPE_DIR,
                       .hidden = entry_flags(corpus, entry) & ENTRY_HIDDEN};
        if (node->folder)
            add_nodes(scaler, entry + 1, entry_end(corpus, entry), index, stack + count);
        node->end = scaler->node_count;
    }
}

// A name's id among all copies' names, without the root's.
static uint32_t plain_id(const Scaler *scaler, uint32_t place, uint32_t copy) {
    const Name *name = &scaler->names[place];
    return name->first_id + copy * name->stride;
}

// Makes one copy's names and sizes. A size's logarithm is the sum of three dice, so most are a few KiB and few are
// tens of MiB.
static void make_copy(void *context, size_t task, unsigned worker) {
    (void)worker;
    Scaler *scaler = context;
    uint32_t copy = (uint32_t)task;
    char *out = scaler->heaps[copy];
    for (uint32_t place = 0; place < scaler->name_count; place++) {
        const Name *name = &scaler->names[place];
        if (copy && !name->has_tag)
            continue;
        memcpy(out, name->tagged.name.data, name->tagged.name.size + 1);
        if (name->has_tag) {
            out[name->stem + 2] = (char)('a' + scaler->snapshot);
            out[name->stem + 3] = (char)('a' + copy);
        }
        scaler->texts[plain_id(scaler, place, copy)] = out;
        out += name->tagged.name.size + 1;
    }
    int64_t(*sizes)[2] = scaler->sizes + (size_t)copy * scaler->node_count;
    memset(sizes, 0, scaler->node_count * sizeof *sizes);
    for (uint32_t index = scaler->node_count; index-- > 0;) {
        const Node *node = &scaler->nodes[index];
        if (!node->folder) {
            uint64_t dice = draw(scaler, copy * scaler->node_count + index, 0);
            unsigned bits = (unsigned)((dice & 255) + (dice >> 8 & 255) + (dice >> 16 & 255)) * 28 / 768;
            sizes[index][0] = (int64_t)(((UINT64_C(1) << 32 | dice >> 32) >> (32 - bits)) / 2);
            sizes[index][1] = (int64_t)round_up(sizes[index][0], BLOCK_SIZE);
        }
        for (int kind = 0; kind < 2 && node->parent != NO_ID; kind++)
            sizes[node->parent][kind] += sizes[index][kind];
    }
}

static void read_facts(void *context, uint32_t first, uint32_t count, EntryFacts *facts) {
    enum { USERS = 500, YEARS = 12 * 365 * 86400, WEEK = 7 * 86400 };
    const Scaler *scaler = context;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t origin = scaler->origins[first + i];
        const Node *node = origin == NO_ID ? &(Node){.folder = true} : &scaler->nodes[origin % scaler->node_count];
        const int64_t *sizes = origin == NO_ID ? scaler->root_sizes : scaler->sizes[origin];
        uint64_t dice = draw(scaler, origin, 1);
        int64_t modified = SYNTHETIC_NOW - (int64_t)(dice % YEARS);
        uint64_t more_dice = draw(scaler, origin, 2);
        // Root has a quarter of the files. The others' owners are drawn one by one, which is harder to group than a
        // real site.
        int64_t user = more_dice >> 62 ? 1000 + (int64_t)((more_dice >> 32) % (USERS - 1)) : 0;
        int64_t idle = (SYNTHETIC_NOW - modified) >> more_dice % 12;
        facts[i] = (EntryFacts){{
            [COLUMN_FLAGS] = (node->folder ? TYPE_DIR : TYPE_FILE) | (node->hidden ? ENTRY_HIDDEN : 0) |
                             (node->folder || sizes[0] ? 0 : ENTRY_EMPTY),
            [COLUMN_SIZE] = sizes[0],
            [COLUMN_ALLOCATED] = sizes[1],
            [COLUMN_MODIFIED] = modified,
            [COLUMN_CHANGED] = modified + (int64_t)((dice >> 32) % WEEK),
            [COLUMN_CREATED] = modified - (int64_t)((dice >> 24) % WEEK),
            [COLUMN_ACCESSED] = SYNTHETIC_NOW - idle,
            [COLUMN_MODE] = node->folder || (dice >> 52 & 31) == 0 ? 0755 : 0644,
            [COLUMN_USER] = user,
            [COLUMN_GROUP] = user,
            [COLUMN_INODE] = first + i + 2,
            [COLUMN_LINKS] = 1,
        }};
    }
}

static void insert_root_name(Scaler *scaler, const char *name, uint32_t count) {
    Buffer keys[2] = {{0}};
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (text_compare_names(text_keyed(text_of(scaler->texts[middle]), &keys[0]),
                               text_keyed(text_of(name), &keys[1])) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    memmove((void *)(scaler->texts + low + 1), (void *)(scaler->texts + low), (count - low) * sizeof *scaler->texts);
    scaler->texts[low] = name;
    scaler->root_name = low;
    buffer_free(&keys[0]);
    buffer_free(&keys[1]);
}

// Lays the copies' top folders out in name order, beneath the root if there is one. Gives the number of entries.
static uint32_t lay_out(Scaler *scaler, uint32_t *entry_names, uint16_t *depths) {
    uint64_t *tops = allocate((size_t)scaler->node_count * scaler->copies, sizeof *tops);
    size_t top_count = 0;
    for (uint32_t copy = 0; copy < scaler->copies; copy++)
        for (uint32_t top = 0; top < scaler->node_count; top = scaler->nodes[top].end)
            tops[top_count++] =
                (uint64_t)plain_id(scaler, scaler->nodes[top].name, copy) << 32 | (copy * scaler->node_count + top);
    qsort(tops, top_count, sizeof *tops, compare_words);
    uint32_t count = scaler->tagging;
    entry_names[0] = scaler->root_name;
    scaler->origins[0] = NO_ID;
    for (size_t i = 0; i < top_count; i++) {
        uint32_t copy = (uint32_t)tops[i] / scaler->node_count;
        uint32_t top = (uint32_t)tops[i] % scaler->node_count;
        for (uint32_t index = top; index < scaler->nodes[top].end; index++, count++) {
            uint32_t id = plain_id(scaler, scaler->nodes[index].name, copy);
            entry_names[count] = id + (id >= scaler->root_name);
            depths[count] = scaler->nodes[index].depth + scaler->tagging;
            scaler->origins[count] = copy * scaler->node_count + index;
        }
    }
    free(tops);
    return count;
}

static void publish(const Scaler *scaler, const SnapshotDraft *draft, const char *root, const char *store, Pool *pool) {
    Error error;
    Buffer metadata = {0};
    RootRecord record = scaler->tagging ? (RootRecord){.path = root} : (RootRecord){.name = "corpus"};
    root_append_metadata(&metadata, &record);
    SnapshotLabel label = {
        .root = scaler->tagging ? root : NULL, .crawled = SYNTHETIC_NOW, .metadata = buffer_text(&metadata)};
    Publication *publication;
    MUST(publish_begin(store, &publication, &error));
    SnapshotOutput output = publish_output(publication, pool, NULL);
    MUST(writer_write(&label, draft, &output, &error));
    char id[ROOT_ID_SIZE];
    root_make_id(&record, id);
    MUST(scaler->tagging ? publish_root(publication, id, false, &error) : publish_import(publication, &error));
    publish_end(publication);
    buffer_free(&metadata);
}

static void make_snapshots(Scaler *scaler, uint32_t snapshots, const char *store) {
    size_t entries = (size_t)scaler->node_count * scaler->copies + 1;
    uint32_t names = scaler->id_count;
    Pool *pool = pool_create(0);
    scaler->texts = allocate(names, sizeof *scaler->texts);
    scaler->origins = allocate(entries, sizeof *scaler->origins);
    scaler->sizes = allocate(entries, sizeof *scaler->sizes);
    scaler->heaps = allocate(scaler->copies, sizeof *scaler->heaps);
    size_t heap_size = 1;
    for (uint32_t name = 0; name < scaler->name_count; name++)
        heap_size += scaler->names[name].tagged.name.size + 1;
    for (uint32_t copy = 0; copy < scaler->copies; copy++)
        scaler->heaps[copy] = allocate(heap_size, 1);
    uint32_t *entry_names = allocate(entries, sizeof *entry_names);
    uint16_t *depths = allocate(entries, sizeof *depths);
    Scratch scratch;
    scratch_start(&scratch, (ScratchLimits){0});
    SnapshotDraft draft = {&scratch, names + scaler->tagging, {&scratch}, .read_facts = read_facts, .context = scaler};
    scaler->root_name = NO_ID;
    for (scaler->snapshot = 0; scaler->snapshot < snapshots; scaler->snapshot++) {
        char root[32];
        snprintf(root, sizeof root, "/corpus%u", scaler->snapshot);
        pool_run(pool, scaler->copies, make_copy, scaler);
        uint32_t earlier_root = scaler->root_name;
        if (scaler->tagging)
            insert_root_name(scaler, root + 1, names);
        if (!draft.entry_count || scaler->root_name != earlier_root)
            draft.entry_count = lay_out(scaler, entry_names, depths);
        for (int kind = 0; kind < 2; kind++) {
            scaler->root_sizes[kind] = 0;
            for (uint32_t top = 0; top < scaler->node_count; top = scaler->nodes[top].end)
                for (size_t copy = 0; copy < scaler->copies; copy++)
                    scaler->root_sizes[kind] += scaler->sizes[copy * scaler->node_count + top][kind];
        }
        draft.entry_names = spool_of_memory(&scratch, entry_names, draft.entry_count * sizeof *entry_names);
        draft.depths = spool_of_memory(&scratch, depths, draft.entry_count * sizeof *depths);
        for (uint32_t name = 0; name < draft.name_count; name++)
            spool_append(&draft.names, scaler->texts[name], strlen(scaler->texts[name]) + 1);
        publish(scaler, &draft, root, store, pool);
        spool_free(&draft.names);
    }
    pool_destroy(pool);
    free(entry_names);
    free(depths);
}

int main(int count, char **arguments) {
    static Scaler scaler;
    static Arena arena;
    if (count != 3 && count != 5)
        stop("usage: scale FROM TO [COPIES SNAPSHOTS]");
    Error error;
    StoreView *view;
    MUST(view_open(arguments[1], NULL, &view, &error));
    if (view->count != 1 || view->roots[0].snapshot->root || !view->roots[0].snapshot->header.entries)
        stop("FROM must be a store with one import");
    scaler.corpus = view->roots[0].snapshot;
    scaler.tagging = count == 5;
    uint64_t copies = scaler.tagging ? strtoul(arguments[3], NULL, 10) : 1;
    uint64_t snapshots = scaler.tagging ? strtoul(arguments[4], NULL, 10) : 1;
    uint32_t entries = scaler.corpus->header.entries;
    if (!copies || copies > MAX_TAGS || !snapshots || snapshots > MAX_TAGS || copies * entries >= MAX_ENTRIES)
        stop("COPIES and SNAPSHOTS go from 1 to 26");
    scaler.copies = (uint32_t)copies;
    sort_names(&scaler, &arena);
    scaler.nodes = allocate(entries + 1, sizeof(Node));
    uint64_t *stack = allocate(entries, sizeof *stack);
    if (scaler.tagging)
        scaler.nodes[scaler.node_count++] =
            (Node){scaler.places[scaler.name_count - 1], entries + 1, NO_ID, .folder = true};
    add_nodes(&scaler, 0, entries, scaler.tagging ? 0 : NO_ID, stack);
    free(stack);
    MUST(snapshot_status(scaler.corpus, &error));
    make_snapshots(&scaler, (uint32_t)snapshots, arguments[2]);
    view_close(view);
    return 0;
}
