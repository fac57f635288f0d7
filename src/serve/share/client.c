// The thread blocks on its own client, and holds no lock or turn meanwhile. So a client that stalls costs a thread and
// the memory of its own quota. Whatever must happen while a request runs is done by the server's loop.
#include "serve/share/client.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum { KEPT_BUFFER = 64 << 10 };

struct Client {
    ClientHub *hub;
    int input;
    int output;
    Caller caller;
    Account *account;
    Cancel cancel;
    Cancel stop;
    pthread_t thread;
    int has_ended; // atomic
    Buffer request;
    Buffer reply;
    uint64_t held;        // by those two
    pthread_mutex_t lock; // of the rest
    bool is_busy;
    bool is_late;
    double deadline; // 0 for none
    double heartbeat_due;
    uint32_t groups[];
};

// It waits in poll(), since standard input is no socket that client_stop() could shut down.
static bool receive(const Client *client, char *bytes, size_t size) {
    enum { STOP_CHECK_MS = 500 };
    while (size && !cancel_requested(&client->stop)) {
        if (client->input != client->output && poll(&(struct pollfd){client->input, POLLIN, 0}, 1, STOP_CHECK_MS) <= 0)
            continue;
        ssize_t got = read(client->input, bytes, size);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        bytes += got > 0 ? got : 0;
        size -= got > 0 ? (size_t)got : 0;
    }
    return !size;
}

static void begin_packet(Buffer *packet) {
    packet->size = 0;
    buffer_append_zeros(packet, PACKET_HEAD);
}

static bool send_reply(Client *client, PacketType type, uint32_t serial) {
    Error ignored;
    if (client->reply.failed)
        return false;
    packet_write_head(client->reply.data, type, serial, client->reply.size - PACKET_HEAD);
    return file_write_all(client->output, client->reply.data, client->reply.size, "a client", &ignored) == STATUS_OK;
}

static bool send_failure(Client *client, uint32_t serial, const char *message) {
    buffer_free(&client->reply);
    begin_packet(&client->reply);
    wire_put_string(&client->reply, message);
    return send_reply(client, PACKET_FAILURE, serial);
}

