// The one way in which the program compiles PCRE2 patterns and words their errors.
#pragma once

#include <pcre2.h>

#include "base/buffer.h"

// Compiles with PCRE2's `options`, and for the JIT too if `jit` is set and the machine allows it. A newline is \n
// alone. A bad pattern is STATUS_BAD_INPUT, and `error_at`, which may be NULL, gets its place. To pcre2_code_free().
Status pcre_compile_text(Text pattern, uint32_t options, bool jit, pcre2_code **code, size_t *error_at, Error *error);

// The error for a result of pcre2_match() below PCRE2_ERROR_NOMATCH, such as a limit. `what` names the subject.
Status pcre_match_error(int result, Text pattern, Text what, Error *error);
