#include "text/known.h"

#include <stdlib.h>
#include <xxhash.h>

#include "index-format/column.h"
#include "index-format/path.h"
#include "query/plan.h"

// The facts that go into a file's identity, after the flags.
static const Column read_columns[] = {COLUMN_FLAGS, COLUMN_SIZE, COLUMN_MODIFIED, COLUMN_CHANGED, COLUMN_INODE};

// The number in `all` of the first text of a segment, which is added unless it is there.
static uint32_t adopt_segment(Catalog *all, const CatalogSegment *segment) {
    uint32_t first = 0;
    for (uint32_t i = 0; i < catalog_segment_count(all); first += catalog_segments(all)[i++].text_count)
        if (catalog_segments(all)[i].id == segment->id && catalog_segments(all)[i].text_count == segment->text_count)
            return first;
    buffer_append(&all->segments, segment, sizeof *segment);
    return first;
}

static Status merge(Catalog *all, const Catalog *other, Error *error) {
    uint32_t count = catalog_segment_count(other);
    uint32_t *firsts = catalog_firsts(other);
    uint32_t *places = calloc((size_t)count + 1, sizeof *places);
    all->files.failed |= !firsts || !places;
    for (uint32_t i = 0; !all->files.failed && i < count; i++)
        places[i] = adopt_segment(all, &catalog_segments(other)[i]);
    for (size_t i = 0; firsts && places && i < catalog_file_count(other); i++) {
        CatalogFile file = catalog_files(other)[i];
        if (file.text < TEXT_UNREAD) {
            uint32_t segment = catalog_segment_of(firsts, count, file.text);
            file.text = file.text - firsts[segment] + places[segment];
        }
        if (file.problem != NO_ID)
            file.problem += (uint32_t)all->problems.size;
        buffer_append(&all->files, &file, sizeof file);
    }
    buffer_append_text(&all->problems, buffer_text(&other->problems));
    free(firsts);
    free(places);
    return all->files.failed || all->segments.failed || all->problems.failed ? error_no_memory(error) : STATUS_OK;
}

Status known_add(KnownFiles *known, const char *path, Error *error) {
    Catalog catalog;
    Status status = catalog_read(path, CATALOG_FILES, &catalog, error);
    if (status == STATUS_OK && !known->all.id) {
        known->all = catalog;
        known->first_count = catalog_file_count(&catalog);
        return STATUS_OK;
    }
    if (status == STATUS_OK) {
        known->all.id = XXH3_64bits_withSeed(&catalog.id, sizeof catalog.id, known->all.id);
        free(known->by_identity.slots);
        free(known->by_stamp.slots);
        known->by_identity = known->by_stamp = (HashTable){0};
        status = merge(&known->all, &catalog, error);
    }
    catalog_free(&catalog);
    return status == STATUS_NOT_FOUND ? STATUS_OK : status;
}

// The tables are filled at their first use. A later catalog's file wins.
static Status find_file(KnownFiles *known, HashTable *table, uint64_t hash, const CatalogFile **file, Error *error) {
    const CatalogFile *files = catalog_files(&known->all);
    if (!table->slots) {
        TRY(hash_table_put(table, 0, 1, 0, error));
        for (uint32_t i = 0; i < catalog_file_count(&known->all); i++) {
            uint64_t key = table == &known->by_stamp ? files[i].stamp : files[i].identity;
            if (key && files[i].text != TEXT_UNREAD)
                TRY(hash_table_put(table, key, 0, i, error));
        }
    }
    uint32_t index = hash_table_find(table, hash, 0);
    *file = index == NO_ID ? NULL : &files[index];
    return STATUS_OK;
}

Status known_find_stamp(KnownFiles *known, uint64_t stamp, const CatalogFile **file, Error *error) {
    return find_file(known, &known->by_stamp, stamp, file, error);
}

typedef struct {
    KnownFiles *known;
    const Snapshot *snapshot;
    Catalog *catalog;
    PathBuilder paths;
    size_t expected; // the known file after the last one found, which is mostly the next
    int64_t values[COUNT_OF(read_columns)][COLUMN_BLOCK];
} CatalogJoin;

static Status add_file(CatalogJoin *join, uint32_t entry, Error *error) {
    int64_t facts[COUNT_OF(read_columns) - 1];
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        facts[i] = join->values[i + 1][entry % COLUMN_BLOCK];
    Text path = path_build(&join->paths, join->snapshot, entry);
    uint64_t identity = XXH3_64bits_withSeed(facts, sizeof facts, XXH3_64bits(path.data, path.size));
    const Catalog *all = &join->known->all;
    const CatalogFile *known = join->expected < catalog_file_count(all) ? &catalog_files(all)[join->expected] : NULL;
    if (!known || known->identity != identity || known->text == TEXT_UNREAD)
        TRY(find_file(join->known, &join->known->by_identity, identity, &known, error));
    CatalogFile file = {identity, .text = TEXT_UNREAD, .problem = NO_ID};
    if (known) {
        file = *known;
        join->expected = (size_t)(known - catalog_files(all)) + 1;
    }
    file.entry = entry;
    buffer_append(&join->catalog->files, &file, sizeof file);
    return STATUS_OK;
}

static Status add_files(CatalogJoin *join, Error *error) {
    const Snapshot *snapshot = join->snapshot;
    for (uint32_t first = 0; first < snapshot->header.entries; first += COLUMN_BLOCK) {
        uint32_t count = (uint32_t)min_u64(COLUMN_BLOCK, snapshot->header.entries - first);
        for (size_t i = 0; i < COUNT_OF(read_columns); i++)
            column_read(snapshot, read_columns[i], first, count, join->values[i]);
        for (uint32_t i = 0; i < count; i++)
            if ((join->values[0][i] & TEXT_COVERAGE_MASK) == TYPE_FILE)
                TRY(add_file(join, first + i, error));
    }
    TRY(path_status(&join->paths, error));
    return snapshot_status(snapshot, error);
}

static bool is_first_of(const KnownFiles *known, const Snapshot *snapshot) {
    if (memcmp(&known->all.snapshot, &snapshot->header.id, sizeof(SnapshotId)) != 0)
        return false;
    for (size_t i = 0; i < known->first_count; i++)
        if (catalog_files(&known->all)[i].entry >= snapshot->header.entries)
            return false;
    return true;
}

Status known_make_catalog(KnownFiles *known, const Snapshot *snapshot, Catalog *catalog, Error *error) {
    const Catalog *all = &known->all;
    *catalog = (Catalog){XXH3_64bits_withSeed(&snapshot->header.id, sizeof(SnapshotId), all->id), snapshot->header.id};
    buffer_append_text(&catalog->segments, buffer_text(&all->segments));
    buffer_append_text(&catalog->problems, buffer_text(&all->problems));
    Status status = STATUS_OK;
    if (is_first_of(known, snapshot)) {
        buffer_append(&catalog->files, all->files.data, known->first_count * sizeof(CatalogFile));
    } else {
        CatalogJoin join = {known, snapshot, catalog, {.style = PATH_STORED}};
        status = add_files(&join, error);
        path_free(&join.paths);
    }
    bool failed = catalog->segments.failed || catalog->problems.failed || catalog->files.failed;
    return failed ? error_no_memory(error) : status;
}

void known_free(KnownFiles *known) {
    catalog_free(&known->all);
    free(known->by_identity.slots);
    free(known->by_stamp.slots);
    *known = (KnownFiles){0};
}
