// A read-only file mapping that survives SIGBUS. Internal to index-format/.
#pragma once

#include "base/portable.h"

typedef struct Mapping {
    const char *start;
    size_t size;
    int lost; // set when a read failed, because the file shrank or the disk did not answer; all then reads as zeros
    struct Mapping *next;
    struct Mapping *next_unused;
} Mapping;

// NULL and errno on failure.
Mapping *mapping_open(int fd, size_t size);
void mapping_close(Mapping *mapping);
