#include "cli/settings_of.h"

#include "cli/arguments.h"

// The rest of the file has been read, and warned of, for the command that runs.
static bool concerns(const Command *command, const ConfigSetting *setting) {
    bool is_default = strcmp(setting->section, "defaults") == 0;
    for (size_t table = 0; is_default && table < COMMAND_TABLES; table++)
        for (const Option *option = command->options[table]; option && option->name; option++)
            if (config_key_is(setting, option->name))
                return true;
    return strcmp(setting->section, command->name) == 0;
}

Status settings_of_command(const Command *command, const Config *config, Arena *memory, Invocation *call,
                           Error *error) {
    Config *own = arena_allocate(memory, sizeof *own);
    ConfigSetting *settings = arena_allocate(memory, (config->count + 1) * sizeof *settings);
    *call = (Invocation){.command = command, .config = own};
    if (!own || !settings)
        return error_no_memory(error);
    *own = (Config){config->file, settings};
    for (size_t i = 0; i < config->count; i++)
        if (concerns(command, &config->settings[i]))
            settings[own->count++] = config->settings[i];
    return arguments_add_defaults(call, error);
}
