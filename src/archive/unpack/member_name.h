// From the name in an archive's header to that of a member.
#pragma once

#include <iconv.h>

#include "base/buffer.h"

typedef struct {
    const iconv_t *charset; // converts a name that is not UTF-8; NULL keeps its bytes
    bool from_dos;          // backslashes separate, in a name that has no slash
} NameStyle;

// Replaces `name` with the NUL-terminated result, which has no empty, `.` or `..` component and may be empty. False if
// it is past a limit.
bool member_name_make(Buffer *name, const char *stored, NameStyle style, Buffer *scratch);
