#include "pattern/pcre.h"

#include "base/quote.h"

enum { MESSAGE_SIZE = 256 };

Status pcre_compile_text(Text pattern, uint32_t options, bool jit, pcre2_code **code, size_t *error_at, Error *error) {
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    if (!context)
        return error_no_memory(error);
    pcre2_set_newline(context, PCRE2_NEWLINE_LF);
    int problem = 0;
    PCRE2_SIZE place = 0;
    *code = pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size, options, &problem, &place, context);
    pcre2_compile_context_free(context);
    if (*code) {
        // Where the JIT fails, the interpreter gives the same answers.
        if (jit)
            pcre2_jit_compile(*code, PCRE2_JIT_COMPLETE);
        return STATUS_OK;
    }
    if (problem == PCRE2_ERROR_HEAP_FAILED)
        return error_no_memory(error);
    if (error_at)
        *error_at = min_u64(place, pattern.size);
    PCRE2_UCHAR message[MESSAGE_SIZE] = {0};
    pcre2_get_error_message(problem, message, sizeof message);
    return error_set(error, STATUS_BAD_INPUT, "bad regular expression: %s", (const char *)message);
}

Status pcre_match_error(int result, Text pattern, Text what, Error *error) {
    if (result == PCRE2_ERROR_NOMEMORY)
        return error_no_memory(error);
    PCRE2_UCHAR message[MESSAGE_SIZE] = {0};
    pcre2_get_error_message(result, message, sizeof message);
    return error_set(error, STATUS_BAD_INPUT, "the regular expression %s gave up on %s: %s; make it simpler",
                     quoted_text(pattern).text, quoted_text(what).text, (const char *)message);
}
