// Which of several files with the same contents is the one to keep.
#pragma once

#include "search/row.h"

// The index of the likeliest original among `count` rows, of which there is at least one.
size_t originals_choose(const Row *rows, size_t count);
