// What `index` and `refresh` share: the progress line, the summary and the exit status.
#pragma once

#include "cli/command.h"
#include "refresh/refresh.h"

// -q and --resume.
extern const Option options_refreshing[];

// Runs `index` with the request, or without one `refresh` of the operands, until it ends or a signal stops it.
Status refreshing_run(Invocation *call, const IndexRequest *request, Error *error);
