// Dates and ages. A date stands for its whole period in local time, which ends where the next one starts.
#include <time.h>

#include "base/quote.h"
#include "base/utf8.h"
#include "query/term.h"
#include "query/values.h"

enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, PART_COUNT };
enum { DAY_SECONDS = 86400 };

typedef struct {
    int parts[PART_COUNT];
    size_t count; // how many were given
} Date;

static const struct {
    const char *name;
    uint64_t seconds;
} age_units[] = {
    {"s", 1},
    {"min", 60},
    {"h", 3600},
    {"d", DAY_SECONDS},
    {"w", 7 * DAY_SECONDS},
    {"mo", 30 * DAY_SECONDS},
    {"y", 365 * DAY_SECONDS},
};

// The date's first second if the zone were UTC. Parts past their range carry over.
static time_t wall_seconds(const Date *date, struct tm *carried) {
    const int *parts = date->parts;
    *carried = (struct tm){.tm_year = parts[YEAR] - 1900,
                           .tm_mon = parts[MONTH] - 1,
                           .tm_mday = parts[DAY],
                           .tm_hour = parts[HOUR],
                           .tm_min = parts[MINUTE],
                           .tm_sec = parts[SECOND]};
    return timegm(carried);
}

static long zone_offset(time_t moment) {
    struct tm local;
    return localtime_r(&moment, &local) ? local.tm_gmtoff : 0;
}

// The first moment at which local clocks show the date or a later one. mktime() leaves open which moment it gives for
// a time that clocks repeat or skip.
static int64_t first_moment(const Date *date) {
    struct tm carried;
    time_t wall = wall_seconds(date, &carried);
    long before = zone_offset(wall - DAY_SECONDS);
    long after = zone_offset(wall + DAY_SECONDS);
    if (before == after || zone_offset(wall - before) == before)
        return wall - before;
    time_t low = wall - after;
    for (time_t high = wall - before; low < high;) {
        time_t middle = low + (high - low) / 2;
        if (zone_offset(middle) == after)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static Extent period_of(Date date) {
    int64_t first = first_moment(&date);
    if (date.count > MINUTE)
        return (Extent){first, date.count > SECOND ? first : first + 59};
    date.parts[date.count - 1]++;
    return (Extent){first, first_moment(&date) - 1};
}

static bool read_date(Text text, Date *date) {
    static const char *const separators[PART_COUNT] = {"", "-/.", "-/.", "Tt ", ":", ":"};
    *date = (Date){.parts = {[MONTH] = 1, [DAY] = 1}};
    for (size_t at = 0; at < text.size; date->count++) {
        if (date->count == PART_COUNT || (date->count && !strchr(separators[date->count], text.data[at++])))
            return false;
        size_t start = at;
        int value = 0;
        for (; at < text.size && at - start < 4 && ascii_is_digit((uint8_t)text.data[at]); at++)
            value = value * 10 + (text.data[at] - '0');
        if (date->count ? at == start || at - start > 2 : at != 4)
            return false;
        date->parts[date->count] = value;
    }
    return date->count > 0;
}

static bool date_exists(const Date *date) {
    struct tm carried;
    wall_seconds(date, &carried);
    const int *parts = date->parts;
    return carried.tm_mon + 1 == parts[MONTH] && carried.tm_mday == parts[DAY] && carried.tm_hour == parts[HOUR] &&
           carried.tm_min == parts[MINUTE] && carried.tm_sec == parts[SECOND];
}

typedef enum { PERIOD_DAY, PERIOD_WEEK, PERIOD_MONTH, PERIOD_YEAR } PeriodUnit;

static const struct {
    const char *name;
    PeriodUnit unit;
    int back; // from the present one
} periods[] = {
    {"today", PERIOD_DAY, 0},     {"yesterday", PERIOD_DAY, 1},   {"thisweek", PERIOD_WEEK, 0},
    {"lastweek", PERIOD_WEEK, 1}, {"thismonth", PERIOD_MONTH, 0}, {"lastmonth", PERIOD_MONTH, 1},
    {"thisyear", PERIOD_YEAR, 0}, {"lastyear", PERIOD_YEAR, 1},
};

const char *term_period_name(size_t index) {
    return index < COUNT_OF(periods) ? periods[index].name : NULL;
}

// The first moment of the period that lies `back` before the present one. A week starts on Monday.
static int64_t period_start(int64_t now, PeriodUnit unit, int back) {
    time_t moment = now;
    struct tm local = {0};
    localtime_r(&moment, &local);
    int year = local.tm_year + 1900;
    int month = local.tm_mon + 1;
    const Date starts[] = {
        [PERIOD_DAY] = {{year, month, local.tm_mday - back}},
        [PERIOD_WEEK] = {{year, month, local.tm_mday - (local.tm_wday + 6) % 7 - 7 * back}},
        [PERIOD_MONTH] = {{year, month - back, 1}},
        [PERIOD_YEAR] = {{year - back, 1, 1}},
    };
    return first_moment(&starts[unit]);
}

static bool read_period(Text text, int64_t now, Extent *extent) {
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        if (term_is_word(text, periods[i].name)) {
            *extent = (Extent){period_start(now, periods[i].unit, periods[i].back),
                               period_start(now, periods[i].unit, periods[i].back - 1) - 1};
            return true;
        }
    }
    return false;
}

static bool read_age(Text number, Text unit, int64_t now, Extent *extent) {
    Extent age;
    for (size_t i = 0; i < COUNT_OF(age_units); i++) {
        if (term_is_word(unit, age_units[i].name) && value_scale(number, age_units[i].seconds, &age) &&
            age.first < INT64_MAX / 2) {
            *extent = (Extent){now - age.last, now - age.first, true};
            return true;
        }
    }
    return false;
}

Status value_read_time(Text text, int64_t now, Extent *extent, Error *error) {
    Text number = value_number(text);
    Text unit = {text.data + number.size, text.size - number.size};
    if (read_age(number, unit, now, extent))
        return STATUS_OK;
    if (number.size && term_is_word(unit, "m"))
        return error_set(error, STATUS_BAD_INPUT, "%s could be minutes or months; write min or mo",
                         quoted_text(text).text);
    tzset();
    if (read_period(text, now, extent))
        return STATUS_OK;
    Date date;
    if (!read_date(text, &date))
        return error_set(error, STATUS_BAD_INPUT,
                         "%s is not a date or age; write the year first, as in 2026-03-15, or today, lastweek, or a "
                         "number with s, min, h, d, w, mo or y",
                         quoted_text(text).text);
    if (!date_exists(&date))
        return error_set(error, STATUS_BAD_INPUT, "the calendar has no %s; the order is year, month, day",
                         quoted_text(text).text);
    *extent = period_of(date);
    return STATUS_OK;
}

Status query_parse_moment(const char *text, int64_t now, int64_t *moment, Error *error) {
    Extent extent = {0};
    TRY(value_read_time(text_of(text), now, &extent, error));
    *moment = extent.last;
    return STATUS_OK;
}
