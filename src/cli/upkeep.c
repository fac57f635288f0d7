// The service is written for one store and one program, and is named after the store. So it works from a build tree as
// well as from a package, and never stands in the way of a unit that the user wrote or enabled.
#include "cli/upkeep.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/child.h"
#include "base/file.h"
#include "base/quote.h"
#include "cli/schedule.h"

enum { SYSTEMCTL_MS = 30 * 1000 };

typedef struct {
    const char *store; // real and absolute
    const char *unit;
    const char *unit_file;
    bool dry_run;
    Buffer *report;
} Upkeep;

// With a `unit`, the verb takes effect at once.
static Status systemctl(const char *verb, const char *unit, Error *error) {
    const char *arguments[] = {"systemctl", "--user", verb, unit ? "--now" : NULL, unit, NULL};
    ChildReply reply = {0};
    Status status = child_run(arguments, &(ChildOptions){.max_milliseconds = SYSTEMCTL_MS}, &reply, error);
    if (status == STATUS_OK && reply.exit_status != 0)
        status = error_set(error, STATUS_FAILED, "`systemctl --user %s` failed, and says %s", verb,
                           quoted_text(child_complaint(&reply)).text);
    child_reply_free(&reply);
    return status;
}

static bool has_systemd(void) {
    Error ignored;
    return systemctl("show-environment", NULL, &ignored) == STATUS_OK;
}

// A word of ExecStart=. systemd expands % in all of them, and $ in all but the program.
static void append_word(Buffer *out, const char *word, bool is_program) {
    buffer_append_byte(out, '"');
    for (const uint8_t *at = (const uint8_t *)word; *at; at++) {
        if (*at == '%' || (*at == '$' && !is_program))
            buffer_printf(out, "%c%c", *at, *at);
        else
            buffer_printf(out, *at < ' ' || *at > '~' || *at == '"' || *at == '\\' ? "\\x%02x" : "%c", *at);
    }
    buffer_append_byte(out, '"');
}

static Status append_unit(Buffer *out, const char *store, Error *error) {
    char *program;
    TRY(file_executable(&program, error));
    buffer_append_string(out, "# Written by `warpfind setup`, and removed by `warpfind setup --undo`.\n"
                              "[Unit]\n"
                              "Description=Keep warpfind's snapshots current as files change\n\n"
                              "[Service]\n"
                              "Type=exec\n"
                              "ExecStart=");
    append_word(out, program, true);
    free(program);
    buffer_append_string(out, " watch --store ");
    append_word(out, store, false);
    buffer_append_string(out, "\nRestart=on-failure\n"
                              "RestartSec=10\n"
                              "# The store is empty, or another watcher already has it.\n"
                              "RestartPreventExitStatus=2 3\n\n"
                              "[Install]\n"
                              "WantedBy=default.target\n");
    return buffer_status(out, error);
}

static Status write_unit(const Upkeep *upkeep, Error *error) {
    Buffer text = {0};
    int fd = -1;
    Status status = append_unit(&text, upkeep->store, error);
    if (status != STATUS_OK || (status = file_make_parents(upkeep->unit_file, error)) != STATUS_OK)
        goto done;
    fd = open(upkeep->unit_file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0)
        status = error_system(error, errno, "cannot create %s", quoted(upkeep->unit_file).text);
    else
        status = file_write_all(fd, text.data, text.size, upkeep->unit_file, error);
done:
    file_close(&fd);
    buffer_free(&text);
    return status;
}

static Status start_service(const Upkeep *upkeep, Error *error) {
    TRY(write_unit(upkeep, error));
    TRY(systemctl("daemon-reload", NULL, error));
    return systemctl("enable", upkeep->unit, error);
}

static Status install_line(const Upkeep *upkeep, Error *error) {
    Buffer line = {0};
    Status status = schedule_append_line(&line, upkeep->store, SCHEDULE_HOURLY, -1, error);
    if (status == STATUS_OK && !upkeep->dry_run)
        status = schedule_install(upkeep->store, buffer_text(&line), error);
    buffer_free(&line);
    if (status == STATUS_NOT_FOUND)
        return error_set(error, status,
                         "neither systemd nor cron is here to keep the index current; install cron, or run "
                         "`warpfind watch` when you log in");
    buffer_append_string(upkeep->report, upkeep->dry_run ? "Would add a line to your crontab that refreshes every hour"
                                                         : "Cron now refreshes the index every hour");
    return status;
}

static Status install(const Upkeep *upkeep, Error *error) {
    if (!has_systemd())
        return install_line(upkeep, error);
    if (upkeep->dry_run) {
        buffer_printf(upkeep->report, "Would write and start the systemd user service %s",
                      quoted(upkeep->unit_file).text);
        return STATUS_OK;
    }
    bool was_there = access(upkeep->unit_file, F_OK) == 0;
    Status status = start_service(upkeep, error);
    if (status != STATUS_OK && !was_there)
        unlink(upkeep->unit_file);
    buffer_printf(upkeep->report, "The user service %s now keeps the index current", upkeep->unit);
    return status;
}

static Status remove_line(const Upkeep *upkeep, Error *error) {
    Status status = upkeep->dry_run ? STATUS_OK : schedule_install(upkeep->store, text_of(""), error);
    buffer_append_string(upkeep->report, upkeep->dry_run
                                             ? "Would remove this store's line, if your crontab has one"
                                             : "Neither a service of setup's nor cron refreshes this store");
    return status == STATUS_NOT_FOUND ? STATUS_OK : status;
}

static Status uninstall(const Upkeep *upkeep, Error *error) {
    if (access(upkeep->unit_file, F_OK) != 0)
        return remove_line(upkeep, error);
    buffer_printf(upkeep->report, "%s the user service %s",
                  upkeep->dry_run ? "Would stop and remove" : "Stopped and removed", upkeep->unit);
    if (upkeep->dry_run)
        return STATUS_OK;
    TRY(systemctl("disable", upkeep->unit, error));
    if (unlink(upkeep->unit_file) != 0)
        return error_system(error, errno, "cannot remove %s", quoted(upkeep->unit_file).text);
    return systemctl("daemon-reload", NULL, error);
}

static Status append_unit_file(Buffer *out, const char *store, Error *error) {
    TRY(file_append_xdg(out, XDG_CONFIG, "systemd/user", error));
    buffer_printf(out, "/warpfind-watch-%08x.service", (unsigned)XXH3_64bits(store, strlen(store)));
    return buffer_status(out, error);
}

static Status apply(Status (*step)(const Upkeep *, Error *), const char *store, bool dry_run, Buffer *report,
                    Error *error) {
    Buffer real = {0};
    Buffer file = {0};
    Status status = file_append_resolved(&real, store, error);
    if (status != STATUS_OK || (status = append_unit_file(&file, buffer_string(&real), error)) != STATUS_OK)
        goto done;
    const char *path = buffer_string(&file);
    status = step(&(Upkeep){buffer_string(&real), strrchr(path, '/') + 1, path, dry_run, report}, error);
done:
    buffer_free(&real);
    buffer_free(&file);
    return status;
}

Status upkeep_install(const char *store, bool dry_run, Buffer *report, Error *error) {
    return apply(install, store, dry_run, report, error);
}

Status upkeep_remove(const char *store, bool dry_run, Buffer *report, Error *error) {
    return apply(uninstall, store, dry_run, report, error);
}
