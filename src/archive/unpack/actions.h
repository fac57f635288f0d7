// The answers to the requests of archive/archive_protocol.h, up to their last frame.
#pragma once

#include "archive/unpack/reader.h"

void action_list(const Job *job);

// UNPACK_SEARCH and UNPACK_COPY. `names` are NUL-terminated.
void action_search(const Job *job, Text names);
void action_copy(const Job *job, Text names, bool exact); // `exact` keeps holes whole
