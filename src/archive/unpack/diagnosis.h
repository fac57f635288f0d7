// Why an archive's listing is not all that it holds, where libarchive says nothing or something misleading.
#pragma once

#include "archive/unpack/reader.h"

// For a reader that has come to its end. It may add flags, and replace the reason. `name` is the archive's.
void diagnosis_explain(UnpackReader *reader, Text name);
