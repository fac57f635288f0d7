// The options of `watch`, which `serve --watch` takes from the configuration file.
#pragma once

#include "cli/command.h"
#include "watch/watch.h"

extern const Option options_watch[];

// Reads those of a call of `watch`.
Status watch_options_read(const Invocation *call, WatchOptions *options, Error *error);

// Reads those that `watch` would get with no command line, for the store of another command.
Status watch_options_configured(const Invocation *call, WatchOptions *options, Error *error);
