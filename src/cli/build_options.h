// The options that bound the making of a snapshot, for `index`, `refresh` and `import`.
#pragma once

#include "base/scratch.h"
#include "cli/command.h"

// --memory and --scratch.
extern const Option options_build[];

// The folder is the store unless --scratch names another.
Status build_options_read(const Invocation *call, ScratchLimits *limits, Error *error);
