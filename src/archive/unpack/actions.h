// The answers to the requests of archive/archive_protocol.h, up to their last frame.
#pragma once

#include "archive/unpack/reader.h"

void action_list(const UnpackJob *job, Text name);

// UNPACK_SEARCH, UNPACK_GATHER and UNPACK_COPY. `names` are NUL-terminated.
void action_search(const UnpackJob *job, Text names);
void action_gather(const UnpackJob *job, Text names);
void action_copy(const UnpackJob *job, Text names, bool exact); // `exact` keeps holes whole

void action_decompress(const UnpackJob *job, Text head);
