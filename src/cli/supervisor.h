// Lets a run end although one of its threads waits for a FUSE daemon that never answers.
#pragma once

#include "base/error.h"

// Forks, and returns in the child. The parent passes signals on, and ends as the child does, or says that it will. No
// other thread may run yet.
Status supervisor_start(Error *error);
