#include "cli/schedule.h"

#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/quote.h"

// Cron does not make up for a run that it missed, and at noon a desktop is more likely to be on than at night.
enum { DAILY_HOUR = 12 };

enum { STREAM_COUNT = 3 };

typedef struct {
    char text[48];
} Comment;

static uint64_t hash_of(const char *store) {
    return XXH3_64bits(store, strlen(store));
}

static Comment comment_of(const char *store) {
    Comment comment;
    snprintf(comment.text, sizeof comment.text, " # warpfind schedule %016" PRIx64, hash_of(store));
    return comment;
}

// Cron cuts a command at a bare %, and some versions also take one of two backslashes away. So each % stands outside
// the quotes, where \% means the same to cron and to a shell, and each backslash ends its quoted run.
static Status append_word(Buffer *out, const char *word, Error *error) {
    if (strchr(word, '\n'))
        return error_set(error, STATUS_BAD_INPUT, "a crontab cannot hold %s, which has a newline in it",
                         quoted(word).text);
    buffer_append_byte(out, ' ');
    while (*word) {
        size_t size = strcspn(word, "%\\");
        size += word[size] == '\\';
        if (size > 0)
            quote_append_word(out, (Text){word, size});
        else
            buffer_append_string(out, "\\%");
        word += max_u64(size, 1);
    }
    return STATUS_OK;
}

// A program in the home folder is not there while that is encrypted and locked, and the shell would complain.
static Status append_program(Buffer *out, const char *program, Error *error) {
    Buffer home = {0};
    bool in_home = file_append_resolved(&home, "~", error) == STATUS_OK && home.size > 1 &&
                   file_is_within(program, buffer_string(&home));
    buffer_free(&home);
    if (in_home) {
        buffer_append_string(out, " test ! -e");
        TRY(append_word(out, program, error));
        buffer_append_string(out, " ||");
    }
    return append_word(out, program, error);
}

Status schedule_append_line(Buffer *out, const char *store, Schedule schedule, int at, Error *error) {
    if (schedule == SCHEDULE_OFF)
        return STATUS_OK;
    char *program = NULL;
    TRY(file_executable(&program, error));
    // The minute differs from store to store, so that the users of one machine do not all crawl at once.
    if (at < 0)
        at = DAILY_HOUR * 60 + (int)(hash_of(store) % 60);
    if (schedule == SCHEDULE_DAILY)
        buffer_printf(out, "%d %d * * *", at % 60, at / 60);
    else
        buffer_printf(out, "%d * * * *", at % 60);
    Status status = append_program(out, program, error);
    free(program);
    TRY(status);
    buffer_append_string(out, " refresh --quiet --store");
    TRY(append_word(out, store, error));
    buffer_printf(out, "%s\n", comment_of(store).text);
    return buffer_status(out, error);
}

typedef struct {
    int exit_status; // -1 if a signal ended it
    Buffer output;
    Buffer complaint;
} Reply;

// With the messages in English, so that "no crontab" can be told from a failure.
static int spawn_crontab(const char *argument, const int *streams, pid_t *child) {
    size_t count = 0;
    while (environ[count])
        count++;
    const char **variables = (const char **)calloc(count + 2, sizeof *variables);
    posix_spawn_file_actions_t actions;
    int code = variables ? posix_spawn_file_actions_init(&actions) : ENOMEM;
    if (code == 0) {
        size_t kept = 0;
        variables[kept++] = "LC_ALL=C";
        for (size_t i = 0; i < count; i++) {
            if (strncmp(environ[i], "LC_ALL=", strlen("LC_ALL=")) != 0)
                variables[kept++] = environ[i];
        }
        for (int i = 0; code == 0 && i < STREAM_COUNT; i++)
            code = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
        const char *arguments[] = {"crontab", argument, NULL};
        if (code == 0)
            code = posix_spawnp(child, "crontab", &actions, NULL, (char *const *)arguments, (char *const *)variables);
        posix_spawn_file_actions_destroy(&actions);
    }
    free((void *)variables);
    return code;
}

