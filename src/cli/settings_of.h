// The settings of one command, for another that does its work too.
#pragma once

#include "base/arena.h"
#include "cli/command.h"

// Makes a call of `command` with no arguments, and with the options that the configuration gives it. It lasts as long
// as `memory` and `config`. Its `options` are to free(), also after a failure.
Status settings_of_command(const Command *command, const Config *config, Arena *memory, Invocation *call, Error *error);
