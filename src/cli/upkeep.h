// What `setup` leaves behind to keep a store current: a systemd user service that runs `watch`, or else a cron line.
#pragma once

#include "base/buffer.h"

// Each appends a line on what it did, without a newline. With `dry_run` the line says what it would do.
Status upkeep_install(const char *store, bool dry_run, Buffer *report, Error *error);
Status upkeep_remove(const char *store, bool dry_run, Buffer *report, Error *error);
