#include "cli/sources.h"

#include <unistd.h>

#include "cli/commands.h"
#include "search/remote/peers.h"

const Option options_sources[] = {
    {"connect", 0, "SOCKET", "ask the shared server at SOCKET"},
    {"system", 0, NULL, "ask this machine's shared server"},
    {"host", 0, "HOST[,HOST]", "ask these hosts, over ssh", true},
    {0},
};

Status sources_refuse(const Command *command, Text option, Error *error) {
    for (const Option *source = options_sources; source->name; source++)
        if (text_equal(option, text_of(source->name)))
            return error_set(error, STATUS_BAD_INPUT, "%s does not work with --%s; only query, browse and locate do",
                             command->name, source->name);
    return STATUS_OK;
}

static bool is_typed(const Invocation *call, const char *name) {
    const GivenOption *given = option_find(call, name);
    return given && !given->setting;
}

static bool names_store(const Invocation *call) {
    return is_typed(call, "store") || is_typed(call, "database");
}

// What is typed wins over the configuration, and so does a store.
static const char *chosen_option(const Invocation *call) {
    for (const Option *option = options_sources; option->name; option++)
        if (is_typed(call, option->name))
            return option->name;
    for (const Option *option = options_sources; option->name && !names_store(call); option++)
        if (option_given(call, option->name))
            return option->name;
    return NULL;
}

bool sources_are_hosts(const Invocation *call) {
    const char *name = chosen_option(call);
    return name && strcmp(name, "host") == 0;
}

static Status open_hosts(const Invocation *call, StoreView **view, Error *error) {
    Buffer list = {0};
    size_t position = 0;
    for (const char *hosts, *comma = ""; (hosts = option_next(call, "host", &position)); comma = ",")
        buffer_printf(&list, "%s%s", comma, hosts);
    Status status = list.failed ? error_no_memory(error) : peers_open_hosts(buffer_string(&list), view, error);
    buffer_free(&list);
    return status == STATUS_BAD_INPUT ? option_blame(call, "host", error) : status;
}

Status sources_open_named(const Invocation *call, StoreView **view, Error *error) {
    const char *name = chosen_option(call);
    *view = NULL;
    if (!name)
        return STATUS_OK;
    TRY(option_exclusive(call, (const char *const[]){"connect", "system", "host", "database", NULL}, error));
    if (is_typed(call, "engine") || is_typed(call, "transfer") || is_typed(call, "gpu-memory"))
        command_warn("with --%s, the server chooses the engine", name);
    if (sources_are_hosts(call))
        return open_hosts(call, view, error);
    return peers_open_socket(strcmp(name, "connect") == 0 ? option_value(call, name) : peers_system_socket(), view,
                             error);
}

Status sources_open_default(const Invocation *call, StoreView **view, Error *error) {
    *view = NULL;
    if (names_store(call) || access(peers_system_socket(), F_OK) != 0)
        return STATUS_OK;
    if (!commands_has_options(call->command, options_sources) && !option_given(call, "stdio"))
        return error_set(
            error, STATUS_BAD_INPUT,
            "%s does not work through the shared server, and you have no snapshot yet; run `warpfind index` first",
            call->command->name);
    return peers_open_socket(peers_system_socket(), view, error);
}

Status sources_open(const Invocation *call, StoreView **view, Error *error) {
    TRY(sources_open_named(call, view, error));
    if (*view)
        return STATUS_OK;
    TRY(view_open_partial(call->store, NULL, view, error));
    StoreView *shared = NULL;
    Status status = (*view)->count ? STATUS_OK : sources_open_default(call, &shared, error);
    if (shared || status != STATUS_OK) {
        view_close(*view);
        *view = shared;
    }
    return status;
}
