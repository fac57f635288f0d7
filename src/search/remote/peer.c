// A connection has one request under way at a time. A caller that is cancelled leaves without its reply: the next
// packet stops the server's work, and the late reply is known by its serial number, and dropped. All peers are waited
// for together, so a host that hangs costs the time limit once.
#include "search/remote/peer.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"
#include "base/utf8.h"

enum {
    SILENCE_MS = 8000, // a working server sends heartbeats
    CANCEL_CHECK_MS = 4,
    CHILD_GRACE_MS = 200,
    READ_SIZE = 256 << 10,
    COMPLAINT_SIZE = 400,
    MOST_HELLO_SIZE = 4096,
};

void peer_append_safely(Buffer *out, Text text) {
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        if (quote_is_unsafe(utf8_next(text.data, text.size, &at)))
            quote_append_escaped(out, (Text){text.data + start, at - start});
        else
            buffer_append(out, text.data + start, at - start);
    }
}

static void set_safely(Error *error, Text message) {
    Buffer safe = {0};
    peer_append_safely(&safe, (Text){message.data, min_u64(message.size, ERROR_MESSAGE_SIZE)});
    error_set(error, STATUS_FAILED, "%s", buffer_string(&safe));
    buffer_free(&safe);
}

static void read_complaints(Peer *peer) {
    char bytes[4096];
    ssize_t size = peer->complaints < 0 ? 0 : read(peer->complaints, bytes, sizeof bytes);
    if (size == 0)
        file_close(&peer->complaints);
    if (size <= 0)
        return;
    Buffer *kept = &peer->complaint;
    buffer_append(kept, bytes, (size_t)size);
    if (kept->size > COMPLAINT_SIZE) {
        memmove(kept->data, kept->data + kept->size - COMPLAINT_SIZE, COMPLAINT_SIZE);
        kept->size = COMPLAINT_SIZE;
    }
}

// ssh gets a moment to restore the terminal, in case it is asking for a password.
static void end_child(Peer *peer) {
    kill(peer->child, SIGTERM);
    for (double end = clock_ms() + CHILD_GRACE_MS; waitpid(peer->child, NULL, WNOHANG) == 0; poll(NULL, 0, 1)) {
        if (clock_ms() > end)
            kill(peer->child, SIGKILL);
    }
    peer->child = 0;
}

void peer_hang_up(Peer *peer) {
    file_close(&peer->fd);
    file_close(&peer->complaints);
    if (peer->child)
        end_child(peer);
    peer->awaited = false;
    buffer_free(&peer->output);
    buffer_free(&peer->input);
    buffer_free(&peer->complaint);
    peer->sent = peer->taken = 0;
}

// The last line from ssh says why, if anything does.
static void lose(Peer *peer) {
    if (peer->complaints >= 0 && poll(&(struct pollfd){peer->complaints, POLLIN, 0}, 1, CHILD_GRACE_MS) > 0)
        read_complaints(peer);
    Text text = buffer_text(&peer->complaint);
    while (text.size && (uint8_t)text.data[text.size - 1] <= ' ')
        text.size--;
    const char *newline = memrchr(text.data, '\n', text.size);
    if (newline)
        text = (Text){newline + 1, (size_t)(text.data + text.size - newline - 1)};
    set_safely(&peer->failure, text.size ? text : text_of("it closed the connection"));
    peer_hang_up(peer);
}

