// What a command is, and what it is given. Each src/cli/command_NAME.c defines `const Command command_NAME`. Parsing,
// --help and the checks of the man page and the completions all read its tables.
#pragma once

#include "base/cancel.h"
#include "cli/output.h"
#include "config/config.h"
#include "store/view.h"

// A table of options ends with {0}. The configuration file may give each one's default, under [COMMAND] or [defaults].
typedef struct {
    const char *name;  // the long form, without dashes, by which the option is looked up; two rows may share one
    char letter;       // the short form, or 0
    const char *value; // what help calls its value, or NULL for a flag; "a|b|c" allows only those words
    const char *help;  // at most 50 characters
    bool repeatable;   // every value counts, and option_next() reads them; else only the last does
} Option;

// An option as it was given.
typedef struct {
    const Option *option;
    const char *value;            // "" for a flag; NULL for one turned off, which counts as not given
    const ConfigSetting *setting; // where it stands in the configuration file; NULL if on the command line
} GivenOption;

enum { EXIT_DONE = 0, EXIT_NO_MATCH = 1, EXIT_ERROR = 2, EXIT_LEFT_ALONE = 3 };

// One run of a command. main() owns all of it.
typedef struct {
    const struct Command *command;
    const char *const *operands;
    size_t operand_count;
    GivenOption *options; // in order; the configuration's come first, and only those that the command line lacks
    size_t option_count;
    const Config *config;     // never NULL
    char *store;              // the store's folder, if the command has options_store
    Output output;            // standard output; main() flushes what is left after STATUS_OK, and drops it otherwise
    Buffer details;           // lines to print below the message of a failure
    int exit_status;          // for STATUS_OK; starts as EXIT_DONE
    StoreView *view;          // see searching_open_view()
    struct CrawlPeers *peers; // the other ranks under warpfind-mpi, else NULL
    bool is_partial;          // a host or a shared root has been left out, which makes the exit status EXIT_ERROR
} Invocation;

enum { COMMAND_TABLES = 8, OPERANDS_ANY = -1 };

typedef struct Command {
    const char *name;
    const char *usage;    // what follows the name and the options: "[DIR...]"
    const char *summary;  // one sentence of at most 66 characters
    const char *examples; // whole command lines, each ending in a newline
    const Option *options[COMMAND_TABLES];
    int min_operands;
    int max_operands; // or OPERANDS_ANY
    int error_status; // the exit status of a failure, if not EXIT_ERROR
    bool as_plocate;  // any unambiguous start of a long name will do, and the first table of options has no settings
    // On failure main() prints the message and exits with EXIT_LEFT_ALONE for STATUS_BUSY, else with the error status.
    // STATUS_CANCELLED is quiet, and ends the process by the signal that asked for it, if one did.
    Status (*run)(Invocation *call, Error *error);
} Command;

extern const Command command_index, command_refresh, command_query, command_browse, command_status, command_forget,
    command_verify, command_import, command_serve, command_watch, command_schedule, command_cat, command_diff,
    command_dupes, command_locate, command_setup;

// --store, which fills Invocation.store.
extern const Option options_store[];

// The last time that the option was given, or NULL.
const GivenOption *option_find(const Invocation *call, const char *name);

static inline bool option_given(const Invocation *call, const char *name) {
    return option_find(call, name) != NULL;
}

// Its last value, or NULL.
const char *option_value(const Invocation *call, const char *name);

// Steps through the values of a repeatable option, from a `*position` of 0. NULL at the end.
const char *option_next(const Invocation *call, const char *name, size_t *position);

// The place of its value among the words "a|b|c" of its row, or `fallback` if it was not given.
int option_choice(const Invocation *call, const char *name, int fallback);

// The same for one use of such an option.
int option_place_of_value(const GivenOption *given);

// Reads a whole number up to `most`. Leaves `*number` alone if the option was not given.
Status option_number(const Invocation *call, const char *name, uint64_t most, uint64_t *number, Error *error);

// Puts the option's name, and its place if it is from the configuration file, before the message in `error`.
Status option_blame(const Invocation *call, const char *name, Error *error);

// The same for one use of an option.
Status option_blame_use(const Invocation *call, const GivenOption *given, Error *error);

// How much a use of an option weighs: the command line beats the command's section, which beats [defaults].
int option_precedence(const ConfigSetting *setting);

// An error if more than one of the NULL-terminated names is on the command line. A setting of one of them is turned off
// if another of them beats it, so call this before reading them.
Status option_exclusive(const Invocation *call, const char *const *names, Error *error);

// Prints "warpfind: ", the message and a newline on standard error, in one write. Any thread may call it.
void command_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

// The same for each line of `lines`.
void command_warn_lines(Text lines);

// From now on SIGINT, SIGTERM and SIGHUP, unless they are ignored, request the returned Cancel and interrupt system
// calls. A second one ends the process.
Cancel *command_catch_signals(void);

// Also has a caught signal call `stop`, which must be safe in a handler. One that was caught earlier calls it now. NULL
// undoes this.
void command_on_signal(void (*stop)(void *context), void *context);

// The signal that was caught, or 0.
int command_caught_signal(void);
