#include "tui/launch.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include "base/quote.h"
#include "tui/line_arguments.h"

static const struct {
    const char *option;
    const char *variables[2];
    const char *fallback;
} programs[PROGRAM_COUNT] = {
    [PROGRAM_OPENER] = {"opener", {NULL}, "xdg-open"},
    [PROGRAM_EDITOR] = {"editor", {"VISUAL", "EDITOR"}, "vi"},
    [PROGRAM_PAGER] = {"pager", {"PAGER"}, "less"},
};

static const char *command_of(const Launcher *launcher, Program program) {
    const char *command = launcher->commands[program];
    for (size_t i = 0; i < COUNT_OF(programs[program].variables) && !(command && command[0]); i++)
        command = programs[program].variables[i] ? getenv(programs[program].variables[i]) : NULL;
    return command && command[0] ? command : programs[program].fallback;
}

// With a `terminal_fd` of -1 the program gets a session of its own, and no input or output. Returns an errno.
static int spawn(const char *const *arguments, int terminal_fd, pid_t *child) {
    assert(arguments[0]);
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    int code = posix_spawn_file_actions_init(&files);
    if (code)
        return code;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | (terminal_fd < 0 ? POSIX_SPAWN_SETSID : 0));
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !code; fd++)
        code = terminal_fd < 0 ? posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0)
                               : posix_spawn_file_actions_adddup2(&files, terminal_fd, fd);
    if (!code)
        code = posix_spawnp(child, arguments[0], &files, &attributes, (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return code;
}

Status launch_split(const char *command, Buffer *words, Error *error) {
    wordexp_t expanded = {0};
    int problem = wordexp(command, &expanded, WRDE_NOCMD);
    size_t count = problem ? 0 : expanded.we_wordc;
    for (size_t i = 0; i < count; i++)
        buffer_append(words, expanded.we_wordv[i], strlen(expanded.we_wordv[i]) + 1);
    if (!problem || problem == WRDE_NOSPACE)
        wordfree(&expanded);
    if (count)
        return buffer_status(words, error);
    return error_set(error, STATUS_BAD_INPUT, "%s is not a program with its arguments; no shell runs it",
                     quoted(command).text);
}

const char **launch_list_words(Text words, size_t *count) {
    *count = 0;
    for (size_t at = 0; at < words.size; at++)
        *count += !words.data[at];
    const char **list = (const char **)calloc(*count + 1, sizeof *list);
    for (size_t i = 0, at = 0; list && i < *count; at += strlen(list[i++]) + 1)
        list[i] = words.data + at;
    return list;
}

static Status append_command(Buffer *words, const char *command, char *const *paths, size_t count, uint64_t line,
                             Error *error) {
    TRY(launch_split(command, words, error));
    char *name = line ? strdup(buffer_string(words)) : NULL;
    if (name)
        line_arguments_append(words, name, paths[0], line);
    for (size_t i = name ? 1 : 0; i < count; i++)
        buffer_append(words, paths[i], strlen(paths[i]) + 1);
    free(name);
    return buffer_status(words, error);
}

static Status start(const Launcher *launcher, Program program, char *const *paths, size_t count, uint64_t line,
                    int terminal_fd, pid_t *child, Error *error) {
    Buffer words = {0};
    const char **arguments = NULL;
    Status status = append_command(&words, command_of(launcher, program), paths, count, line, error);
    if (status != STATUS_OK)
        goto done;
    arguments = launch_list_words(buffer_text(&words), &(size_t){0});
    int code = arguments ? spawn(arguments, terminal_fd, child) : ENOMEM;
    if (code == ENOENT && programs[program].option)
        status = error_set(error, STATUS_NOT_FOUND, "%s is not installed; name another with --%s",
                           quoted(words.data).text, programs[program].option);
    else if (code == E2BIG)
        status = error_set(error, STATUS_BAD_INPUT, "%zu paths are too many for one command; mark fewer", count);
    else if (code)
        status = error_system(error, code, "cannot run %s", quoted(words.data).text);
done:
    free((void *)arguments);
    buffer_free(&words);
    return status;
}

static Status check_ending(const Launcher *launcher, Program program, int ending, Error *error) {
    const char *command = command_of(launcher, program);
    if (WIFSIGNALED(ending) && WTERMSIG(ending) != SIGINT)
        return error_set(error, STATUS_FAILED, "%s was ended by signal %d", quoted(command).text, WTERMSIG(ending));
    if (WIFEXITED(ending) && WEXITSTATUS(ending))
        return error_set(error, STATUS_FAILED, "%s failed with status %d", quoted(command).text, WEXITSTATUS(ending));
    return STATUS_OK;
}

static Status run_on_terminal(const Launcher *launcher, Terminal *terminal, Program program, char *const *paths,
                              size_t count, uint64_t line, Error *error) {
    pid_t child = 0;
    int ending = 0;
    terminal_leave(terminal);
    Status status = start(launcher, program, paths, count, line, terminal_fd(terminal), &child, error);
    while (status == STATUS_OK && waitpid(child, &ending, 0) < 0 && errno == EINTR)
        continue;
    terminal_return(terminal);
    return status == STATUS_OK ? check_ending(launcher, program, ending, error) : status;
}

Status launch_run(Launcher *launcher, Terminal *terminal, Program program, char *const *paths, size_t count,
                  uint64_t line, Error *error) {
    if (program != PROGRAM_OPENER)
        return run_on_terminal(launcher, terminal, program, paths, count, line, error);
    if (!ARRAY_RESERVE(launcher->openers, launcher->opener_capacity, launcher->opener_count + count))
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++, launcher->opener_count++)
        TRY(start(launcher, program, paths + i, 1, 0, -1, &launcher->openers[launcher->opener_count], error));
    return STATUS_OK;
}

Status launch_collect(Launcher *launcher, Error *error) {
    Status status = STATUS_OK;
    for (size_t i = launcher->opener_count; i-- > 0;) {
        int ending = 0;
        if (waitpid(launcher->openers[i], &ending, WNOHANG) == 0)
            continue;
        launcher->openers[i] = launcher->openers[--launcher->opener_count];
        if (status == STATUS_OK)
            status = check_ending(launcher, PROGRAM_OPENER, ending, error);
    }
    return status;
}

void launch_free(Launcher *launcher) {
    free(launcher->openers);
    *launcher = (Launcher){0};
}
