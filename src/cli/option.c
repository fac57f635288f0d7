// Looking up the options that a command was given.
#include <inttypes.h>
#include <strings.h>

#include "base/quote.h"
#include "base/utf8.h"
#include "cli/command.h"

const Option options_store[] = {
    {"store", 0, "DIR", "the folder of snapshots"},
    {0},
};

const GivenOption *option_find(const Invocation *call, const char *name) {
    for (size_t i = call->option_count; i-- > 0;)
        if (strcmp(call->options[i].option->name, name) == 0)
            return call->options[i].value ? &call->options[i] : NULL;
    return NULL;
}

const char *option_value(const Invocation *call, const char *name) {
    const GivenOption *given = option_find(call, name);
    return given ? given->value : NULL;
}

const char *option_next(const Invocation *call, const char *name, size_t *position) {
    // What came before a --no-NAME does not count.
    for (size_t i = *position; i < call->option_count; i++)
        if (!call->options[i].value && strcmp(call->options[i].option->name, name) == 0)
            *position = i + 1;
    while (*position < call->option_count) {
        const GivenOption *given = &call->options[(*position)++];
        if (strcmp(given->option->name, name) == 0)
            return given->value;
    }
    return NULL;
}

int option_place_of_value(const GivenOption *given) {
    const char *word = given->option->value;
    for (int place = 0; *word; place++) {
        size_t size = strcspn(word, "|");
        if (size == strlen(given->value) && strncasecmp(word, given->value, size) == 0)
            return place;
        word += size + (word[size] == '|');
    }
    return -1;
}

int option_choice(const Invocation *call, const char *name, int fallback) {
    const GivenOption *given = option_find(call, name);
    return given ? option_place_of_value(given) : fallback;
}

Status option_number(const Invocation *call, const char *name, uint64_t most, uint64_t *number, Error *error) {
    const char *text = option_value(call, name);
    if (!text)
        return STATUS_OK;
    uint64_t value = 0;
    const char *digit = text;
    bool too_big = false;
    for (; ascii_is_digit((uint8_t)*digit); digit++)
        too_big |= __builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, *digit - '0', &value);
    if (digit == text || *digit)
        error_set(error, STATUS_BAD_INPUT, "%s is not a whole number of 0 or more", quoted(text).text);
    else if (too_big || value > most)
        error_set(error, STATUS_BAD_INPUT, "%s is more than %" PRIu64, quoted(text).text, most);
    else {
        *number = value;
        return STATUS_OK;
    }
    return option_blame(call, name, error);
}

Status option_blame_use(const Invocation *call, const GivenOption *given, Error *error) {
    if (given->setting)
        return config_error(call->config, given->setting, error, "%s: %s", given->option->name, error->message);
    return error_set(error, STATUS_BAD_INPUT, "--%s: %s", given->option->name, error->message);
}

Status option_blame(const Invocation *call, const char *name, Error *error) {
    const GivenOption *given = option_find(call, name);
    return option_blame_use(call, given ? given : &(GivenOption){&(Option){name}}, error);
}

int option_precedence(const ConfigSetting *setting) {
    if (!setting)
        return 2;
    return strcmp(setting->section, "defaults") != 0;
}

// Of two that weigh the same, the later one wins.
static bool beats(const GivenOption *given, const GivenOption *other) {
    int difference = option_precedence(given->setting) - option_precedence(other->setting);
    return difference ? difference > 0 : given > other;
}

Status option_exclusive(const Invocation *call, const char *const *names, Error *error) {
    const GivenOption *winner = NULL;
    for (; *names; names++) {
        const GivenOption *loser = option_find(call, *names);
        if (!winner || !loser) {
            winner = winner ? winner : loser;
            continue;
        }
        if (!winner->setting && !loser->setting)
            return error_set(error, STATUS_BAD_INPUT, "--%s and --%s do not go together; give one",
                             winner->option->name, *names);
        if (beats(loser, winner)) {
            const GivenOption *earlier = winner;
            winner = loser;
            loser = earlier;
        }
        if (option_precedence(winner->setting) == option_precedence(loser->setting))
            command_warn("%s, line %u: %s is ignored, since it does not go with %s", quoted(call->config->file).text,
                         loser->setting->line, loser->option->name, winner->option->name);
        call->options[loser - call->options].value = NULL;
    }
    return STATUS_OK;
}
