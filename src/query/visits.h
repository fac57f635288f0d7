// The files that the user has opened from the browser, kept in warpfind/opened under $XDG_STATE_HOME or ~/.local/state.
//
// They only improve an order, so a record that cannot be read or written is no error.
#pragma once

#include "config/config.h"

enum { VISITS_MOST = 500 };

typedef struct {
    char *path;
    int64_t last;   // Unix seconds
    int64_t weight; // of all its visits at that time; a new one adds 1000
} Visit;

// Zero-initialise it.
typedef struct {
    Visit files[VISITS_MOST]; // the one that counts most comes first
    size_t count;
} Visits;

// False if the configuration says `history = no` for the browser.
bool visits_are_wanted(const Config *config);

// Replaces the visits with those of the record.
void visits_load(Visits *visits);

// Adds a visit to the record, and loads that. `path` is absolute.
void visits_record(Visits *visits, const char *path, int64_t now);

// Leaves none.
void visits_free(Visits *visits);
