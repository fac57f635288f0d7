// Sizes, counts, times and permission bits, as terms write them. A failure is STATUS_BAD_INPUT with no place.
#pragma once

#include "base/buffer.h"

// What a value stands for, both ends included. A fraction such as 1.5 lies between two integers: its `first` is the one
// above, and its `last` the one below. So `> value` always starts after `last`, and `< value` ends before `first`.
typedef struct {
    int64_t first;
    int64_t last;
    bool is_age; // more of it is earlier
} Extent;

typedef Status ValueReader(Text text, int64_t now, Extent *extent, Error *error);

// A number with an optional unit such as K or MiB; the same for things that are not bytes; a whole number; a date or an
// age.
ValueReader value_read_size, value_read_amount, value_read_count, value_read_time;

// A decimal number times `unit`. False if it is no number, or too large.
bool value_scale(Text number, uint64_t unit, Extent *extent);

// The digits and dots with which `text` starts.
Text value_number(Text text);

// Octal digits, or chmod's clauses such as u=rw,go+r.
Status value_read_permissions(Text text, int64_t *bits, Error *error);
