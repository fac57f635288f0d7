// Times in a table's cells.
#include <stdlib.h>
#include <time.h>

#include "base/format.h"
#include "import/list_cells.h"
#include "import/list_fields.h"

#define DIGITS "0123456789"

enum { DAY = 86400 };

// One of a date's three parts.
typedef struct {
    int value;
    size_t digits; // 0 for a month's name
} TimePart;

typedef struct {
    int year;
    int month;
    int day;
    int second; // of the day
    bool zoned;
    int offset;
} Moment;

static bool take_number(const char **at, size_t most_digits, TimePart *part) {
    *part = (TimePart){0};
    for (; part->digits < most_digits && ascii_is_digit((uint8_t) * *at); ++*at, part->digits++)
        part->value = part->value * 10 + (**at - '0');
    return part->digits > 0;
}

static bool take_word(const char **at, const char *word) {
    size_t size = strlen(word);
    bool found = strncmp(*at, word, size) == 0;
    *at += found ? size : 0;
    return found;
}

static void skip_spaces(const char **at) {
    while (take_word(at, " ") || take_word(at, "\xc2\xa0") || take_word(at, "\xe2\x80\xaf")) {
    }
}

static bool take_part(const char **at, TimePart *part) {
    static const char *const months[] = {"january", "february", "march",     "april",   "may",      "june",
                                         "july",    "august",   "september", "october", "november", "december"};
    if (take_number(at, 6, part))
        return true;
    size_t size = strspn(*at, "abcdefghijklmnopqrstuvwxyz");
    for (int month = 0; month < 12 && size >= 3; month++) {
        if (strncmp(*at, months[month], size) == 0) {
            *at += size;
            *part = (TimePart){month + 1, 0};
            return true;
        }
    }
    return false;
}

// Every country that writes dates with dots puts the day first.
static CellReading order_day_and_month(const TimePart parts[2], char separator, DateOrder *order, Moment *moment) {
    bool day_first = parts[1].digits == 0 || (parts[0].digits && separator == '.' && *order != DATES_MONTH_FIRST);
    if (parts[0].digits && !day_first && parts[0].value != parts[1].value) {
        if (*order == DATES_UNSETTLED && parts[0].value <= 12 && parts[1].value <= 12)
            return UNREAD_DATE_ORDER;
        if (*order == DATES_UNSETTLED)
            *order = parts[0].value > 12 ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
        day_first = *order == DATES_DAY_FIRST;
    }
    moment->day = parts[!day_first].value;
    moment->month = parts[day_first].value;
    return READ_EXACTLY;
}

static CellReading take_date(const char **at, DateOrder *order, Moment *moment) {
    TimePart parts[3];
    char separator = 0;
    for (size_t i = 0; i < 3; i++) {
        if (!take_part(at, &parts[i]))
            return UNREAD;
        if (i < 2) {
            separator = **at;
            *at += strspn(*at, "-/., ");
        }
    }
    *moment = (Moment){parts[0].value, parts[1].value, parts[2].value};
    if (parts[0].digits < 4) {
        if (parts[2].digits != 4)
            return UNREAD;
        moment->year = parts[2].value;
        CellReading reading = order_day_and_month(parts, separator, order, moment);
        if (reading != READ_EXACTLY)
            return reading;
    }
    if (moment->month < 1 || moment->month > 12 || moment->day < 1)
        return UNREAD;
    int64_t next_month = format_days_of_date(moment->year + moment->month / 12, moment->month % 12 + 1, 1);
    return format_days_of_date(moment->year, moment->month, moment->day) < next_month ? READ_EXACTLY : UNREAD;
}

static bool take_clock(const char **at, Moment *moment) {
    TimePart hour, minute, second = {0};
    if (!take_number(at, 2, &hour) || !take_word(at, ":") || !take_number(at, 2, &minute) ||
        (take_word(at, ":") && !take_number(at, 2, &second)))
        return false;
    if (take_word(at, ".") || take_word(at, ","))
        *at += strspn(*at, DIGITS);
    skip_spaces(at);
    bool afternoon = take_word(at, "pm");
    if (afternoon || take_word(at, "am")) {
        if (hour.value > 12)
            return false;
        hour.value = hour.value % 12 + 12 * afternoon;
    }
    moment->second = hour.value * 3600 + minute.value * 60 + second.value;
    return hour.value < 24 && minute.value < 60 && second.value <= 60;
}

