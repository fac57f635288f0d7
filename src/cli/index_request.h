// What a run of `index` is asked to do. A request's strings last as long as `memory` and the configuration.
#pragma once

#include "cli/command.h"
#include "refresh/refresh.h"

// The request for the home folder that a bare `index` would make, with the configuration's excludes and other options.
// `with_text` is what holds if that says nothing of text.
Status index_request_for_home(const Config *config, bool with_text, Arena *memory, IndexRequest *request, Error *error);
