#include "archive/unpack/channel.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum {
    SOCKET = STDIN_FILENO,
    FLUSH_SIZE = 64 * 1024,
    TICK_MILLISECONDS = 100,
    STUCK_SECONDS = 60, // of processor time, so that waiting for a slow reader of the output does not count
};

static void exit_if_abandoned(int signal_number) {
    (void)signal_number;
    int saved = errno;
    if (poll(&(struct pollfd){.fd = SOCKET}, 1, 0) > 0)
        _exit(0);
    errno = saved;
}

// A bomb can keep libarchive from returning for minutes, so only a signal sees in time that the program was killed. The
// parent's death signal would not do: it comes when the thread that started the helper ends.
void channel_open(HelperChannel *channel) {
    *channel = (HelperChannel){0};
    struct timeval period = {0, TICK_MILLISECONDS * 1000};
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = exit_if_abandoned, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){period, period}, NULL);
    uint32_t version = UNPACK_VERSION;
    channel_send(channel, FRAME_HELLO, (Text){(const char *)&version, sizeof version}, (Text){0});
    channel_flush(channel);
}

static bool receive_exactly(void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(recv(SOCKET, (char *)data + done, size - done, 0));
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool channel_receive(HelperChannel *channel, UnpackRequest *request, int *fd, Buffer *names) {
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof *fd)];
    } control = {.space = {0}};
    struct iovec part = {request, sizeof *request};
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.space, .msg_controllen = sizeof control.space};
    ssize_t count = channel->failed ? 0 : recvmsg(SOCKET, &message, MSG_CMSG_CLOEXEC);
    if (count <= 0 || control.header.cmsg_type != SCM_RIGHTS || control.header.cmsg_len != CMSG_LEN(sizeof *fd))
        return false;
    memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
    if (!receive_exactly((char *)request + count, sizeof *request - (size_t)count) ||
        !buffer_reserve(names, request->names_size) || !receive_exactly(names->data + names->size, request->names_size))
        return false;
    names->size += request->names_size;
    request->charset[sizeof request->charset - 1] = 0;
    return channel_tick(channel);
}

static void write_out(HelperChannel *channel, Text bytes) {
    Error error;
    channel->failed = channel->failed || file_write_all(SOCKET, bytes.data, bytes.size, "socket", &error) != STATUS_OK;
}

void channel_flush(HelperChannel *channel) {
    channel->failed |= channel->output.failed;
    write_out(channel, buffer_text(&channel->output));
    channel->output.size = 0;
}

void channel_send(HelperChannel *channel, FrameKind kind, Text first, Text second) {
    FrameHeader header = {kind, (uint32_t)(first.size + second.size)};
    buffer_append(&channel->output, &header, sizeof header);
    buffer_append_text(&channel->output, first);
    bool direct = second.size >= FLUSH_SIZE;
    if (!direct)
        buffer_append_text(&channel->output, second);
    if (direct || channel->output.size >= FLUSH_SIZE)
        channel_flush(channel);
    if (direct)
        write_out(channel, second);
}

void channel_send_data(HelperChannel *channel, Text data) {
    for (size_t at = 0; at < data.size; at += UNPACK_MAX_FRAME)
        channel_send(channel, FRAME_DATA, (Text){0}, (Text){data.data + at, min_u64(data.size - at, UNPACK_MAX_FRAME)});
}

void channel_send_done(HelperChannel *channel, uint32_t flags, const char *reason) {
    channel_send(channel, FRAME_DONE, (Text){(const char *)&flags, sizeof flags}, text_of(reason ? reason : ""));
}

bool channel_tick(HelperChannel *channel) {
    double now = clock_ms();
    if (now - channel->last_tick >= TICK_MILLISECONDS) {
        channel->last_tick = now;
        channel_flush(channel);
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {STUCK_SECONDS, 0}}, NULL);
    }
    return !channel->failed;
}
