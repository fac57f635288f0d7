// All that a key can do. One table gives the names, the usual keys and the help.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct Browser;

// What must have arrived before an action means what the user meant by it.
typedef enum { NEEDS_NOTHING, NEEDS_COUNT, NEEDS_ROW } Needs;

typedef enum { TOPIC_LIST, TOPIC_FILES, TOPIC_ORDER, TOPIC_BROWSER, TOPIC_PROMPT } Topic;

typedef struct {
    const char *name;
    const char *keys; // separated by spaces
    const char *help;
    Topic topic;
    Needs needs;
    void (*perform)(struct Browser *browser, int argument);
    int argument;
} Action;

// A row of the table, or NULL past its end.
const Action *action_at(size_t index);

// NULL if there is none.
const Action *action_named(const char *name);

// The action for a line of [actions], whose help is its command. `number` counts those lines from 0.
Action action_of_command(const char *name, const char *command, int number);
