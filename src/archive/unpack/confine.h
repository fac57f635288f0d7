// What a helper gives up before it reads a stranger's file.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t memory;    // of the address space
    uint64_t file_size; // the most that it may write to a file
    bool starts_programs;
} HelperLimits;

// Also sets the locale and the folder. False if the process cannot serve, as when a person has started it.
bool confine_helper(HelperLimits limits);
