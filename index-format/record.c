#include "index-format/record.h"

#include <assert.h>
#include <stdlib.h>

#include "index-format/pager.h"
#include "index-format/state.h"

static size_t stored_size(size_t bytes) {
    return sizeof(RecordHead) + round_up(bytes + 1, sizeof(int64_t));
}

void writer_add_record(Buffer *records, RecordKind kind, int64_t key, Text bytes) {
    assert(bytes.size <= UINT32_MAX);
    RecordHead head = {kind, (uint32_t)bytes.size, key};
    buffer_append(records, &head, sizeof head);
    buffer_append_text(records, bytes);
    buffer_append_zeros(records, stored_size(bytes.size) - sizeof head - bytes.size);
}

bool record_next(Text *records, SnapshotRecord *record) {
    RecordHead head;
    if (records->size < sizeof head)
        return false;
    memcpy(&head, records->data, sizeof head);
    size_t size = stored_size(head.size);
    if (size > records->size || records->data[sizeof head + head.size])
        return false;
    *record = (SnapshotRecord){(RecordKind)head.kind, head.key, {records->data + sizeof head, head.size}};
    *records = (Text){records->data + size, records->size - size};
    return true;
}

static int compare_keys(const SnapshotRecord *a, const SnapshotRecord *b) {
    return a->kind != b->kind ? compare_u64(a->kind, b->kind) : (a->key > b->key) - (a->key < b->key);
}

// Those of one key stay in the order in which they were added.
static int compare_records(const void *left, const void *right) {
    const SnapshotRecord *a = left;
    const SnapshotRecord *b = right;
    int order = compare_keys(a, b);
    return order ? order : compare_u64((uintptr_t)a->bytes.data, (uintptr_t)b->bytes.data);
}

void write_records(Pager *pager, Text records) {
    Buffer list = {0};
    Buffer offsets = {0};
    for (SnapshotRecord record; record_next(&records, &record);)
        buffer_append(&list, &record, sizeof record);
    SnapshotRecord *sorted = (SnapshotRecord *)list.data;
    size_t count = list.size / sizeof *sorted;
    if (count)
        qsort(sorted, count, sizeof *sorted, compare_records);
    pager_begin(pager, SECTION_RECORD_BYTES);
    uint64_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && compare_keys(&sorted[i], &sorted[i + 1]) == 0)
            continue;
        buffer_append(&offsets, &offset, sizeof offset);
        pager_append(pager, sorted[i].bytes.data - sizeof(RecordHead), stored_size(sorted[i].bytes.size));
        offset += stored_size(sorted[i].bytes.size);
    }
    if (pager_needs(pager, !list.failed && !offsets.failed))
        pager_section(pager, SECTION_RECORD_OFFSETS, offsets.data, offsets.size);
    buffer_free(&list);
    buffer_free(&offsets);
}

Text snapshot_all_records(const Snapshot *snapshot) {
    uint64_t size = snapshot_section_size(snapshot, SECTION_RECORD_BYTES);
    const char *bytes = size ? snapshot_section(snapshot, SECTION_RECORD_BYTES, NULL) : NULL;
    return bytes ? (Text){bytes, size} : text_of("");
}

// Checks only the pages that it reads.
static bool read_record(const Snapshot *snapshot, uint64_t index, SnapshotRecord *record) {
    const uint64_t *offset = SNAPSHOT_ITEMS(snapshot, SECTION_RECORD_OFFSETS, uint64_t, index, 1);
    const RecordHead *head = NULL;
    if (offset && *offset % sizeof(int64_t) == 0)
        head = snapshot_bytes(snapshot, SECTION_RECORD_BYTES, *offset, sizeof *head);
    Text stored = {NULL, head ? stored_size(head->size) : 0};
    if (head)
        stored.data = snapshot_bytes(snapshot, SECTION_RECORD_BYTES, *offset, stored.size);
    if (stored.data && record_next(&stored, record))
        return true;
    snapshot_mark_damaged(snapshot);
    return false;
}

static uint64_t record_count(const Snapshot *snapshot) {
    return snapshot_section_size(snapshot, SECTION_RECORD_OFFSETS) / sizeof(uint64_t);
}

Text snapshot_record(const Snapshot *snapshot, RecordKind kind, int64_t key) {
    SnapshotRecord wanted = {kind, key};
    SnapshotRecord record;
    uint64_t low = 0;
    for (uint64_t high = record_count(snapshot); low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (!read_record(snapshot, middle, &record))
            break;
        int order = compare_keys(&record, &wanted);
        if (order == 0)
            return record.bytes;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return (Text){NULL, 0};
}

bool records_are_sound(const Snapshot *snapshot) {
    Text all = snapshot_all_records(snapshot);
    uint64_t count = 0;
    for (SnapshotRecord record; record_next(&all, &record); count++)
        if (snapshot_record(snapshot, record.kind, record.key).data != record.bytes.data)
            return false;
    return !all.size && count == record_count(snapshot);
}
