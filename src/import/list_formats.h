// The readers of the forms that docs/lists.md describes under "Lists from storage sites". Each reads to the end.
#pragma once

#include "import/list_paths.h"

// A table with no header and the path last, or a policy's list from IBM Storage Scale. The options name the columns.
Status list_columns_read(ListPaths *paths, Error *error);

// The JSON export of ncdu or gdu.
Status list_ncdu_read(ListPaths *paths, Error *error);

// The binary output of mpifileutils' dwalk, version 4.
Status list_dwalk_read(ListPaths *paths, Error *error);

// The manifest of an Amazon S3 inventory, and the data files that it names.
Status list_s3_read(ListPaths *paths, Error *error);
