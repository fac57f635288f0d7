// A prefilter, as it lies in a plan. Both engines compile this header.
#pragma once

#include <stdint.h>

enum { REQUIRED_LITERAL_SIZE = 30, REQUIRED_MAX_LITERALS = 128 };

// A filter that may come before a name leaf: the KEY of every name that matches contains, for each clause, at least
// one of its literals. A literal is in lower case and not empty. A NUL at its start or end stands for that of the key.
typedef struct {
    uint8_t clause;
    uint8_t size;
    char bytes[REQUIRED_LITERAL_SIZE];
} RequiredLiteral;
