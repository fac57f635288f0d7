#include "tests/support/relay.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/testing.h"

enum { EDIT_HEAD = 6, TEND_MS = 20 };
enum { MARK_WHOLE = 1, MARK_FROM_END = 2 }; // with the first, the packet's head is open to the edit too

typedef struct {
    int from;
    int to;
    bool has_ended;
    bool is_out_of_step; // its receiver might wait for bytes that never come, so it ends here
    unsigned packets;
    Buffer pending;
} RelayWay;

struct Relay {
    const RelayDamage *damage;
    Client *server;
    pthread_t thread;
    RelayWay requests;
    RelayWay replies;
    bool secret_was_sent;
};

static void splice_bytes(Buffer *packet, size_t at, size_t removed, Text added) {
    Buffer result = {0};
    removed = min_u64(removed, packet->size - at);
    buffer_append(&result, buffer_text(packet).data, at);
    buffer_append_text(&result, added);
    buffer_append(&result, buffer_text(packet).data + at + removed, packet->size - at - removed);
    buffer_free(packet);
    *packet = result;
}

static void edit_packet(Text edits, RelayWay *way, const Packet *original, Buffer *packet) {
    for (size_t size; edits.size >= EDIT_HEAD; edits = (Text){edits.data + size, edits.size - size}) {
        const uint8_t *edit = (const uint8_t *)edits.data;
        size = min_u64(EDIT_HEAD + edit[5], edits.size);
        if (edit[0] % 8 != way->packets)
            continue;
        way->is_out_of_step |= edit[1] & MARK_WHOLE;
        size_t first = way->is_out_of_step ? 0 : PACKET_HEAD;
        size_t place = (edit[2] | (size_t)edit[3] << 8) % (packet->size - first + 1);
        splice_bytes(packet, edit[1] & MARK_FROM_END ? packet->size - place : first + place, edit[4],
                     (Text){edits.data + EDIT_HEAD, size - EDIT_HEAD});
        if (!way->is_out_of_step)
            packet_write_head(packet->data, original->type, original->serial, packet->size - PACKET_HEAD);
    }
    way->packets++;
}

static void end_way(RelayWay *way) {
    shutdown(way->to, SHUT_WR);
    shutdown(way->from, SHUT_RD);
    way->has_ended = true;
}

static void pass_packet(Relay *relay, RelayWay *way, const Packet *original) {
    const RelayDamage *damage = relay->damage;
    bool is_request = way == &relay->requests;
    Buffer packet = {0};
    buffer_append(&packet, way->pending.data, PACKET_HEAD + original->size);
    if (is_request == damage->edits_requests)
        edit_packet(damage->edits, way, original, &packet);
    if (damage->secret && packet.size && memmem(packet.data, packet.size, damage->secret, strlen(damage->secret))) {
        relay->secret_was_sent |= is_request;
        REQUIRE(relay->secret_was_sent);
    }
    if (send(way->to, packet.data, packet.size, MSG_NOSIGNAL) < 0 || way->is_out_of_step)
        end_way(way);
    buffer_free(&packet);
}

static void pass_bytes(Relay *relay, RelayWay *way) {
    char bytes[16 << 10];
    ssize_t size = read(way->from, bytes, sizeof bytes);
    if (size <= 0)
        end_way(way);
    else
        buffer_append(&way->pending, bytes, (size_t)size);
    Buffer *pending = &way->pending;
    for (Packet packet; !way->has_ended && packet_peek(buffer_text(pending), &packet) && packet.body.data;) {
        pass_packet(relay, way, &packet);
        pending->size -= PACKET_HEAD + packet.size;
        memmove(pending->data, pending->data + PACKET_HEAD + packet.size, pending->size);
    }
}

// The server's end stays open until client_free(), so its thread's end is passed on by hand.
static void *run(void *context) {
    Relay *relay = context;
    RelayWay *ways[] = {&relay->requests, &relay->replies};
    while (!relay->requests.has_ended && !relay->replies.has_ended) {
        bool server_has_ended = client_has_ended(relay->server);
        struct pollfd waits[] = {{ways[0]->from, POLLIN, 0}, {ways[1]->from, POLLIN, 0}};
        if (poll(waits, COUNT_OF(waits), TEND_MS) == 0 && !client_tend(relay->server) && server_has_ended)
            break;
        for (size_t i = 0; i < COUNT_OF(ways); i++)
            if (waits[i].revents)
                pass_bytes(relay, ways[i]);
    }
    end_way(&relay->requests);
    end_way(&relay->replies);
    return NULL;
}

Relay *relay_open(ClientHub *hub, const Caller *caller, Account *account, const RelayDamage *damage, int *fd) {
    Error error;
    int near[2];
    int far[2];
    Relay *relay = malloc(sizeof *relay);
    REQUIRE(relay && socketpair(AF_UNIX, SOCK_STREAM, 0, near) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, far) == 0);
    *relay = (Relay){damage, .requests = {near[1], far[0]}, .replies = {far[0], near[1]}};
    REQUIRE_OK(client_start(hub, far[1], far[1], caller, account, &relay->server, &error));
    REQUIRE(thread_start(&relay->thread, run, relay));
    *fd = near[0];
    return relay;
}

void relay_close(Relay *relay) {
    pthread_join(relay->thread, NULL);
    client_free(relay->server);
    close(relay->requests.from);
    close(relay->requests.to);
    buffer_free(&relay->requests.pending);
    buffer_free(&relay->replies.pending);
    free(relay);
}
