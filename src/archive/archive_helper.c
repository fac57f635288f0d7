#include "archive/archive_helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"

enum {
    POLL_MILLISECONDS = 50, // how soon a Cancel is seen
    // A longer wait means that this process was suspended, which must not count against the archive.
    LONGEST_POLL_MILLISECONDS = 1000,
    START_MILLISECONDS = 60 * 1000,
    SPARE_DESCRIPTORS = 32,
    SLOT_DESCRIPTORS = 5, // a folder and the next, a file, and both ends of a socket
};

static const char *what_it_reads(const Helper *helper) {
    return helper->extracts ? "documents" : "archives";
}

// Kills the process, and returns its wait status.
static int end_process(Helper *helper) {
    int wait_status = 0;
    if (helper->process) {
        kill(helper->process, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(helper->process, &wait_status, 0));
        close(helper->socket);
    }
    helper->process = 0;
    helper->busy = false;
    helper->input.size = helper->consumed = 0;
    return wait_status;
}

void helper_stop(Helper *helper) {
    end_process(helper);
    buffer_free(&helper->input);
}

Status helper_reject(Helper *helper, Error *error) {
    end_process(helper);
    return error_set(error, STATUS_BAD_INPUT, "the reader of %s gave a malformed answer", what_it_reads(helper));
}

static Status explain_death(Helper *helper, Error *error) {
    int wait_status = end_process(helper);
    if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGPROF)
        return error_set(error, STATUS_BAD_INPUT, "the reader of %s made no progress, and was stopped",
                         what_it_reads(helper));
    if (WIFSIGNALED(wait_status) && (WTERMSIG(wait_status) == SIGKILL || WTERMSIG(wait_status) == SIGTERM))
        return error_set(error, STATUS_BAD_INPUT, "the reader of %s " REASON_KILLED " (signal %d)",
                         what_it_reads(helper), WTERMSIG(wait_status));
    if (WIFSIGNALED(wait_status))
        return error_set(error, STATUS_BAD_INPUT, "the reader of %s crashed (signal %d)", what_it_reads(helper),
                         WTERMSIG(wait_status));
    return error_set(error, STATUS_BAD_INPUT, "the reader of %s ended early (exit status %d)", what_it_reads(helper),
                     WEXITSTATUS(wait_status));
}

