#include "cli/commands.h"

static const Command *const commands[] = {
    &command_setup,    &command_index, &command_query, &command_browse, &command_status, &command_refresh,
    &command_schedule, &command_watch, &command_serve, &command_import, &command_forget, &command_verify,
    &command_cat,      &command_diff,  &command_dupes, &command_locate,
};

const Command *commands_at(size_t index) {
    return index < COUNT_OF(commands) ? commands[index] : NULL;
}

const Command *commands_find(const char *name) {
    const Command *command = NULL;
    for (size_t i = 0; (command = commands_at(i)) && strcmp(command->name, name) != 0;)
        i++;
    return command;
}

const Option *commands_option_at(const Command *command, size_t index) {
    for (size_t table = 0; table < COMMAND_TABLES && command->options[table]; table++)
        for (const Option *option = command->options[table]; option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}

bool commands_has_options(const Command *command, const Option *table) {
    for (size_t i = 0; i < COMMAND_TABLES; i++)
        if (command->options[i] == table)
            return true;
    return false;
}
