// A seeded shared root with folders of many owners, groups and modes, in no store and on no disk.
#pragma once

#include "serve/share/caller_views.h"
#include "tests/support/random_tree.h"

#define SHARED_SAMPLE_ROOT "/nonexistent"

// The name of a file in each folder that only its owner may open, unless that is MODEL_FIRST_USER.
#define SHARED_SAMPLE_SECRET "73914628"

enum { SHARED_SAMPLE_USERS = 4 }; // from MODEL_FIRST_USER on, with as many groups

typedef struct {
    Arena strings;
    RandomTree tree;
    StoreView *store;
    CallerViews *views;
} SharedSample;

SharedSample shared_sample_open(uint64_t seed, uint32_t entries);
void shared_sample_close(SharedSample *sample);

// Whether `find` would reach an entry of the tree as the caller.
bool shared_sample_shows(const SharedSample *sample, const ModelEntry *entry, const Caller *caller);
