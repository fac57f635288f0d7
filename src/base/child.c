// The input is a file in memory, so the program never waits to be fed. The call ends with the program and not with its
// pipes, which a process that it left behind may hold open.
#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quote.h"

enum { STREAMS = 3, CHECK_MS = 5, READ_SIZE = 64 * 1024, MAX_COMPLAINT = 4096 };

typedef struct {
    int theirs[STREAMS];
    int ours[STREAMS]; // -1 for the input, and once a pipe has ended
} ChildStreams;

static Status open_streams(const ChildOptions *options, ChildStreams *streams, Error *error) {
    int input = streams->theirs[STDIN_FILENO] = memfd_create("input", MFD_CLOEXEC);
    if (input < 0)
        return error_system(error, errno, "cannot prepare a program's input");
    TRY(file_write_all(input, options->input.data, options->input.size, "a program's input", error));
    lseek(input, 0, SEEK_SET);
    for (int stream = STDOUT_FILENO; stream < STREAMS; stream++) {
        int ends[2] = {-1, -1};
        if (options->discards_output)
            ends[1] = open("/dev/null", O_WRONLY | O_CLOEXEC);
        else if (pipe2(ends, O_CLOEXEC) == 0)
            fcntl(ends[0], F_SETFL, O_NONBLOCK);
        if (ends[1] < 0)
            return error_system(error, errno, "cannot prepare a program's output");
        streams->ours[stream] = ends[0];
        streams->theirs[stream] = ends[1];
    }
    return STATUS_OK;
}

static size_t count_strings(const char *const *strings) {
    size_t count = 0;
    while (strings && strings[count])
        count++;
    return count;
}

// This process's environment with `variables` in place of those of their names. To free(); NULL without memory.
static const char **make_environment(const char *const *variables) {
    size_t own = count_strings(variables);
    const char **all = (const char **)calloc(own + count_strings((const char *const *)environ) + 1, sizeof *all);
    if (!all)
        return NULL;
    size_t count = 0;
    for (; count < own; count++)
        all[count] = variables[count];
    for (char **inherited = environ; *inherited; inherited++) {
        bool is_replaced = false;
        for (size_t i = 0; i < own; i++)
            is_replaced |= strncmp(*inherited, variables[i], strcspn(variables[i], "=") + 1) == 0;
        if (!is_replaced)
            all[count++] = *inherited;
    }
    return all;
}

// Returns an errno.
static int spawn(const char *const *arguments, const ChildOptions *options, const ChildStreams *streams, pid_t *child) {
    posix_spawn_file_actions_t files;
    int code = posix_spawn_file_actions_init(&files);
    if (code)
        return code;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
    const char **environment = make_environment(options->variables);
    code = environment ? 0 : ENOMEM;
    for (int stream = 0; stream < STREAMS && !code; stream++)
        code = posix_spawn_file_actions_adddup2(&files, streams->theirs[stream], stream);
    if (!code)
        code = posix_spawnp(child, arguments[0], &files, &attributes, (char *const *)arguments,
                            (char *const *)environment);
    free((void *)environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return code;
}

// Reads once, and drops what is past `most`. False if there was nothing.
static bool take_output(int *fd, Buffer *out, size_t most) {
    char bytes[READ_SIZE];
    ssize_t size = *fd < 0 ? 0 : read(*fd, bytes, sizeof bytes);
    if (size == 0)
        file_close(fd);
    if (size > 0)
        buffer_append(out, bytes, min_u64((size_t)size, most - out->size));
    return size > 0;
}

static Status wait_for_end(const char *name, pid_t child, const ChildOptions *options, ChildStreams *streams,
                           ChildReply *reply, Error *error) {
    size_t most = options->max_output ? options->max_output : SIZE_MAX;
    double started = clock_ms();
    Status status = STATUS_OK;
    int ending = 0;
    pid_t ended = 0;
    while (!ended) {
        struct pollfd pipes[] = {{streams->ours[STDOUT_FILENO], POLLIN}, {streams->ours[STDERR_FILENO], POLLIN}};
        poll(pipes, COUNT_OF(pipes), CHECK_MS);
        take_output(&streams->ours[STDOUT_FILENO], &reply->output, most);
        take_output(&streams->ours[STDERR_FILENO], &reply->complaint, MAX_COMPLAINT);
        if (cancel_requested(options->cancel))
            status = error_cancelled(error);
        else if (options->max_milliseconds && clock_ms() > started + options->max_milliseconds)
            status = error_set(error, STATUS_BUSY, "%s took too long, and was ended", quoted(name).text);
        if (status != STATUS_OK || reply->output.size == most || reply->output.failed)
            kill(-child, SIGKILL);
        ended = waitpid(child, &ending, WNOHANG);
    }
    if (ended < 0)
        return error_system(error, errno, "cannot wait for %s", quoted(name).text);
    while (reply->output.size < most && !reply->output.failed &&
           take_output(&streams->ours[STDOUT_FILENO], &reply->output, most))
        continue;
    take_output(&streams->ours[STDERR_FILENO], &reply->complaint, MAX_COMPLAINT);
    reply->exit_status = WIFEXITED(ending) ? WEXITSTATUS(ending) : -1;
    return status == STATUS_OK ? buffer_status(&reply->output, error) : status;
}

Status child_run(const char *const *arguments, const ChildOptions *options, ChildReply *reply, Error *error) {
    ChildStreams streams = {{-1, -1, -1}, {-1, -1, -1}};
    pid_t child = 0;
    Status status = open_streams(options, &streams, error);
    int code = status == STATUS_OK ? spawn(arguments, options, &streams, &child) : 0;
    for (int stream = 0; stream < STREAMS; stream++)
        file_close(&streams.theirs[stream]);
    if (code == ENOENT)
        status = error_set(error, STATUS_NOT_FOUND, "%s is not installed", quoted(arguments[0]).text);
    else if (code)
        status = error_system(error, code, "cannot run %s", quoted(arguments[0]).text);
    else if (status == STATUS_OK)
        status = wait_for_end(arguments[0], child, options, &streams, reply, error);
    for (int stream = 0; stream < STREAMS; stream++)
        file_close(&streams.ours[stream]);
    return status;
}

Text child_complaint(const ChildReply *reply) {
    Text text = buffer_text(&reply->complaint);
    const char *newline = memchr(text.data, '\n', text.size);
    return (Text){text.data, newline ? (size_t)(newline - text.data) : text.size};
}

void child_reply_free(ChildReply *reply) {
    buffer_free(&reply->output);
    buffer_free(&reply->complaint);
}
