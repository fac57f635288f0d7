// Where a search gets its entries: the user's store, a shared server, or other hosts.
#pragma once

#include "cli/command.h"

// --connect, --system and --host.
extern const Option options_sources[];

// For an option that a command does not have, without its dashes: an error if it is one of these.
Status sources_refuse(const Command *command, Text option, Error *error);

// Whether other hosts are asked.
bool sources_are_hosts(const Invocation *call);

// Opens the shared server or the hosts that the options name. `*view` stays NULL if they name none.
Status sources_open_named(const Invocation *call, StoreView **view, Error *error);

// For a user whose store is empty: opens the system's server, unless they have named a store or there is no such
// server. Then `*view` stays NULL.
Status sources_open_default(const Invocation *call, StoreView **view, Error *error);

// Opens the one or the other, or else the store, even if that is empty.
Status sources_open(const Invocation *call, StoreView **view, Error *error);
