// The values of `index --exclude`.
#pragma once

#include "cli/command.h"
#include "store/root.h"

// Sets the options' excludes, which last as long as `strings`, and warns of each that will hardly match.
Status excludes_read(const Invocation *call, Arena *strings, RootOptions *options, Error *error);
