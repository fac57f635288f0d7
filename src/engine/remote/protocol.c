#include "engine/remote/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum { MAX_PARTS = 4, CANCEL_CHECK_MS = 2 };

static Status broken(int code, Error *error) {
    error_system(error, code, "the connection to the server failed");
    error->status = STATUS_UNAVAILABLE;
    return STATUS_UNAVAILABLE;
}

// After a transfer that moved nothing: waits until the next one may.
static Status await(const Channel *channel, short event, double deadline, Error *error) {
    if (errno != EAGAIN && errno != EINTR)
        return broken(errno, error);
    for (;;) {
        double left = deadline - clock_ms();
        TRY(cancel_status(channel->cancel, error));
        if (left <= 0)
            return broken(ETIMEDOUT, error);
        struct pollfd wait = {channel->fd, event, 0};
        if (poll(&wait, 1, channel->cancel ? CANCEL_CHECK_MS : (int)left + 1) > 0)
            return STATUS_OK;
    }
}

static MessageHeader header_of(MessageType type) {
    return (MessageHeader){PROTOCOL_VERSION, WARPFIND_VERSION, type, 0};
}

Status protocol_send(const Channel *channel, MessageType type, const struct iovec *parts, size_t part_count,
                     Error *error) {
    MessageHeader header = header_of(type);
    struct iovec all[MAX_PARTS + 1] = {{&header, sizeof header}};
    size_t size = 0;
    part_count = min_u64(part_count, MAX_PARTS);
    for (size_t i = 0; i < part_count; i++) {
        all[i + 1] = parts[i];
        size += parts[i].iov_len;
    }
    if (size > (type < MESSAGE_ANSWER ? PROTOCOL_MAX_REQUEST : PROTOCOL_MAX_ANSWER))
        return broken(EMSGSIZE, error);
    header.size = (uint32_t)size;
    double deadline = clock_ms() + channel->timeout_ms;
    struct msghdr message = {.msg_iov = all, .msg_iovlen = part_count + 1};
    while (message.msg_iovlen) {
        ssize_t sent = sendmsg(channel->fd, &message, MSG_NOSIGNAL);
        if (sent < 0) {
            TRY(await(channel, POLLOUT, deadline, error));
            continue;
        }
        for (; message.msg_iovlen && (size_t)sent >= message.msg_iov->iov_len; message.msg_iovlen--)
            sent -= (ssize_t)message.msg_iov++->iov_len;
        if (message.msg_iovlen)
            *message.msg_iov =
                (struct iovec){(char *)message.msg_iov->iov_base + sent, message.msg_iov->iov_len - sent};
    }
    return STATUS_OK;
}

static Status receive_all(const Channel *channel, void *data, size_t size, double deadline, Error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t received = recv(channel->fd, (char *)data + done, size - done, 0);
        if (received == 0)
            return broken(ECONNRESET, error);
        if (received < 0)
            TRY(await(channel, POLLIN, deadline, error));
        else
            done += (size_t)received;
    }
    return STATUS_OK;
}

Status protocol_receive(const Channel *channel, size_t limit, MessageType *type, Buffer *body, Error *error) {
    double deadline = clock_ms() + channel->timeout_ms;
    MessageHeader header = {0};
    TRY(receive_all(channel, &header, sizeof header, deadline, error));
    MessageHeader own = header_of(MESSAGE_STATUS);
    if (memcmp(&header, &own, offsetof(MessageHeader, type)) != 0)
        return broken(EPROTONOSUPPORT, error);
    if (header.size > limit || header.type > MESSAGE_HEARTBEAT)
        return broken(EBADMSG, error);
    *type = (MessageType)header.type;
    body->size = 0;
    if (!buffer_reserve(body, header.size))
        return error_no_memory(error);
    body->size = header.size;
    return receive_all(channel, body->data, body->size, deadline, error);
}

// A socket's address holds about 100 bytes, so a store with a longer path is reached through a descriptor.
static int open_socket(const char *store, bool listening) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int folder = -1;
    if ((size_t)snprintf(address.sun_path, sizeof address.sun_path, "%s/" PROTOCOL_SOCKET, store) >=
        sizeof address.sun_path) {
        folder = file_open_long(store, O_PATH | O_DIRECTORY);
        if (folder < 0)
            return -1;
        snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" PROTOCOL_SOCKET, folder);
    }
    // Most queries have no server, and a look costs a tenth of a socket.
    bool worthwhile = listening || access(address.sun_path, F_OK) == 0;
    int fd = worthwhile ? socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0) : -1;
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    if (fd >= 0 && listening) {
        unlink(address.sun_path);
        if (fchmod(fd, 0600) != 0 || bind(fd, generic, sizeof address) != 0 || listen(fd, SOMAXCONN) != 0)
            file_close(&fd);
    } else if (fd >= 0 && connect(fd, generic, sizeof address) != 0) {
        file_close(&fd);
    }
    file_close(&folder);
    return fd;
}

int protocol_connect(const char *store) {
    return open_socket(store, false);
}

int protocol_listen(const char *store) {
    return open_socket(store, true);
}

bool protocol_peer_is_owner(int fd) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}