// A server that refuses a connection says why before it closes it, so only reading decides that it is lost.
static void send_some(Peer *peer) {
    ssize_t size =
        send(peer->fd, peer->output.data + peer->sent, peer->output.size - peer->sent, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (size > 0) {
        peer->sent += (size_t)size;
        peer->heard = clock_ms();
    }
    if (peer->sent == peer->output.size || (size < 0 && errno != EAGAIN && errno != EINTR))
        peer->sent = peer->output.size = 0;
}

static void post(Peer *peer, PacketType type, const Buffer *body) {
    if (peer->fd < 0)
        return;
    packet_append(&peer->output, type, ++peer->serial, buffer_text(body));
    if (body->failed || peer->output.failed) {
        error_no_memory(&peer->failure);
        peer_hang_up(peer);
        return;
    }
    send_some(peer);
}

void peer_ask(Peer *peer, PacketType type, const Buffer *body) {
    post(peer, type, body);
    peer->awaited = peer->fd >= 0;
    peer->heard = clock_ms();
}

void peer_free_slot(Peer *peer, uint32_t slot) {
    Buffer body = {0};
    wire_put_number(&body, slot);
    post(peer, PACKET_CLOSE, &body);
    buffer_free(&body);
    peer->slots &= ~(1U << slot);
}

static Status take_packet(Peer *peer, const Packet *packet, Error *error) {
    WireReader reader = {packet->body};
    if (packet->type == PACKET_FAILURE && packet->serial == 0) {
        set_safely(error, wire_text(&reader));
        return STATUS_FAILED;
    }
    if (!peer->greeted) {
        TRY(packet_read_hello(&reader, &peer->columns, error));
        peer->greeted = true;
        peer->awaited = peer->serial != 0;
    } else if (packet->type != PACKET_HEARTBEAT && packet->serial == peer->serial) {
        peer->reply = *packet;
        peer->awaited = false;
    }
    return STATUS_OK;
}

static Status check_head(const Peer *peer, const Packet *packet, Error *error) {
    bool is_failure = packet->type == PACKET_FAILURE;
    if (!peer->greeted && ((packet->type != PACKET_HELLO && !is_failure) || packet->size > MOST_HELLO_SIZE))
        return error_set(error, STATUS_FAILED, "what answered is not warpfind%s",
                         peer->host ? "; does a login script there print something?" : "");
    bool is_known = !peer->greeted || is_failure || packet->type == PACKET_REPLY || packet->type == PACKET_HEARTBEAT;
    return is_known && packet->size <= PACKET_MAX_REPLY ? STATUS_OK : packet_malformed(error);
}

static Status take_packets(Peer *peer, Error *error) {
    Packet packet;
    while (peer->awaited && peer->input.size &&
           packet_peek((Text){peer->input.data + peer->taken, peer->input.size - peer->taken}, &packet)) {
        TRY(check_head(peer, &packet, error));
        if (!packet.body.data)
            break;
        peer->taken += PACKET_HEAD + packet.size;
        TRY(take_packet(peer, &packet, error));
    }
    return STATUS_OK;
}

static void receive_some(Peer *peer) {
    Buffer *input = &peer->input;
    if (peer->taken) {
        memmove(input->data, input->data + peer->taken, input->size - peer->taken);
        input->size -= peer->taken;
        peer->taken = 0;
    }
    if (!buffer_reserve(input, READ_SIZE)) {
        error_no_memory(&peer->failure);
        peer_hang_up(peer);
        return;
    }
    ssize_t size = recv(peer->fd, input->data + input->size, READ_SIZE, MSG_DONTWAIT);
    if (size > 0) {
        input->size += (size_t)size;
        peer->heard = clock_ms();
    } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
        lose(peer);
    }
}

static void attend(Peer *peer, const struct pollfd waits[2]) {
    if (waits[1].revents)
        read_complaints(peer);
    if (waits[0].revents & POLLOUT)
        send_some(peer);
    if (waits[0].revents & ~POLLOUT)
        receive_some(peer);
    if (take_packets(peer, &peer->failure) != STATUS_OK) {
        peer_hang_up(peer);
    } else if (peer->awaited && clock_ms() - peer->heard > SILENCE_MS) {
        error_set(&peer->failure, STATUS_FAILED, "it did not answer within %d seconds", SILENCE_MS / 1000);
        peer_hang_up(peer);
    }
}

// Gives whether any peer is still awaited.
static bool prepare_waits(Peers *peers, struct pollfd *waits) {
    bool any = false;
    for (size_t i = 0; i < peers->count; i++) {
        Peer *peer = &peers->items[i];
        attend(peer, &waits[2 * i]);
        waits[2 * i] = (struct pollfd){peer->awaited ? peer->fd : -1, peer->output.size ? POLLIN | POLLOUT : POLLIN, 0};
        waits[2 * i + 1] = (struct pollfd){peer->complaints, POLLIN, 0};
        any |= peer->awaited;
    }
    return any;
}

Status peer_await_all(Peers *peers, const Cancel *cancel, Error *error) {
    struct pollfd *waits = calloc(2 * peers->count, sizeof *waits);
    bool unanswered = true;
    while (waits && (unanswered = prepare_waits(peers, waits)) && !cancel_requested(cancel))
        poll(waits, 2 * peers->count, cancel ? CANCEL_CHECK_MS : CHILD_GRACE_MS);
    for (size_t i = 0; i < peers->count; i++)
        peers->items[i].awaited = false;
    if (!waits)
        return error_no_memory(error);
    free(waits);
    return unanswered ? error_cancelled(error) : STATUS_OK;
}

Status peer_reply(const Peer *peer, WireReader *reader, Error *error) {
    if (peer->fd < 0)
        return error_set(error, STATUS_FAILED, "%s", peer->failure.message);
    *reader = (WireReader){peer->reply.body};
    if (peer->reply.type == PACKET_REPLY)
        return STATUS_OK;
    set_safely(error, wire_text(reader));
    return STATUS_FAILED;
}
