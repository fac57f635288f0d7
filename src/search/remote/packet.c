#include "search/remote/packet.h"

#include <endian.h>

#include "base/quote.h"
#include "index-format/column.h"

enum { ROW_OFFLINE = 1, ROW_IMPORTED = 2 };
enum { PROGRESS_GPU = 1, PROGRESS_FILTERED = 2, PROGRESS_COMPLETE = 4, PROGRESS_LACKS_PDFTOTEXT = 8 };
enum { GROUPS_USAGE = 1, GROUPS_WITH_TOTAL = 2 };

bool packet_peek(Text bytes, Packet *packet) {
    uint32_t numbers[2];
    if (bytes.size < PACKET_HEAD)
        return false;
    memcpy(numbers, bytes.data + 1, sizeof numbers);
    *packet = (Packet){(uint8_t)bytes.data[0], le32toh(numbers[0]), le32toh(numbers[1])};
    if (packet->size <= bytes.size - PACKET_HEAD)
        packet->body = (Text){bytes.data + PACKET_HEAD, packet->size};
    return true;
}

bool packet_is_request(uint8_t type) {
    return type >= 'a' && type <= 'z';
}

void packet_write_head(char head[PACKET_HEAD], PacketType type, uint32_t serial, size_t size) {
    uint32_t numbers[] = {htole32(serial), htole32((uint32_t)size)};
    head[0] = (char)type;
    memcpy(head + 1, numbers, sizeof numbers);
}

void packet_append(Buffer *out, PacketType type, uint32_t serial, Text body) {
    char head[PACKET_HEAD];
    packet_write_head(head, type, serial, body.size);
    buffer_append(out, head, sizeof head);
    buffer_append_text(out, body);
}

RowColumns packet_own_columns(void) {
    RowColumns own = {0};
    for (Column column = 0; column < COLUMN_EXTENSION; column++)
        if (column != COLUMN_FLAGS && column != COLUMN_ACL)
            own.columns[own.count++] = (uint8_t)column;
    return own;
}

void packet_put_hello(Buffer *out) {
    RowColumns own = packet_own_columns();
    wire_put_string(out, PACKET_GREETING);
    wire_put_number(out, PACKET_VERSION);
    wire_put_number(out, (int64_t)own.count);
    for (size_t i = 0; i < own.count; i++)
        wire_put_string(out, column_table[own.columns[i]].name);
}

Status packet_read_hello(WireReader *reader, RowColumns *columns, Error *error) {
    if (strcmp(wire_string(reader), PACKET_GREETING) != 0)
        return packet_malformed(error);
    if (wire_number(reader) != PACKET_VERSION)
        return error_set(error, STATUS_TOO_NEW,
                         "it speaks another version of the protocol; use one release on both sides");
    columns->count = wire_count(reader, COUNT_OF(columns->columns));
    for (size_t i = 0; i < columns->count; i++) {
        Column column = column_named(wire_string(reader));
        columns->columns[i] = (uint8_t)(column == COLUMN_FLAGS || column >= COLUMN_EXTENSION ? COLUMN_COUNT : column);
    }
    return wire_is_done(reader) ? STATUS_OK : packet_malformed(error);
}

void packet_put_row(Buffer *out, const Row *row, const RowColumns *columns) {
    wire_put_text(out, row->path);
    wire_put_number(out, (int64_t)row->name_start);
    if (!columns)
        return;
    wire_put_number(out, row->root);
    wire_put_number(out, row->member_depth);
    wire_put_number(out, (row->offline ? ROW_OFFLINE : 0) | (row->imported ? ROW_IMPORTED : 0));
    wire_put_number(out, row_flags(row));
    for (size_t i = 0; i < columns->count; i++)
        wire_put_number(out, columns->columns[i] < COLUMN_COUNT ? row->value[columns->columns[i]] : VALUE_UNKNOWN);
    wire_put_string(out, row->charset);
    wire_put_string(out, row->user_name);
    wire_put_string(out, row->group_name);
}

static const char *read_name(WireReader *reader) {
    const char *name = wire_string(reader);
    if (quote_needed(text_of(name)))
        return "?";
    return *name ? name : NULL;
}

static void read_values(WireReader *reader, const RowColumns *columns, Row *row) {
    for (size_t i = 0; i < COUNT_OF(row->value); i++)
        row->value[i] = VALUE_UNKNOWN;
    row->root = (uint16_t)wire_count(reader, UINT16_MAX);
    row->member_depth = (uint16_t)wire_count(reader, UINT16_MAX);
    uint64_t marks = wire_count(reader, INT32_MAX);
    row->offline = marks & ROW_OFFLINE;
    row->imported = marks & ROW_IMPORTED;
    row->value[COLUMN_FLAGS] = (int64_t)wire_count(reader, INT32_MAX);
    reader->failed |= row_type(row) >= TYPE_COUNT;
    for (size_t i = 0; i < columns->count; i++) {
        int64_t value = wire_number(reader);
        Column column = columns->columns[i];
        if (column < COLUMN_COUNT && (value >= 0 || column_table[column].kind != VALUES_BYTES))
            row->value[column] = value;
    }
    row->value[COLUMN_DEPTH] = (int64_t)min_u64((uint64_t)row->value[COLUMN_DEPTH], MAX_DEPTH);
    row->charset = read_name(reader);
    row->user_name = read_name(reader);
    row->group_name = read_name(reader);
}

void packet_read_row(WireReader *reader, const RowColumns *columns, Row *row) {
    *row = (Row){.path = text_of(wire_string(reader))};
    row->name_start = wire_count(reader, row->path.size);
    reader->failed |= !row->path.size;
    if (columns)
        read_values(reader, columns, row);
}