static bool take_zone(const char **at, Moment *moment) {
    skip_spaces(at);
    moment->zoned = take_word(at, "z") || take_word(at, "utc") || take_word(at, "gmt");
    bool west = take_word(at, "-");
    if (!west && !take_word(at, "+"))
        return true;
    TimePart hours, minutes;
    bool valid = take_number(at, 2, &hours);
    take_word(at, ":");
    take_number(at, 2, &minutes);
    moment->zoned = true;
    moment->offset = (hours.value * 3600 + minutes.value * 60) * (west ? -1 : 1);
    return valid && hours.value < 24 && minutes.value < 60;
}

// Not mktime(), which looks at the zone's file again for every call.
static int64_t local_to_utc(int64_t wall) {
    int64_t seconds = wall;
    for (int round = 0; round < 2; round++) {
        time_t guess = (time_t)seconds;
        struct tm local;
        if (localtime_r(&guess, &local))
            seconds = wall - local.tm_gmtoff;
    }
    return seconds;
}

static CellReading read_date(const char *at, TimeHabits habits, int64_t *seconds) {
    Moment moment;
    CellReading reading = take_date(&at, habits.order, &moment);
    if (reading != READ_EXACTLY)
        return reading;
    at += strspn(at, "t+_, "); // find's %T+ joins the two with a plus
    if (*at && (!take_clock(&at, &moment) || !take_zone(&at, &moment) || *at))
        return UNREAD;
    *seconds = format_days_of_date(moment.year, moment.month, moment.day) * DAY + moment.second - moment.offset;
    if (!moment.zoned && !habits.utc)
        *seconds = local_to_utc(*seconds);
    return READ_EXACTLY;
}

// As days since 1900 in the years 1982 to 2064, or as 20260315 or 20260315143005.
static bool may_be_date(int64_t count) {
    int64_t day = count < 100000000 ? count : count / 1000000;
    return (count >= 30000 && count < 60000) || (day >= 19700101 && day <= 20991231);
}

// The unit follows from the size: a time since 1980 fits only one of the ranges.
static CellReading read_count(int64_t count, bool filetime, int64_t *seconds) {
    if (filetime && count <= 0)
        *seconds = VALUE_UNKNOWN;
    else if (count < INT64_C(100000000000))
        *seconds = count;
    else if (count < INT64_C(100000000000000))
        *seconds = count / 1000;
    else if (count < INT64_C(10000000000000000) && !filetime)
        *seconds = count / 1000000;
    else if (count < INT64_C(300000000000000000) || filetime)
        *seconds = count / FILETIME_TICKS - FILETIME_EPOCH;
    else
        *seconds = count / 1000000000;
    return may_be_date(count) ? READ_AS_SECONDS : READ_EXACTLY;
}

CellReading cell_read_time(const char *cell, TimeHabits habits, int64_t *seconds) {
    if (strcmp(cell, "18446744073709551615") == 0)
        return read_count(-1, true, seconds);
    bool negative = *cell == '-';
    const char *number = cell + negative;
    size_t digits = strspn(number, DIGITS);
    const char *rest = number + digits;
    bool fraction = (*rest == '.' || *rest == ',') && rest[1 + strspn(rest + 1, DIGITS)] == '\0';
    int64_t count = 0;
    if (digits && (fraction || !*rest)) {
        char whole[CELL_MAX_SIZE + 1] = {0};
        if (cell_read_number(memcpy(whole, number, digits), &count) == UNREAD)
            return UNREAD;
        count += negative && fraction && rest[1 + strspn(rest + 1, "0")];
    } else {
        CellReading reading = cell_read_number(number, &count);
        if (reading == UNREAD)
            return read_date(cell, habits, seconds);
        size_t written = strcspn(number, "e") - 1;
        if (reading == READ_ROUNDED && written < 10)
            return UNREAD_ROUNDED;
    }
    return read_count(negative ? -count : count, habits.filetime, seconds);
}