// The processor time that the helper has used, in milliseconds.
static double processor_time(const Helper *helper) {
    clockid_t clock = 0;
    struct timespec used;
    if (clock_getcpuclockid(helper->process, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return helper->last_used;
    return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

static void start_clock(Helper *helper, uint32_t max_milliseconds) {
    helper->max_milliseconds = max_milliseconds;
    helper->waited = helper->last_used = 0;
    helper->used_before = helper->last_used = max_milliseconds ? processor_time(helper) : 0;
}

// A busy machine or a slow disk must not count against the archive, so the limit is on processor time. The clock on
// the wall only ends a helper that does nothing at all, as on a mount that hangs.
static Status check_time(Helper *helper, Error *error) {
    double used = processor_time(helper);
    if (used > helper->last_used)
        helper->waited = 0;
    helper->last_used = used;
    double seconds = helper->max_milliseconds / 1000.0;
    if (used - helper->used_before >= helper->max_milliseconds)
        return error_set(error, STATUS_BAD_INPUT, "it takes more than the limit of %g s of processor time", seconds);
    if (helper->waited >= helper->max_milliseconds)
        return error_set(error, STATUS_BAD_INPUT, "the reader of %s " REASON_STALLED " %g s", what_it_reads(helper),
                         seconds);
    return STATUS_OK;
}

// Waits a moment for the socket, unless the request is cancelled or out of time.
static Status await_socket(Helper *helper, short events, Error *error) {
    if (helper->max_milliseconds)
        TRY(check_time(helper, error));
    double start = clock_ms();
    poll(&(struct pollfd){.fd = helper->socket, .events = events}, 1, POLL_MILLISECONDS);
    double passed = clock_ms() - start;
    helper->waited += passed < LONGEST_POLL_MILLISECONDS ? passed : LONGEST_POLL_MILLISECONDS;
    return cancel_status(helper->cancel, error);
}

// Receives until `size` bytes are unconsumed.
static Status receive(Helper *helper, size_t size, Error *error) {
    Buffer *input = &helper->input;
    while (input->size - helper->consumed < size) {
        if (helper->consumed) {
            input->size -= helper->consumed;
            memmove(input->data, input->data + helper->consumed, input->size);
            helper->consumed = 0;
        }
        if (!buffer_reserve(input, UNPACK_MAX_FRAME))
            return error_no_memory(error);
        // A full frame is not followed into the next, which would then have to be moved.
        size_t wanted = size >= UNPACK_MAX_FRAME / 4 ? size - input->size + sizeof(FrameHeader) : UNPACK_MAX_FRAME;
        ssize_t count =
            recv(helper->socket, input->data + input->size, min_u64(wanted, UNPACK_MAX_FRAME), MSG_DONTWAIT);
        if (count > 0)
            input->size += (size_t)count;
        else if (count < 0 && (errno == EAGAIN || errno == EINTR))
            TRY(await_socket(helper, POLLIN, error));
        else
            return explain_death(helper, error);
    }
    return STATUS_OK;
}

static Status receive_frame(Helper *helper, Frame *frame, Error *error) {
    TRY(cancel_status(helper->cancel, error));
    FrameHeader header;
    TRY(receive(helper, sizeof header, error));
    memcpy(&header, helper->input.data + helper->consumed, sizeof header);
    if (header.kind >= FRAME_KIND_COUNT || header.size > UNPACK_MAX_FRAME ||
        (header.kind == FRAME_DONE && header.size < sizeof(uint32_t)))
        return helper_reject(helper, error);
    TRY(receive(helper, sizeof header + header.size, error));
    *frame = (Frame){(FrameKind)header.kind, {helper->input.data + helper->consumed + sizeof header, header.size}};
    helper->consumed += sizeof header + header.size;
    return STATUS_OK;
}

Status helper_next(Helper *helper, Frame *frame, Error *error) {
    *frame = (Frame){FRAME_DONE, {"", 0}};
    Status status = helper->busy ? receive_frame(helper, frame, error) : helper_reject(helper, error);
    if (status != STATUS_OK)
        end_process(helper);
    return status;
}

// The helper gets a process group of its own, so that Ctrl-C reaches only the program, which could not tell the
// helper's death from a crash. Returns 0 or errno.
static int spawn(char *program, int socket, pid_t *process) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    int code = posix_spawn_file_actions_init(&actions);
    if (code)
        return code;
    if (!(code = posix_spawnattr_init(&attributes))) {
        posix_spawnattr_setsigmask(&attributes, &none);
        posix_spawnattr_setsigdefault(&attributes, &all);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
        if (!(code = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO)) &&
            !(code = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0)) &&
            !(code = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO)))
            code = posix_spawn(process, program, &actions, &attributes, (char *[]){program, NULL}, environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

// The greeting tells a helper that cannot run, as when libarchive is missing, from one that an archive has crashed.
static Status expect_greeting(Helper *helper, const char *program, Error *error) {
    start_clock(helper, START_MILLISECONDS);
    helper->busy = true;
    Frame frame;
    Status status = helper_next(helper, &frame, error);
    if (status != STATUS_OK && status != STATUS_BAD_INPUT)
        return status;
    uint32_t version = UNPACK_VERSION;
    if (frame.kind == FRAME_HELLO && text_equal(frame.payload, (Text){(const char *)&version, sizeof version}))
        return STATUS_OK;
    end_process(helper);
    return error_set(error, STATUS_FAILED, "%s, which reads %s, does not start; reinstall warpfind and %s",
                     quoted(program).text, what_it_reads(helper), helper->extracts ? "its libraries" : "libarchive");
}

static Status start(Helper *helper, Error *error) {
    char *program = NULL;
    TRY(file_companion(helper->extracts ? EXTRACT_PROGRAM : UNPACK_PROGRAM, &program, error));
    int sockets[2];
    pid_t process = 0;
    int code = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) ? errno : 0;
    if (!code) {
        code = spawn(program, sockets[1], &process);
        close(sockets[1]);
        if (code)
            close(sockets[0]);
    }
    Status status;
    if (code) {
        error_system(error, code, "cannot start %s, which reads %s", quoted(program).text, what_it_reads(helper));
        status = error->status = STATUS_FAILED;
    } else {
        helper->process = process;
        helper->socket = sockets[0];
        status = expect_greeting(helper, program, error);
    }
    free(program);
    return status;
}

// Sends `bytes`, with the descriptor `fd` unless that is negative.
static Status transmit(Helper *helper, Text bytes, int fd, Error *error) {
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof fd)];
    } control = {.space = {0}};
    control.header =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    for (size_t sent = 0; sent < bytes.size;) {
        struct iovec part = {(void *)(bytes.data + sent), bytes.size - sent};
        struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
        if (fd >= 0 && sent == 0) {
            message.msg_control = control.space;
            message.msg_controllen = sizeof control.space;
        }
        ssize_t count = sendmsg(helper->socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count >= 0)
            sent += (size_t)count;
        else if (errno == EAGAIN || errno == EINTR)
            TRY(await_socket(helper, POLLOUT, error));
        else if (fd < 0 && (errno == EPIPE || errno == ECONNRESET))
            break; // it died with the archive in hand, which helper_next() reports
        else
            return error_system(error, errno, "cannot reach the reader of %s", what_it_reads(helper));
    }
    return STATUS_OK;
}

// An idle helper has nothing to say, so a readable socket means that it has died.
static bool is_ready(const Helper *helper) {
    return helper->process && !helper->busy && helper->consumed == helper->input.size &&
           poll(&(struct pollfd){.fd = helper->socket, .events = POLLIN}, 1, 0) == 0;
}

Status helper_send(Helper *helper, const HelperRequest *request, Error *error) {
    UnpackRequest header = {.action = request->action, .names_size = request->names.size};
    if (request->charset)
        memcpy(header.charset, request->charset, strnlen(request->charset, sizeof header.charset - 1));
    helper->cancel = request->cancel;
    if (!is_ready(helper)) {
        end_process(helper);
        helper->extracts = request->action == UNPACK_TEXT;
        TRY(start(helper, error));
    }
    start_clock(helper, request->max_milliseconds);
    helper->busy = true;
    Status status = transmit(helper, (Text){(const char *)&header, sizeof header}, request->fd, error);
    if (status == STATUS_OK)
        status = transmit(helper, request->names, -1, error);
    if (status != STATUS_OK)
        end_process(helper);
    return status;
}

void helper_append_reason(Buffer *out, Text reason) {
    reason.size = min_u64(reason.size, UNPACK_MAX_REASON);
    quote_append(out, reason);
}

bool helper_failed_by_chance(const char *reason) {
    static const char *const causes[] = {REASON_NO_MEMORY, REASON_READ_FAILED, REASON_STALLED, REASON_KILLED};
    bool by_chance = false;
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        by_chance |= strstr(reason, causes[i]) != NULL;
    return by_chance;
}

unsigned helper_slots(unsigned width) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return width;
    uint64_t slots = limit.rlim_cur > SPARE_DESCRIPTORS ? (limit.rlim_cur - SPARE_DESCRIPTORS) / SLOT_DESCRIPTORS : 0;
    return (unsigned)max_u64(1, min_u64(width, slots));
}
