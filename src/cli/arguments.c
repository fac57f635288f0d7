// Not getopt_long(): it keeps global state, prints by itself, takes any prefix of a name, which would make every prefix
// a promise, and with $POSIXLY_CORRECT stops at the first term.
#include "cli/arguments.h"

#include <stdlib.h>

#include "base/quote.h"
#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/sources.h"

typedef struct {
    Invocation *call;
    const char **words;
    size_t count;
    size_t next;
    Request request;
} ArgumentParser;

static const Option *find_by_name(const Command *command, Text name) {
    const Option *option = NULL;
    for (size_t i = 0; (option = commands_option_at(command, i)) && !text_equal(text_of(option->name), name);)
        i++;
    return option;
}

// The option whose name starts so, or NULL if there is none or more than one.
static const Option *find_by_start(const Command *command, Text start) {
    const Option *found = NULL;
    // plocate has only the first table's, so one of those is never ambiguous because of the others.
    for (const Option *option = command->options[0]; option->name; option++) {
        if (strncmp(option->name, start.data, start.size) != 0)
            continue;
        if (found && strcmp(found->name, option->name) != 0)
            return NULL;
        found = option;
    }
    return found;
}

static const Option *find_by_letter(const Command *command, char letter) {
    const Option *option = NULL;
    for (size_t i = 0; (option = commands_option_at(command, i)) && option->letter != letter;)
        i++;
    return option;
}

static Status insert_option(Invocation *call, size_t place, GivenOption given, Error *error) {
    GivenOption *options = realloc(call->options, (call->option_count + 1) * sizeof *options);
    if (!options)
        return error_no_memory(error);
    memmove(options + place + 1, options + place, (call->option_count - place) * sizeof *options);
    options[place] = given;
    call->options = options;
    call->option_count++;
    return STATUS_OK;
}

static Status unknown_option(const ArgumentParser *parser, const char *word, Text name, Error *error) {
    const Command *command = parser->call->command;
    TRY(sources_refuse(command, name, error));
    Suggestion suggestion = {.typed = name};
    const Option *option = NULL;
    for (size_t i = 0; (option = commands_option_at(command, i)); i++)
        suggestion_consider(&suggestion, option->name);
    suggestion_consider(&suggestion, "help");
    suggestion_consider(&suggestion, "version");
    if (suggestion.best)
        return error_set(error, STATUS_BAD_INPUT, "unknown option %s; did you mean --%s?", quoted(word).text,
                         suggestion.best);
    return error_set(error, STATUS_BAD_INPUT, "unknown option %s; %ssee `warpfind %s --help`", quoted(word).text,
                     command->max_operands ? "put -- before a name that starts with a dash, or " : "", command->name);
}

// `attached` is the value that the option's own word holds, or NULL.
static Status take_option(ArgumentParser *parser, const Option *option, const char *attached, Error *error) {
    const char *value = attached ? attached : "";
    if (!option->value && attached)
        return error_set(error, STATUS_BAD_INPUT, "--%s takes no value", option->name);
    if (option->value && !attached) {
        if (parser->next == parser->count)
            return error_set(error, STATUS_BAD_INPUT, "--%s needs a value: %s", option->name, option->value);
        value = parser->words[parser->next++];
    }
    return insert_option(parser->call, parser->call->option_count, (GivenOption){option, value, NULL}, error);
}

static Status parse_long(ArgumentParser *parser, const char *word, Error *error) {
    Invocation *call = parser->call;
    Text name = {word + 2, strcspn(word + 2, "=")};
    const char *attached = name.data[name.size] ? name.data + name.size + 1 : NULL;
    const Option *option = find_by_name(call->command, name);
    if (!option && call->command->as_plocate)
        option = find_by_start(call->command, name);
    if (option)
        return take_option(parser, option, attached, error);
    size_t compared = call->command->as_plocate ? strlen(word) : SIZE_MAX;
    if (strncmp(word, "--help", compared) == 0 || strncmp(word, "--version", compared) == 0) {
        parser->request = word[2] == 'h' ? REQUEST_HELP : REQUEST_VERSION;
        return STATUS_OK;
    }
    if (strncmp(word, "--no-", 5) == 0 && (option = find_by_name(call->command, text_of(word + 5))))
        return insert_option(call, call->option_count, (GivenOption){option, NULL, NULL}, error);
    return unknown_option(parser, word, name, error);
}

