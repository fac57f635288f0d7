#include "tui/keymap.h"

#include <assert.h>
#include <stdlib.h>
#include <strings.h>

#include "base/quote.h"
#include "tui/launch.h"

static KeyBinding *find(const Keymap *keymap, Key key) {
    for (size_t i = 0; i < keymap->count; i++)
        if (keymap->bindings[i].key == key)
            return &keymap->bindings[i];
    return NULL;
}

static Status set_binding(Keymap *keymap, Key key, const Action *action, Error *error) {
    KeyBinding *binding = find(keymap, key);
    if (!binding && !ARRAY_RESERVE(keymap->bindings, keymap->capacity, keymap->count + 1))
        return error_no_memory(error);
    *(binding ? binding : &keymap->bindings[keymap->count++]) = (KeyBinding){key, action};
    return STATUS_OK;
}

static Status add_command(Keymap *keymap, const Config *config, const ConfigSetting *setting, Error *error) {
    if (action_named(setting->key) || strcmp(setting->key, "none") == 0)
        return config_error(config, setting, error, "%s is an action of the browser's own; choose another name",
                            quoted(setting->key).text);
    Buffer words = {0};
    Status status = launch_split(setting->value, &words, error);
    buffer_free(&words);
    if (status != STATUS_OK)
        return config_error(config, setting, error, "%s, and the paths follow by themselves", error->message);
    keymap->commands[keymap->command_count] =
        action_of_command(setting->key, setting->value, (int)keymap->command_count);
    keymap->command_count++;
    return STATUS_OK;
}

// Of two commands with one name, the later counts.
static const Action *find_action(const Keymap *keymap, const char *name) {
    const Action *own = action_named(name);
    for (size_t i = keymap->command_count; !own && i-- > 0;) {
        assert(keymap->commands[i].name);
        if (strcasecmp(keymap->commands[i].name, name) == 0)
            return &keymap->commands[i];
    }
    return own;
}

static Status configure(Keymap *keymap, const Config *config, const ConfigSetting *setting, Error *error) {
    Key key;
    if (!key_parse(text_of(setting->key), &key))
        return config_error(config, setting, error,
                            "%s is not a key that a terminal sends; write a line such as 'Ctrl-N = down'",
                            quoted(setting->key).text);
    const Action *action = find_action(keymap, setting->value);
    if (!action && strcmp(setting->value, "none") != 0)
        return config_error(config, setting, error, "%s is not an action of warpfind.conf(5) or of [actions]",
                            quoted(setting->value).text);
    return set_binding(keymap, key, action, error);
}

static Status add_usual_keys(Keymap *keymap, const Action *action, Error *error) {
    for (const char *names = action->keys; *names; names += strspn(names, " ")) {
        Text name = {names, strcspn(names, " ")};
        names += name.size;
        Key key;
        if (!key_parse(name, &key))
            return error_set(error, STATUS_FAILED, "the action %s has a key with no name", action->name);
        if (!find(keymap, key))
            TRY(set_binding(keymap, key, action, error));
    }
    return STATUS_OK;
}

Status keymap_build(Keymap *keymap, const Config *config, Error *error) {
    if (!(keymap->commands = calloc(config->count + 1, sizeof *keymap->commands)))
        return error_no_memory(error);
    for (size_t i = 0; i < config->count; i++)
        if (strcmp(config->settings[i].section, "actions") == 0)
            TRY(add_command(keymap, config, &config->settings[i], error));
    for (size_t i = 0; i < config->count; i++)
        if (strcmp(config->settings[i].section, "keys") == 0)
            TRY(configure(keymap, config, &config->settings[i], error));
    for (size_t i = 0; action_at(i); i++)
        TRY(add_usual_keys(keymap, action_at(i), error));
    return STATUS_OK;
}

const Action *keymap_action(const Keymap *keymap, Key key) {
    const KeyBinding *binding = find(keymap, key);
    return binding ? binding->action : NULL;
}

bool keymap_next_key(const Keymap *keymap, const Action *action, size_t *position, Key *key) {
    while (*position < keymap->count) {
        const KeyBinding *binding = &keymap->bindings[(*position)++];
        if (binding->action == action) {
            *key = binding->key;
            return true;
        }
    }
    return false;
}

KeyName keymap_hint(const Keymap *keymap, const char *action) {
    size_t position = 0;
    Key key;
    return keymap_next_key(keymap, action_named(action), &position, &key) ? key_spell(key) : (KeyName){""};
}

void keymap_free(Keymap *keymap) {
    free(keymap->bindings);
    free(keymap->commands);
    *keymap = (Keymap){0};
}
