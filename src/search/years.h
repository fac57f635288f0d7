// Calendar years in a time zone, which may be that of another process.
#pragma once

#include "base/portable.h"

enum {
    YEARS_FIRST = 0,
    YEARS_LAST = 10000,
    YEARS_FIRST_DESCRIBED = 1950,
    YEARS_DESCRIBED = 100,
    YEARS_MAX_OFFSET = 2 * 86400
};

// How many seconds after UTC's each year starts. Earlier and later years are like the nearest that is described.
typedef struct {
    int32_t offsets[YEARS_DESCRIBED];
} YearZone;

YearZone years_local_zone(void);

// From YEARS_FIRST to YEARS_LAST. Here and below, a NULL zone is that of this process.
int years_containing(const YearZone *zone, int64_t seconds);

int64_t years_start(const YearZone *zone, int year);
