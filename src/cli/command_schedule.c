#include "base/file.h"
#include "base/quote.h"
#include "cli/command.h"
#include "cli/schedule.h"

#include <time.h>

static const Option options[] = {
    {"print", 0, NULL, "show the line, and leave the crontab alone"},
    {"at", 0, "HH:MM", "the local time of a daily refresh"},
    {0},
};

static Status read_schedule(const char *word, Schedule *schedule, Error *error) {
    static const char *const words[] = {
        [SCHEDULE_HOURLY] = "hourly", [SCHEDULE_DAILY] = "daily", [SCHEDULE_OFF] = "off"};
    for (*schedule = 0; *schedule < COUNT_OF(words); ++*schedule) {
        if (strcmp(word, words[*schedule]) == 0)
            return STATUS_OK;
    }
    return error_set(error, STATUS_BAD_INPUT, "unknown schedule %s; use hourly, daily or off", quoted(word).text);
}

// Gives the minute of the day, or -1 without --at.
static Status read_time(const Invocation *call, Schedule schedule, int *at, Error *error) {
    const char *text = option_value(call, "at");
    *at = -1;
    if (!text || (schedule != SCHEDULE_DAILY && option_find(call, "at")->setting))
        return STATUS_OK;
    struct tm parts = {0};
    const char *colon = strchr(text, ':');
    const char *end = text[strspn(text, "0123456789:")] ? NULL : strptime(text, "%H:%M", &parts);
    if (schedule != SCHEDULE_DAILY) {
        error_set(error, STATUS_BAD_INPUT, "it goes only with `schedule daily`");
    } else if (!end || *end || strlen(colon) != strlen(":MM")) {
        error_set(error, STATUS_BAD_INPUT, "%s is not a time of day; try 03:30", quoted(text).text);
    } else {
        *at = parts.tm_hour * 60 + parts.tm_min;
        return STATUS_OK;
    }
    return option_blame(call, "at", error);
}

// A pipe gets the line's bytes, which crontab takes. A terminal must not get control characters.
static Status make_safe_to_show(Output *output, Error *error) {
    Buffer line = output->text;
    Text text = {line.data, line.size ? line.size - 1 : 0};
    if (!output->terminal || !quote_needed(text))
        return STATUS_OK;
    output->text = (Buffer){0};
    quote_append(&output->text, text);
    buffer_append_byte(&output->text, '\n');
    buffer_free(&line);
    return buffer_status(&output->text, error);
}

static Status apply(Invocation *call, const char *store, Schedule schedule, Error *error) {
    Buffer *line = &call->output.text;
    int at = 0;
    TRY(read_time(call, schedule, &at, error));
    TRY(schedule_append_line(line, store, schedule, at, error));
    if (option_given(call, "print"))
        return make_safe_to_show(&call->output, error);
    TRY(schedule_install(store, buffer_text(line), error));
    line->size = 0;
    if (call->output.terminal && schedule == SCHEDULE_OFF)
        buffer_append_string(line, "Cron does not refresh this store.\n");
    else if (call->output.terminal)
        buffer_printf(line, "Cron refreshes this store %s; `crontab -l` shows when.\n", call->operands[0]);
    return STATUS_OK;
}

static Status run(Invocation *call, Error *error) {
    Schedule schedule;
    TRY(read_schedule(call->operands[0], &schedule, error));
    Buffer store = {0};
    Status status = file_append_resolved(&store, call->store, error);
    if (status == STATUS_OK)
        status = apply(call, buffer_string(&store), schedule, error);
    buffer_free(&store);
    return status;
}

const Command command_schedule = {
    .name = "schedule",
    .usage = "hourly|daily|off",
    .summary = "Writes the line of your crontab that runs `refresh`.",
    .examples = "warpfind schedule hourly\n"
                "warpfind schedule daily --at 03:30 --print\n",
    .options = {options, options_store},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
