// Reads the rows of a CSV or an EFU.
#pragma once

#include "import/list_header.h"
#include "import/list_paths.h"

// Skips what is above the header, and adds every row below it.
Status list_table_read(ListPaths *paths, const ListHeader *header, Error *error);