void client_refuse(int fd, const char *reason) {
    Buffer packet = {0};
    begin_packet(&packet);
    wire_put_string(&packet, reason);
    if (!packet.failed) {
        packet_write_head(packet.data, PACKET_FAILURE, 0, packet.size - PACKET_HEAD);
        send(fd, packet.data, packet.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    }
    buffer_free(&packet);
}

static void set_busy(Client *client, bool is_busy, bool is_running) {
    uint64_t most = client->hub->most_milliseconds;
    pthread_mutex_lock(&client->lock);
    if (is_busy && !client->is_busy) {
        cancel_reset(&client->cancel);
        client->is_late = false;
        client->heartbeat_due = clock_ms() + PACKET_HEARTBEAT_MS;
    }
    client->is_busy = is_busy;
    client->deadline = is_running && most ? clock_ms() + (double)most : 0;
    pthread_mutex_unlock(&client->lock);
    if (is_busy && !__atomic_exchange_n(&client->hub->ticking, 1, __ATOMIC_SEQ_CST))
        eventfd_write(client->hub->wake, 1);
}

static Status run_request(Client *client, Session *session, const Packet *request, Error *error) {
    begin_packet(&client->reply);
    set_busy(client, true, false);
    Status status = quota_begin_turn(client->account, &client->cancel, error);
    if (status == STATUS_OK) {
        set_busy(client, true, true);
        status = session_answer(session, request, &client->reply, error);
        quota_end_turn(client->account);
    }
    set_busy(client, false, false);
    if (status == STATUS_CANCELLED && client->is_late)
        return error_set(error, STATUS_BUSY, "the query took longer than its limit of %g seconds; make it simpler",
                         (double)client->hub->most_milliseconds / 1000);
    if (status == STATUS_OK)
        status = quota_hold(client->account, &client->held, request->size + client->reply.size, error);
    return status;
}

// Only a failure that the request itself explains goes to a stranger in full.
static const char *message_for_client(const Client *client, Status status, const Error *error) {
    bool is_explained = status == STATUS_BAD_INPUT || status == STATUS_BUSY || status == STATUS_CANCELLED ||
                        status == STATUS_NO_MEMORY || (status == STATUS_NOT_FOUND && !error->system);
    if (is_explained || client->hub->session.is_trusted)
        return error->message;
    client->hub->log(client->hub->context, error->message);
    return "it cannot read its index; its log says why";
}

// Reads the body of a request that may be taken. Its `data` stays NULL if the connection ends first.
static Status receive_body(Client *client, Packet *request, Error *error) {
    if (request->size > PACKET_MAX_REQUEST || !packet_is_request(request->type))
        return packet_malformed(error);
    TRY(quota_hold(client->account, &client->held, request->size, error));
    if (!buffer_reserve(&client->request, request->size))
        return error_no_memory(error);
    request->body =
        (Text){receive(client, client->request.data, request->size) ? client->request.data : NULL, request->size};
    return STATUS_OK;
}

// False once the connection is to end.
static bool serve_request(Client *client, Session *session) {
    char head[PACKET_HEAD];
    Packet request;
    Error error;
    if (!receive(client, head, sizeof head) || !packet_peek((Text){head, sizeof head}, &request))
        return false;
    if (receive_body(client, &request, &error) != STATUS_OK) {
        send_failure(client, 0, error.message);
        return false;
    }
    if (!request.body.data)
        return false;
    if (request.type == PACKET_CLOSE)
        return session_answer(session, &request, &client->reply, &error) == STATUS_OK;
    Status status = run_request(client, session, &request, &error);
    if (status == STATUS_OK)
        return send_reply(client, PACKET_REPLY, request.serial);
    return send_failure(client, request.serial, message_for_client(client, status, &error));
}

static Status open_view(void *context, StoreView **view, Error *error) {
    Client *client = context;
    return client->hub->open_view(client->hub->context, &client->caller, &client->cancel, view, error);
}

static void *serve(void *context) {
    Client *client = context;
    SessionOptions options = client->hub->session;
    options.account = client->account;
    options.cancel = &client->cancel;
    options.open_view = open_view;
    options.context = client;
    Session *session = session_open(&options);
    begin_packet(&client->reply);
    packet_put_hello(&client->reply);
    for (bool goes_on = session && send_reply(client, PACKET_HELLO, 0); goes_on;) {
        goes_on = serve_request(client, session);
        if (!goes_on || client->request.capacity + client->reply.capacity > KEPT_BUFFER) {
            buffer_free(&client->request);
            buffer_free(&client->reply);
        }
        quota_hold(client->account, &client->held, 0, NULL);
    }
    buffer_free(&client->reply);
    session_close(session);
    quota_disconnect(client->account);
    __atomic_store_n(&client->has_ended, 1, __ATOMIC_RELEASE);
    eventfd_write(client->hub->wake, 1);
    return NULL;
}

static void close_descriptors(int input, int output) {
    close(input);
    if (output != input)
        close(output);
}

Status client_start(ClientHub *hub, int input, int output, const Caller *caller, Account *account, Client **result,
                    Error *error) {
    size_t size = caller->group_count * sizeof *caller->groups;
    Client *client = *result = calloc(1, sizeof *client + size);
    if (client) {
        *client = (Client){hub,     input,
                           output,  {caller->user, client->groups, caller->group_count},
                           account, .lock = PTHREAD_MUTEX_INITIALIZER};
        if (size)
            memcpy(client->groups, caller->groups, size);
        if (thread_start(&client->thread, serve, client))
            return STATUS_OK;
    }
    error_set(error, STATUS_FAILED, "it has no room for another connection");
    client_refuse(output, error->message);
    close_descriptors(input, output);
    quota_disconnect(account);
    free(client);
    return STATUS_FAILED;
}

// A heartbeat is so short that it is written whole or not at all.
static void send_heartbeat(const Client *client) {
    char head[PACKET_HEAD];
    packet_write_head(head, PACKET_HEARTBEAT, 0, 0);
    if (send(client->output, head, sizeof head, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 && errno == ENOTSOCK &&
        poll(&(struct pollfd){client->output, POLLOUT, 0}, 1, 0) == 1)
        file_write_all(client->output, head, sizeof head, "a client", &(Error){0});
}

bool client_tend(Client *client) {
    pthread_mutex_lock(&client->lock);
    bool is_busy = client->is_busy;
    double now = is_busy ? clock_ms() : 0;
    if (is_busy) {
        client->is_late |= client->deadline > 0 && now > client->deadline;
        if (client->is_late || poll(&(struct pollfd){client->input, POLLIN, 0}, 1, 0) == 1)
            cancel_request(&client->cancel);
    }
    if (is_busy && now > client->heartbeat_due) {
        send_heartbeat(client);
        client->heartbeat_due = now + PACKET_HEARTBEAT_MS;
    }
    pthread_mutex_unlock(&client->lock);
    return is_busy;
}

bool client_has_ended(const Client *client) {
    return __atomic_load_n(&client->has_ended, __ATOMIC_ACQUIRE);
}

void client_stop(Client *client) {
    cancel_request(&client->stop);
    cancel_request(&client->cancel);
    shutdown(client->input, SHUT_RDWR);
}

void client_free(Client *client) {
    pthread_join(client->thread, NULL);
    close_descriptors(client->input, client->output);
    pthread_mutex_destroy(&client->lock);
    free(client);
}
