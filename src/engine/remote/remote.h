// The server as an engine. Whatever goes wrong with it is STATUS_UNAVAILABLE, and the caller answers by itself.
#pragma once

#include "engine/remote/protocol.h"

// Makes no system call: each run looks for the server anew. `store` must outlive the engine.
Status remote_engine_open(const char *store, bool prefer_gpu, Engine **engine, Error *error);

// Asks the store's server about itself. STATUS_NOT_FOUND if none runs. STATUS_UNAVAILABLE, with the reason, if one
// runs but is of another version or silent.
Status remote_status(const char *store, ServerStatus *status, Error *error);