static Status parse_letters(ArgumentParser *parser, const char *word, Error *error) {
    for (const char *letter = word + 1; *letter; letter++) {
        const Option *option = find_by_letter(parser->call->command, *letter);
        if (!option && (strcmp(word, "-h") == 0 || strcmp(word, "-V") == 0)) {
            parser->request = *letter == 'h' ? REQUEST_HELP : REQUEST_VERSION;
            return STATUS_OK;
        }
        if (!option)
            return unknown_option(parser, word, text_of(word + 1), error);
        if (option->value)
            return take_option(parser, option, letter[1] ? letter + 1 : NULL, error);
        TRY(take_option(parser, option, NULL, error));
    }
    return STATUS_OK;
}

static Status check_choices(const Invocation *call, Error *error) {
    for (size_t i = 0; i < call->option_count; i++) {
        const GivenOption *given = &call->options[i];
        const Option *option = given->option;
        if (!given->value || !option->value || !strchr(option->value, '|') || option_place_of_value(given) >= 0)
            continue;
        error_set(error, STATUS_BAD_INPUT, "%s is not one of %s", quoted(given->value).text, option->value);
        return option_blame_use(call, given, error);
    }
    return STATUS_OK;
}

// Only the last value of an option counts, unless it is repeatable.
static void warn_of_dropped_values(const Invocation *call) {
    for (const GivenOption *given = call->options; given < call->options + call->option_count; given++) {
        const Option *option = given->option;
        const GivenOption *last = option->repeatable ? NULL : option_find(call, option->name);
        if (!last || !given->value || strcmp(given->value, last->value) == 0)
            continue;
        if (given->setting)
            command_warn("%s, line %u: %s is set again on line %u, so %s is ignored", quoted(call->config->file).text,
                         given->setting->line, option->name, last->setting->line, quoted(given->value).text);
        else
            command_warn("--%s is given again, so %s is ignored", option->name, quoted(given->value).text);
    }
}

static Status check_operands(const Invocation *call, Error *error) {
    const Command *command = call->command;
    if (call->operand_count < (size_t)command->min_operands)
        return error_set(error, STATUS_BAD_INPUT, "an argument is missing: warpfind %s %s", command->name,
                         command->usage);
    if (command->max_operands != OPERANDS_ANY && call->operand_count > (size_t)command->max_operands)
        return error_set(error, STATUS_BAD_INPUT, "%s is one argument too many; see `warpfind %s --help`",
                         quoted(call->operands[command->max_operands]).text, command->name);
    return STATUS_OK;
}

Status arguments_parse(Invocation *call, const char **words, size_t count, Request *request, Error *error) {
    ArgumentParser parser = {call, words, count, 0, REQUEST_RUN};
    call->operands = words;
    for (bool options_ended = false; parser.next < count && parser.request == REQUEST_RUN;) {
        const char *word = words[parser.next++];
        if (options_ended || word[0] != '-' || word[1] == '\0')
            words[call->operand_count++] = word;
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            TRY(word[1] == '-' ? parse_long(&parser, word, error) : parse_letters(&parser, word, error));
    }
    *request = parser.request;
    if (*request != REQUEST_RUN)
        return STATUS_OK;
    TRY(check_choices(call, error));
    return check_operands(call, error);
}

// The option that a setting names, or NULL.
static const Option *option_of_setting(const Command *command, const ConfigSetting *setting, Suggestion *suggestion) {
    const Option *option = NULL;
    size_t first = 0;
    while (command->as_plocate && command->options[0][first].name)
        first++;
    for (size_t i = first; (option = commands_option_at(command, i)); i++) {
        if (config_key_is(setting, option->name))
            break;
        if (suggestion)
            suggestion_consider(suggestion, option->name);
    }
    return option;
}

