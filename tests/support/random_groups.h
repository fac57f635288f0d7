// Random questions about groups, as engines are asked them.
#pragma once

#include "engine/group.h"

// Of up to three keys. Its bounds cut the times and the sizes of random trees.
GroupRequest random_groups_request(uint64_t *random);

// For qsort(): by ascending keys, since engines give groups in no order.
int random_groups_compare_keys(const void *left, const void *right);
