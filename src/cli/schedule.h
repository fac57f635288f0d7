// The line of the user's crontab that refreshes a store. Each store has its own, known by the comment at its end.
#pragma once

#include "base/buffer.h"

typedef enum { SCHEDULE_HOURLY, SCHEDULE_DAILY, SCHEDULE_OFF } Schedule;

// Appends the line with its newline, or nothing for SCHEDULE_OFF. `store` is a real, absolute path. `at` is the minute
// of the day for SCHEDULE_DAILY, or negative to leave it open.
Status schedule_append_line(Buffer *out, const char *store, Schedule schedule, int at, Error *error);

// Puts `line`, which may be empty, in place of the store's, through crontab(1). All other lines stay as they are.
Status schedule_install(const char *store, Text line, Error *error);
