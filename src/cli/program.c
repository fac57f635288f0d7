// From the command line to a command, and from its result to an exit status.
#include "cli/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/quote.h"
#include "base/suggest.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/searching.h"
#include "config/ls_colors.h"
#include "store/view.h"

typedef struct {
    const char **words;
    size_t count;
} Words;

// A closed standard stream would lend its number to the first file that is opened, and messages would land in that
// file. Opened the wrong way round, the stand-in still fails every use.
static void fill_closed_streams(void) {
    struct pollfd streams[] = {{.fd = STDIN_FILENO}, {.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};
    if (poll(streams, COUNT_OF(streams), 0) <= 0)
        return;
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (streams[i].revents & POLLNVAL)
            open("/dev/null", streams[i].fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static Status find_command(const char *name, const Command **command, Error *error) {
    static const char *const synonyms[][2] = {{"search", "query"},     {"find", "query"},    {"update", "refresh"},
                                              {"updatedb", "refresh"}, {"remove", "forget"}, {"add", "index"}};
    *command = commands_find(name);
    if (*command)
        return STATUS_OK;
    Suggestion suggestion = {.typed = text_of(name)};
    for (size_t i = 0; commands_at(i); i++)
        suggestion_consider(&suggestion, commands_at(i)->name);
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (strcmp(name, synonyms[i][0]) == 0)
            suggestion.best = synonyms[i][1];
    if (suggestion.best)
        return error_set(error, STATUS_BAD_INPUT, "unknown command %s; did you mean `warpfind %s`?", quoted(name).text,
                         suggestion.best);
    return error_set(error, STATUS_BAD_INPUT, "unknown command %s; to search, use `wf`, or see `warpfind --help`",
                     quoted(name).text);
}

static bool is_one_of(const char *word, const char *first, const char *second, const char *third) {
    return strcmp(word, first) == 0 || strcmp(word, second) == 0 || strcmp(word, third) == 0;
}

// Reads the command's name, which only --store may precede, and takes it out of the words.
static Status take_command(Invocation *call, Words *line, Request *request, Error *error) {
    size_t at = 0;
    if (line->count && strncmp(line->words[0], "--store", 7) == 0)
        at = strchr(line->words[0], '=') ? 1 : 2;
    if (at >= line->count) {
        help_append_overview(&call->details);
        return error_set(error, STATUS_BAD_INPUT, "a command is missing");
    }
    const char *name = line->words[at];
    if (is_one_of(name, "--version", "-V", "version")) {
        *request = REQUEST_VERSION;
        return STATUS_OK;
    }
    if (is_one_of(name, "--help", "-h", "help")) {
        *request = REQUEST_HELP;
        return at + 1 < line->count ? find_command(line->words[at + 1], &call->command, error) : STATUS_OK;
    }
    if (name[0] == '-') {
        Suggestion suggestion = {.typed = text_of(name)};
        suggestion_consider(&suggestion, "--help");
        suggestion_consider(&suggestion, "--version");
        if (suggestion.best)
            return error_set(error, STATUS_BAD_INPUT, "unknown option %s; did you mean %s?", quoted(name).text,
                             suggestion.best);
        return error_set(error, STATUS_BAD_INPUT, "a command must come before %s; see `warpfind --help`",
                         quoted(name).text);
    }
    memmove(line->words + 1, line->words, at * sizeof *line->words);
    *line = (Words){line->words + 1, line->count - 1};
    return find_command(name, &call->command, error);
}

static bool asks_to_pick(const Words *line) {
    for (size_t i = 0; i < line->count && strcmp(line->words[i], "--") != 0; i++)
        if (strcmp(line->words[i], "--pick") == 0)
            return true;
    return false;
}

static Status choose_command(Invocation *call, const char *program, Words *line, Request *request, Error *error) {
    const char *slash = strrchr(program, '/');
    const char *name = slash ? slash + 1 : program;
    if (strcmp(name, "locate") == 0)
        return find_command("locate", &call->command, error);
    if (line->count == 0 && call->output.terminal && isatty(STDIN_FILENO))
        return find_command("browse", &call->command, error);
    if (strcmp(name, "wf") == 0)
        return find_command(asks_to_pick(line) ? "browse" : "query", &call->command, error);
    return take_command(call, line, request, error);
}

// The configuration's store yields to $WARPFIND_STORE, and no shell has expanded its ~.
static Status locate_store(Invocation *call, Error *error) {
    const GivenOption *given = option_find(call, "store");
    if (given && !*given->value) {
        error_set(error, STATUS_BAD_INPUT, "the folder's name is empty");
        return option_blame(call, "store", error);
    }
    if (!given || !given->setting)
        return store_locate(given ? given->value : NULL, &call->store, error);
    const char *variable = getenv("WARPFIND_STORE");
    if (variable && *variable)
        return store_locate(NULL, &call->store, error);
    if (given->value[0] != '/' && given->value[0] != '~') {
        error_set(error, STATUS_BAD_INPUT, "%s must start with / or ~", quoted(given->value).text);
        return option_blame(call, "store", error);
    }
    Buffer folder = {0};
    Status status = file_append_resolved(&folder, given->value, error);
    if (status == STATUS_OK)
        status = store_locate(buffer_string(&folder), &call->store, error);
    buffer_free(&folder);
    return status;
}

static Status run_command(Invocation *call, Config **config, Error *error) {
    TRY(config_open(config, error));
    call->config = *config;
    TRY(arguments_add_defaults(call, error));
    if (commands_has_options(call->command, options_store))
        TRY(locate_store(call, error));
    enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };
    int color = option_choice(call, "color", COLOR_AUTO);
    call->output.color = color == COLOR_AUTO ? call->output.terminal && ls_colors_wanted() : color == COLOR_ALWAYS;
    return searching_run_command(call, error);
}

static Status run(Invocation *call, const char *program, Words line, Config **config, Error *error) {
    Request request = REQUEST_RUN;
    TRY(choose_command(call, program, &line, &request, error));
    if (request == REQUEST_RUN)
        TRY(arguments_parse(call, line.words, line.count, &request, error));
    if (request == REQUEST_RUN)
        TRY(run_command(call, config, error));
    else if (request == REQUEST_VERSION)
        buffer_append_string(&call->output.text, "warpfind " WARPFIND_VERSION "\n");
    else if (call->command)
        help_append_command(&call->output.text, call->command);
    else
        help_append_overview(&call->output.text);
    return output_flush(&call->output, error);
}

// Gives the exit status, unless a signal is the right way to end: a shell stops its loop only for that.
static int report_failure(const Invocation *call, Status status, Error *error) {
    if (status == STATUS_CANCELLED) {
        int number = command_caught_signal();
        if (number) {
            signal(number, SIG_DFL);
            raise(number);
        } else if (error->system == EPIPE) {
            raise(SIGPIPE);
            return EXIT_DONE;
        }
    } else {
        command_warn("%s", error->message);
        file_write_all(STDERR_FILENO, call->details.data, call->details.size, "standard error", error);
    }
    if (call->command && call->command->error_status)
        return call->command->error_status;
    return status == STATUS_BUSY ? EXIT_LEFT_ALONE : EXIT_ERROR;
}

int program_run(int count, char **words, struct CrawlPeers *peers) {
    if (count < 1)
        return EXIT_ERROR;
    fill_closed_streams();
    // A write past the limit on file sizes then fails like any other.
    signal(SIGXFSZ, SIG_IGN);
    Invocation call = {.output.terminal = isatty(STDOUT_FILENO), .peers = peers};
    Config *config = NULL;
    Error error;
    Status status = run(&call, words[0], (Words){(const char **)words + 1, (size_t)count - 1}, &config, &error);
    int exit_status = status == STATUS_OK ? call.exit_status : report_failure(&call, status, &error);
    view_close(call.view);
    config_close(config);
    free(call.options);
    free(call.store);
    buffer_free(&call.output.text);
    buffer_free(&call.details);
    return exit_status;
}