// A slip is only a warning, so that a file written for a later release still serves.
static void warn_if_unknown(const Invocation *call, const ConfigSetting *setting) {
    static const char *const other_sections[] = {"defaults", "keys", "colors", "searches", "actions"};
    bool for_all = strcmp(setting->section, "defaults") == 0;
    bool known_section = for_all || strcmp(setting->section, call->command->name) == 0;
    Suggestion suggestion = {.typed = text_of(known_section ? setting->key : setting->section)};
    const Command *command = NULL;
    for (size_t i = 0; (command = commands_at(i)); i++) {
        if (!known_section)
            suggestion_consider(&suggestion, command->name);
        else if ((for_all || command == call->command) && option_of_setting(command, setting, &suggestion))
            return;
    }
    for (size_t i = 0; !known_section && i < COUNT_OF(other_sections); i++)
        suggestion_consider(&suggestion, other_sections[i]);
    if (!known_section && suggestion.best && suggestion.distance == 0)
        return;
    command_warn("%s, line %u: the unknown %s %s is ignored%s%s%s", quoted(call->config->file).text, setting->line,
                 known_section ? "setting" : "section", quoted_text(suggestion.typed).text,
                 suggestion.best ? "; did you mean '" : "", suggestion.best ? suggestion.best : "",
                 suggestion.best ? "'?" : "");
}

static const char *without_no(const char *name) {
    return strncmp(name, "no-", 3) == 0 ? name + 3 : name;
}

static bool applies_to(const Command *command, const ConfigSetting *setting) {
    return strcmp(setting->section, command->name) == 0 || strcmp(setting->section, "defaults") == 0;
}

// Whether a place that weighs more has the option, or its opposite.
static bool is_overridden(const Invocation *call, const Option *option, const ConfigSetting *setting) {
    const char *name = without_no(option->name);
    for (size_t i = 0; i < call->option_count; i++)
        if (!call->options[i].setting && strcmp(without_no(call->options[i].option->name), name) == 0)
            return true;
    const Config *config = call->config;
    for (const ConfigSetting *other = config->settings; other < config->settings + config->count; other++) {
        if (option_precedence(other) <= option_precedence(setting) || !applies_to(call->command, other))
            continue;
        const Option *named = option_of_setting(call->command, other, NULL);
        if (named && strcmp(without_no(named->name), name) == 0)
            return true;
    }
    return false;
}

// A flag that is set to no stands for its opposite, if the command has one.
static Status read_flag(const Invocation *call, GivenOption *given, Error *error) {
    bool on = false;
    TRY(config_flag(call->config, given->setting, &on, error));
    given->value = on ? "" : NULL;
    const Option *option = NULL;
    for (size_t i = 0; !given->value && (option = commands_option_at(call->command, i)); i++)
        if (without_no(option->name) != option->name && strcmp(without_no(option->name), given->option->name) == 0)
            *given = (GivenOption){option, "", given->setting};
    return STATUS_OK;
}

Status arguments_add_defaults(Invocation *call, Error *error) {
    const Config *config = call->config;
    size_t added = 0;
    for (size_t i = 0; i < config->count; i++) {
        const ConfigSetting *setting = &config->settings[i];
        const Option *option =
            applies_to(call->command, setting) ? option_of_setting(call->command, setting, NULL) : NULL;
        if (!option)
            warn_if_unknown(call, setting);
        if (!option || is_overridden(call, option, setting))
            continue;
        GivenOption given = {option, setting->value, setting};
        if (!option->value)
            TRY(read_flag(call, &given, error));
        TRY(insert_option(call, added++, given, error));
    }
    TRY(check_choices(call, error));
    warn_of_dropped_values(call);
    return STATUS_OK;
}
