// The protocol of shared servers and other hosts. docs/protocol.md defines its bytes. Neither side trusts the other.
#pragma once

#include "base/wire.h"
#include "search/search.h"

#define PACKET_GREETING "warpfind"

enum {
    PACKET_VERSION = 1,
    PACKET_HEAD = 9,
    PACKET_MAX_REQUEST = 256 << 20,
    PACKET_MAX_REPLY = 256 << 20,
    PACKET_MAX_ROWS = 16384, // that one request asks for
    PACKET_SLOTS = 16,       // searches that one connection may have open
    PACKET_HEARTBEAT_MS = 1000,
};

// More matches than any host has, and few enough that sums of them cannot overflow.
#define PACKET_MAX_COUNT (UINT64_C(1) << 48)

typedef enum {
    // From the server.
    PACKET_HELLO = 'H',
    PACKET_HEARTBEAT = '.',
    PACKET_REPLY = 'A',
    PACKET_FAILURE = 'F',
    // From the client.
    PACKET_START = 's',
    PACKET_ROWS = 'r',
    PACKET_BEFORE = 'b',
    PACKET_GROUPS = 'g',
    PACKET_LINES = 'l',
    PACKET_LOOKUP = 'k',
    PACKET_CLOSE = 'c',
} PacketType;

// The options of PACKET_START.
enum { PACKET_EXISTING = 1, PACKET_RECHECK = 2 };

typedef struct {
    uint8_t type;    // a PacketType, if the sender is sound
    uint32_t serial; // of the request; its reply repeats it
    size_t size;     // of the body
    Text body;       // its `data` is NULL until all of it has come
} Packet;

// Reads the packet that `bytes` starts with. False until its head has come.
bool packet_peek(Text bytes, Packet *packet);

// Whether a client may send it, if perhaps only one of a later release.
bool packet_is_request(uint8_t type);

void packet_write_head(char head[PACKET_HEAD], PacketType type, uint32_t serial, size_t size);
void packet_append(Buffer *out, PacketType type, uint32_t serial, Text body);

// Which of this program's columns each value of a row belongs to. COLUMN_COUNT for one that it does not know.
typedef struct {
    uint8_t columns[64];
    size_t count;
} RowColumns;

// The columns that this program sends.
RowColumns packet_own_columns(void);

void packet_put_hello(Buffer *out);
Status packet_read_hello(WireReader *reader, RowColumns *columns, Error *error);

// Without `columns`, a row has only its path.
void packet_put_row(Buffer *out, const Row *row, const RowColumns *columns);

// The row's strings point into the reader's bytes. It is safe to show unless the reader has failed.
void packet_read_row(WireReader *reader, const RowColumns *columns, Row *row);

void packet_put_progress(Buffer *out, SearchProgress progress);
SearchProgress packet_read_progress(WireReader *reader);

void packet_put_group_query(Buffer *out, const GroupQuery *query);

// The query points to `zone`.
Status packet_read_group_query(WireReader *reader, GroupQuery *query, YearZone *zone, Error *error);

void packet_put_group(Buffer *out, const GroupRow *row, uint32_t key_count);

// The row points into `labels`, and those into the reader's bytes.
GroupRow packet_read_group(WireReader *reader, uint32_t key_count, GroupLabel labels[GROUP_MAX_KEYS]);

void packet_put_line(Buffer *out, const MatchingLine *line);
MatchingLine packet_read_line(WireReader *reader);

static inline Status packet_malformed(Error *error) {
    return error_set(error, STATUS_BAD_INPUT, "a message was malformed");
}
