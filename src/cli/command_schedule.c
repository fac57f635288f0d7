#include "base/file.h"
#include "base/quote.h"
#include "cli/command.h"
#include "cli/schedule.h"

static const Option options[] = {
    {"print", 0, NULL, "show the line, and leave the crontab alone"},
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

static Status apply(Invocation *call, const char *store, Schedule schedule, Error *error) {
    Buffer *line = &call->output.text;
    TRY(schedule_append_line(line, store, schedule, error));
    if (option_given(call, "print"))
        return STATUS_OK;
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
                "warpfind schedule daily --print\n",
    .options = {options, options_store},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
