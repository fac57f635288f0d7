// The last part of `index` and `refresh`. For src/refresh/ only.
#pragma once

#include "refresh/refresh.h"

// Updates or removes the stored text of each root that the report has as written, and adds to the report. The names
// are published by then, and the store's lock is free, so that a long extraction holds up neither.
Status texts_refresh(const RefreshOptions *options, RefreshReport *report, Error *error);
