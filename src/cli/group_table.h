// Groups as a table for people, with headings, readable sizes, shares and bars.
#pragma once

#include "cli/groups.h"

Status group_table_print(Output *output, const GroupListing *listing, Error *error);
