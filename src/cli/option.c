// Looking up the options that a command was given.
#include <inttypes.h>
#include <strings.h>

#include "base/quote.h"
#include "base/utf8.h"
#include "cli/command.h"

const Option options_store[] = {
    {"store", 0, "DIR", "the folder of snapshots", true},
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

Status option_blame(const Invocation *call, const char *name, Error *error) {
    const GivenOption *given = option_find(call, name);
    if (given && given->setting)
        return config_error(call->config, given->setting, error, "%s: %s", name, error->message);
    return error_set(error, STATUS_BAD_INPUT, "--%s: %s", name, error->message);
}

Status option_exclusive(const Invocation *call, const char *const *names, Error *error) {
    const char *first = NULL;
    for (; *names; names++) {
        const GivenOption *given = option_find(call, *names);
        if (!given || given->setting)
            continue;
        if (first)
            return error_set(error, STATUS_BAD_INPUT, "--%s and --%s do not go together; give one", first, *names);
        first = *names;
    }
    return STATUS_OK;
}