void packet_put_progress(Buffer *out, SearchProgress progress) {
    wire_put_number(out, (progress.on_gpu ? PROGRESS_GPU : 0) | (progress.filtered ? PROGRESS_FILTERED : 0) |
                             (progress.complete ? PROGRESS_COMPLETE : 0) |
                             (progress.lacks_pdftotext ? PROGRESS_LACKS_PDFTOTEXT : 0));
    uint64_t counts[] = {progress.entries,  progress.matches,    progress.candidates,
                         progress.examined, progress.unreadable, progress.documents};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        wire_put_number(out, (int64_t)counts[i]);
}

SearchProgress packet_read_progress(WireReader *reader) {
    uint64_t marks = wire_count(reader, INT32_MAX);
    SearchProgress progress = {.on_gpu = marks & PROGRESS_GPU,
                               .on_server = true,
                               .filtered = marks & PROGRESS_FILTERED,
                               .complete = marks & PROGRESS_COMPLETE,
                               .lacks_pdftotext = marks & PROGRESS_LACKS_PDFTOTEXT};
    uint64_t *counts[] = {&progress.entries,  &progress.matches,    &progress.candidates,
                          &progress.examined, &progress.unreadable, &progress.documents};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        *counts[i] = wire_count(reader, PACKET_MAX_COUNT);
    reader->failed |= !progress.filtered && !progress.complete;
    return progress;
}

void packet_put_group_query(Buffer *out, const GroupQuery *query) {
    Buffer keys = {0};
    bool has_years = false;
    for (uint32_t i = 0; i < query->key_count; i++) {
        has_years |= query->keys[i].field == GROUP_YEAR;
        buffer_append_string(&keys, i ? "," : "");
        group_keys_append_name(&keys, query->keys[i]);
    }
    out->failed |= keys.failed;
    wire_put_text(out, buffer_text(&keys));
    buffer_free(&keys);
    wire_put_number(out, query->order);
    wire_put_number(out, (query->usage ? GROUPS_USAGE : 0) | (query->with_total ? GROUPS_WITH_TOTAL : 0));
    wire_put_number(out, query->now);
    wire_put_number(out, (int64_t)min_u64(query->limit, INT64_MAX));
    YearZone zone = {0};
    if (has_years)
        zone = query->zone ? *query->zone : years_local_zone();
    for (size_t i = 0; i < COUNT_OF(zone.offsets); i++)
        wire_put_number(out, zone.offsets[i] + YEARS_MAX_OFFSET);
}

Status packet_read_group_query(WireReader *reader, GroupQuery *query, YearZone *zone, Error *error) {
    const char *keys = wire_string(reader);
    *query = (GroupQuery){.order = (GroupOrder)wire_count(reader, GROUP_BY_LABEL)};
    uint64_t marks = wire_count(reader, GROUPS_USAGE | GROUPS_WITH_TOTAL);
    query->usage = marks & GROUPS_USAGE;
    query->with_total = marks & GROUPS_WITH_TOTAL;
    query->now = (int64_t)wire_count(reader, PACKET_MAX_COUNT);
    query->limit = wire_count(reader, INT64_MAX);
    for (size_t i = 0; i < COUNT_OF(zone->offsets); i++)
        zone->offsets[i] = (int32_t)wire_count(reader, 2 * YEARS_MAX_OFFSET) - YEARS_MAX_OFFSET;
    query->zone = zone;
    if (!wire_is_done(reader))
        return packet_malformed(error);
    return *keys ? group_keys_parse(keys, query, error) : STATUS_OK;
}

void packet_put_group(Buffer *out, const GroupRow *row, uint32_t key_count) {
    wire_put_number(out, row->count);
    wire_put_number(out, row->bytes);
    for (uint32_t i = 0; i < key_count; i++) {
        wire_put_number(out, row->labels[i]->text != NULL);
        wire_put_string(out, row->labels[i]->text);
        wire_put_number(out, row->labels[i]->number);
    }
}

GroupRow packet_read_group(WireReader *reader, uint32_t key_count, GroupLabel labels[GROUP_MAX_KEYS]) {
    GroupRow row = {.count = (int64_t)wire_count(reader, PACKET_MAX_COUNT)};
    row.bytes = (int64_t)wire_count(reader, INT64_MAX);
    for (uint32_t i = 0; i < key_count; i++) {
        bool known = wire_count(reader, 1);
        const char *text = wire_string(reader);
        labels[i] = (GroupLabel){known ? text : NULL, wire_number(reader)};
        row.labels[i] = &labels[i];
    }
    return row;
}

void packet_put_line(Buffer *out, const MatchingLine *line) {
    wire_put_number(out, (int64_t)line->number);
    wire_put_text(out, line->text);
    wire_put_number(out, (int64_t)line->match_at);
    wire_put_number(out, (int64_t)line->match_size);
    wire_put_number(out, line->binary);
    wire_put_number(out, line->page);
}

MatchingLine packet_read_line(WireReader *reader) {
    MatchingLine line = {.number = wire_count(reader, INT64_MAX)};
    line.text = wire_text(reader);
    line.match_at = wire_count(reader, line.text.size);
    line.match_size = wire_count(reader, line.text.size - line.match_at);
    line.binary = wire_count(reader, 1);
    line.page = (uint32_t)wire_count(reader, UINT32_MAX);
    reader->failed |= memchr(line.text.data, '\n', line.text.size) != NULL;
    return line;
}
