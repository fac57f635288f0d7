// Which key does what.
#pragma once

#include "config/config.h"
#include "tui/action.h"
#include "tui/key.h"

typedef struct {
    Key key;
    const Action *action; // NULL if the configuration takes the key's meaning away
} KeyBinding;

// Zero-initialise it.
typedef struct {
    KeyBinding *bindings; // the configuration's first; each key once
    size_t count;
    size_t capacity;
    Action *commands; // those of [actions]
    size_t command_count;
} Keymap;

// Reads [actions] and [keys], and adds the usual keys that these leave alone. The configuration outlives the keymap.
// Free that after a failure too.
Status keymap_build(Keymap *keymap, const Config *config, Error *error);

// NULL for a key that is not bound.
const Action *keymap_action(const Keymap *keymap, Key key);

// Steps through the keys of an action, from a `*position` of 0. False at the end.
bool keymap_next_key(const Keymap *keymap, const Action *action, size_t *position, Key *key);

// The name of the first key of the named action, which is empty if it has none.
KeyName keymap_hint(const Keymap *keymap, const char *action);

void keymap_free(Keymap *keymap);
