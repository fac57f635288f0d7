// Starts the program again in this process, which is the only way out of a sticky CUDA error.
#pragma once

#include <stdbool.h>

#include "base/error.h"

// False for a minute after a restart, so that an error which comes back at once makes no loop.
bool restart_is_allowed(void);

// Runs the same command line again. Returns only on failure.
Status restart_program(Error *error);
