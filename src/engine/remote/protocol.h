// What the server and its clients say to each other. Both are the same release on the same machine, so messages are
// plain structs.
//
// A connection serves one job: MESSAGE_RUN, then any number of questions about its hits, which live until it closes.
// Closing also cancels. Each request gets MESSAGE_ANSWER or MESSAGE_REFUSAL, after any number of MESSAGE_HEARTBEAT.
#pragma once

#include <sys/uio.h>

#include "engine/engine.h"

#define PROTOCOL_SOCKET "server.socket"

enum {
    PROTOCOL_VERSION = 1,
    PROTOCOL_MAX_REQUEST = 32 << 20,
    PROTOCOL_MAX_ANSWER = 256 << 20,
    PROTOCOL_MAX_PAGE = 1 << 20,
    PROTOCOL_HEARTBEAT_MS = 200,
    PROTOCOL_SILENCE_MS = 1000,   // after which a client answers by itself
    PROTOCOL_LONGEST_MS = 120000, // likewise, in spite of heartbeats
};

typedef enum {
    MESSAGE_STATUS, // -> ServerStatus
    MESSAGE_RUN,    // RunRequest, the plan padded to 8 bytes, IdRange[] -> RunAnswer
    MESSAGE_PAGE,   // PageRequest -> uint32_t[]
    MESSAGE_BEFORE, // Bound -> uint32_t
    MESSAGE_GROUP,  // GroupShape, the bounds -> Group[]
    MESSAGE_ANSWER,
    MESSAGE_REFUSAL,
    MESSAGE_HEARTBEAT,
} MessageType;

// This much is the same in every version.
typedef struct {
    uint32_t version;
    char release[20];
    uint32_t type;
    uint32_t size; // of what follows
} MessageHeader;

typedef struct {
    SnapshotId snapshot;
    uint32_t plan_size;
    uint32_t hidden_count;
    uint32_t offline;
    uint32_t prefer_gpu; // also where the CPU engine would be faster
    uint64_t texts;      // the id of the job's StoredText, or 0
} RunRequest;

typedef struct {
    uint32_t count;
    uint32_t on_gpu;
} RunAnswer;

typedef struct {
    uint32_t offset;
    uint32_t count;
} RemotePageRequest;

typedef struct {
    int64_t process;
    int64_t started; // Unix seconds
    uint64_t jobs;   // answered so far
    uint64_t gpu_bytes;
    uint32_t snapshots;
    uint32_t resident; // of the snapshots, on the GPU
    uint32_t loading;  // whether it is still bringing some up
    uint32_t has_gpu;
    char gpu[256]; // the card's name, or why there is none
} ServerStatus;

// How long one transfer may take. A transfer that fails is STATUS_UNAVAILABLE, with `system` ETIMEDOUT if time ran out.
typedef struct {
    int fd; // not blocking
    int timeout_ms;
    const Cancel *cancel;
} Channel;

Status protocol_send(const Channel *channel, MessageType type, const struct iovec *parts, size_t part_count,
                     Error *error);

// Replaces the contents of `body`, which is aligned for any message. Refuses other versions, and more than `limit`
// bytes.
Status protocol_receive(const Channel *channel, size_t limit, MessageType *type, Buffer *body, Error *error);

// A socket that is connected to the store's server, or listens as it. -1 and errno on failure.
int protocol_connect(const char *store);
int protocol_listen(const char *store);

// Whether the process at the other end belongs to this user.
bool protocol_peer_is_owner(int fd);