static Status run_with_streams(const char *argument, Text input, const int *streams, Reply *reply, Error *error) {
    TRY(file_write_all(streams[STDIN_FILENO], input.data, input.size, "the crontab", error));
    lseek(streams[STDIN_FILENO], 0, SEEK_SET);
    pid_t child = 0;
    int code = spawn_crontab(argument, streams, &child);
    if (code == ENOENT)
        return error_set(error, STATUS_NOT_FOUND,
                         "there is no crontab program; install cron, or enable the systemd user unit "
                         "warpfind-refresh.timer");
    int ending = 0;
    while (code == 0 && waitpid(child, &ending, 0) < 0)
        code = errno == EINTR ? 0 : errno;
    if (code != 0)
        return error_system(error, code, "cannot run crontab");
    reply->exit_status = WIFEXITED(ending) ? WEXITSTATUS(ending) : -1;
    lseek(streams[STDOUT_FILENO], 0, SEEK_SET);
    lseek(streams[STDERR_FILENO], 0, SEEK_SET);
    TRY(file_read_all(streams[STDOUT_FILENO], &reply->output, "the crontab", error));
    return file_read_all(streams[STDERR_FILENO], &reply->complaint, "crontab's message", error);
}

// Its streams are files in memory, so neither side can wait for the other.
static Status run_crontab(const char *argument, Text input, Reply *reply, Error *error) {
    int streams[STREAM_COUNT] = {-1, -1, -1};
    Status status = STATUS_OK;
    for (int i = 0; status == STATUS_OK && i < STREAM_COUNT; i++) {
        if ((streams[i] = memfd_create("crontab", MFD_CLOEXEC)) < 0)
            status = error_system(error, errno, "cannot run crontab");
    }
    if (status == STATUS_OK)
        status = run_with_streams(argument, input, streams, reply, error);
    for (int i = 0; i < STREAM_COUNT; i++)
        file_close(&streams[i]);
    return status;
}

static Status fail_with_reply(Reply *reply, const char *doing, Error *error) {
    const char *complaint = buffer_string(&reply->complaint);
    return error_set(error, STATUS_FAILED, "cannot %s the crontab, which is unchanged; crontab says %s", doing,
                     quoted_text((Text){complaint, strcspn(complaint, "\n")}).text);
}

// A crontab that merely could not be read must not be taken for an empty one, and overwritten.
static Status read_crontab(Reply *reply, Error *error) {
    TRY(run_crontab("-l", text_of(""), reply, error));
    const char *complaint = buffer_string(&reply->complaint);
    bool has_none = reply->exit_status == 1 && reply->output.size == 0 &&
                    (!*complaint || strstr(complaint, "no crontab") || strstr(complaint, "No such file"));
    return reply->exit_status == 0 || has_none ? STATUS_OK : fail_with_reply(reply, "read", error);
}

// A line that the user has turned into a comment is theirs.
static bool has_comment(Text line, const Comment *comment) {
    size_t indent = 0;
    while (indent < line.size && (line.data[indent] == ' ' || line.data[indent] == '\t'))
        indent++;
    return memmem(line.data, line.size, comment->text, strlen(comment->text)) && line.data[indent] != '#';
}

static void append_edited(Buffer *out, Text table, const Comment *comment, Text replacement) {
    for (size_t at = 0; at < table.size;) {
        const char *newline = memchr(table.data + at, '\n', table.size - at);
        Text line = {table.data + at, newline ? (size_t)(newline + 1 - table.data) - at : table.size - at};
        at += line.size;
        if (has_comment(line, comment)) {
            buffer_append_text(out, replacement);
            replacement.size = 0;
        } else {
            buffer_append_text(out, line);
            if (!newline && replacement.size > 0)
                buffer_append_byte(out, '\n');
        }
    }
    buffer_append_text(out, replacement);
}

static void reply_free(Reply *reply) {
    buffer_free(&reply->output);
    buffer_free(&reply->complaint);
}

Status schedule_install(const char *store, Text line, Error *error) {
    Reply listing = {0};
    Reply installing = {0};
    Buffer edited = {0};
    Comment comment = comment_of(store);
    Status status = read_crontab(&listing, error);
    append_edited(&edited, buffer_text(&listing.output), &comment, line);
    if (status == STATUS_OK)
        status = buffer_status(&edited, error);
    if (status == STATUS_OK && !text_equal(buffer_text(&edited), buffer_text(&listing.output)))
        status = run_crontab("-", buffer_text(&edited), &installing, error);
    if (status == STATUS_OK && installing.exit_status != 0)
        status = fail_with_reply(&installing, "write", error);
    reply_free(&listing);
    reply_free(&installing);
    buffer_free(&edited);
    return status;
}
