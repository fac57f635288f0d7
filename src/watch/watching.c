#include "watch/watching.h"

#include <stdio.h>
#include <xxhash.h>

#include "base/quote.h"

enum { OVER_AFTER_MS = 2 * 3600 * 1000 }; // longer than the wait for any next try

void watching_warn(Watching *watching, const char *message) {
    (void)snprintf(watching->problem, sizeof watching->problem, "%.*s", (int)sizeof watching->problem - 1, message);
    uint64_t hash = XXH3_64bits(message, strlen(message));
    size_t place = 0; // of this warning, else of the oldest
    for (size_t i = 1; i < WATCHING_WARNINGS && watching->warnings[place].hash != hash; i++) {
        if (watching->warnings[i].hash == hash || watching->warnings[i].time < watching->warnings[place].time)
            place = i;
    }
    bool goes_on =
        watching->warnings[place].hash == hash && watching_now() < watching->warnings[place].time + OVER_AFTER_MS;
    watching->warnings[place].hash = hash;
    watching->warnings[place].time = watching_now();
    if (!goes_on && watching->options.warn)
        watching->options.warn(watching->options.context, message);
}

void watching_warn_of_write(Watching *watching, Error *error) {
    if (error->system)
        error_system(error, error->system, "cannot write to the store %s", quoted(watching->options.store).text);
    watching_warn(watching, error->message);
}

Status watching_inventory(Watching *watching, const Inventory **inventory, Error *error) {
    Inventory *own = &watching->inventory;
    *inventory = own;
    if (own->store)
        return STATUS_OK;
    Status status = inventory_read(watching->options.store, own, error);
    // A replaced file keeps its space for as long as it is open.
    for (size_t i = 0; i < own->count; i++) {
        snapshot_close(own->roots[i]->snapshot);
        own->roots[i]->snapshot = NULL;
    }
    if (status != STATUS_OK)
        inventory_free(own);
    return status;
}
