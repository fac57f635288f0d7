#include "search/years.h"

#include <time.h>

#include "base/format.h"

enum { DAY = 86400 };

static int64_t start_in_utc(int year) {
    return format_days_of_date(year, 1, 1) * DAY;
}

static int clamp(int64_t value, int low, int high) {
    if (value < low)
        return low;
    return value > high ? high : (int)value;
}

int years_containing(const YearZone *zone, int64_t seconds) {
    struct tm parts;
    time_t time = seconds;
    if (!(zone ? gmtime_r : localtime_r)(&time, &parts))
        return seconds < 0 ? YEARS_FIRST : YEARS_LAST;
    int year = clamp((int64_t)parts.tm_year + 1900, YEARS_FIRST, YEARS_LAST);
    if (zone)
        year += (seconds >= years_start(zone, year + 1)) - (seconds < years_start(zone, year));
    return clamp(year, YEARS_FIRST, YEARS_LAST);
}

// By bisection, since midnight may not exist, or exist twice.
int64_t years_start(const YearZone *zone, int year) {
    if (zone)
        return start_in_utc(year) + zone->offsets[clamp(year - YEARS_FIRST_DESCRIBED, 0, YEARS_DESCRIBED - 1)];
    int64_t low = start_in_utc(year) - YEARS_MAX_OFFSET;
    for (int64_t high = low + 2 * (int64_t)YEARS_MAX_OFFSET; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (years_containing(NULL, middle) < year)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

YearZone years_local_zone(void) {
    YearZone zone;
    tzset();
    for (int i = 0; i < YEARS_DESCRIBED; i++)
        zone.offsets[i] =
            (int32_t)(years_start(NULL, YEARS_FIRST_DESCRIBED + i) - start_in_utc(YEARS_FIRST_DESCRIBED + i));
    return zone;
}
