#include "tui/line_arguments.h"

#include <inttypes.h>

typedef enum {
    FORM_PLUS,   // +12 PATH
    FORM_SUFFIX, // OPTION PATH:12
    FORM_OPTION, // OPTION 12 PATH
    FORM_NONE,
} LineForm;

// Any other program is taken to follow vi, as Emacs, nano, less and most of the rest do.
static const struct {
    const char *name;
    LineForm form;
    const char *option;
} programs[] = {
    {"code", FORM_SUFFIX, "--goto"},
    {"codium", FORM_SUFFIX, "--goto"},
    {"subl", FORM_SUFFIX},
    {"zed", FORM_SUFFIX},
    {"hx", FORM_SUFFIX},
    {"kate", FORM_OPTION, "--line"},
    {"kwrite", FORM_OPTION, "--line"},
    {"idea", FORM_OPTION, "--line"},
    {"bat", FORM_OPTION, "--highlight-line"},
    {"batcat", FORM_OPTION, "--highlight-line"},
    {"cat", FORM_NONE},
    {"xdg-open", FORM_NONE},
};

void line_arguments_append(Buffer *out, const char *program, const char *path, uint64_t line) {
    const char *slash = strrchr(program, '/');
    LineForm form = FORM_PLUS;
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        if (strcmp(slash ? slash + 1 : program, programs[i].name) != 0)
            continue;
        form = programs[i].form;
        if (programs[i].option)
            buffer_printf(out, "%s%c", programs[i].option, 0);
    }
    if (form == FORM_PLUS || form == FORM_OPTION)
        buffer_printf(out, "%s%" PRIu64 "%c", form == FORM_PLUS ? "+" : "", line, 0);
    buffer_append_string(out, path);
    if (form == FORM_SUFFIX)
        buffer_printf(out, ":%" PRIu64, line);
    buffer_append_byte(out, 0);
}
