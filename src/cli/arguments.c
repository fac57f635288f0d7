// Not getopt_long(): it keeps global state, prints by itself, takes any prefix of a name, which would make every prefix
// a promise, and with $POSIXLY_CORRECT stops at the first term.
#include "cli/arguments.h"

#include <stdlib.h>

#include "base/quote.h"
#include "base/suggest.h"
#include "cli/commands.h"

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
    if (option)
        return take_option(parser, option, attached, error);
    if (strcmp(word, "--help") == 0 || strcmp(word, "--version") == 0) {
        parser->request = word[2] == 'h' ? REQUEST_HELP : REQUEST_VERSION;
        return STATUS_OK;
    }
    if (strncmp(word, "--no-", 5) == 0 && (option = find_by_name(call->command, text_of(word + 5))) &&
        option->configurable && !option->value)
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
        if (option->value && strchr(option->value, '|') && option_place_of_value(given) < 0) {
            error_set(error, STATUS_BAD_INPUT, "%s is not one of %s", quoted(given->value).text, option->value);
            return option_blame(call, option->name, error);
        }
    }
    return STATUS_OK;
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

// The configurable option that a setting names, or NULL.
static const Option *option_of_setting(const Command *command, const ConfigSetting *setting, Suggestion *suggestion) {
    const Option *option = NULL;
    for (size_t i = 0; (option = commands_option_at(command, i)); i++) {
        if (option->configurable && config_key_is(setting, option->name))
            break;
        if (option->configurable && suggestion)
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

// Whether the command line has the option, or its opposite.
static bool is_overridden(const Invocation *call, const Option *option) {
    for (size_t i = 0; i < call->option_count; i++) {
        const char *name = call->options[i].option->name;
        if (!call->options[i].setting && strcmp(strncmp(name, "no-", 3) == 0 ? name + 3 : name, option->name) == 0)
            return true;
    }
    return false;
}

Status arguments_add_defaults(Invocation *call, Error *error) {
    const Config *config = call->config;
    const char *own_section = call->command->name;
    size_t added = 0;
    for (size_t i = 0; i < config->count; i++) {
        const ConfigSetting *setting = &config->settings[i];
        bool applies = strcmp(setting->section, own_section) == 0 ||
                       (strcmp(setting->section, "defaults") == 0 && !config_find(config, own_section, setting->key));
        const Option *option = applies ? option_of_setting(call->command, setting, NULL) : NULL;
        if (!option)
            warn_if_unknown(call, setting);
        if (!option || is_overridden(call, option))
            continue;
        GivenOption given = {option, setting->value, setting};
        if (!option->value) {
            bool on = false;
            TRY(config_flag(config, setting, &on, error));
            given.value = on ? "" : NULL;
        }
        TRY(insert_option(call, added++, given, error));
    }
    return added ? check_choices(call, error) : STATUS_OK;
}
