#include "cli/help.h"

#include <assert.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/searching.h"
#include "query/fields.h"

enum { HELP_COLUMNS = 80, LABEL_COLUMNS = 26 };

void help_append_overview(Buffer *out) {
    buffer_append_string(out, "Usage: warpfind COMMAND [OPTION...] [ARGUMENT...]\n"
                              "       wf [OPTION...] [TERM...]    query; with no argument, browse\n\n");
    const Command *command = NULL;
    for (size_t i = 0; (command = commands_at(i)); i++)
        buffer_printf(out, "  %-9s %s\n", command->name, command->summary);
    buffer_append_string(out, "\nExamples:\n"
                              "  warpfind index ~ && wf report ext:pdf modified:7d\n"
                              "See `warpfind COMMAND --help`, warpfind(1) and warpfind-query(7).\n");
}

// Appends a word after `gap`, on a new row if it does not fit the last one.
static void append_wrapped(Buffer *out, const char *gap, const char *word, const char *suffix) {
    size_t column = 0;
    while (column < out->size && out->data[out->size - column - 1] != '\n')
        column++;
    bool fits = column + strlen(gap) + strlen(word) + strlen(suffix) <= HELP_COLUMNS;
    buffer_printf(out, "%s%s%s", fits ? gap : "\n  ", word, suffix);
}

static void append_option(Buffer *out, const Option *option) {
    assert(option->help);
    char letter[8] = "";
    if (option->letter)
        snprintf(letter, sizeof letter, "-%c, ", option->letter);
    char label[HELP_COLUMNS];
    snprintf(label, sizeof label, "%4s--%s%s%s", letter, option->name, option->value ? " " : "",
             option->value ? option->value : "");
    if (strlen(label) > LABEL_COLUMNS) {
        buffer_printf(out, "  %s\n", label);
        label[0] = '\0';
    }
    buffer_printf(out, "  %-*s  %s", LABEL_COLUMNS, label, option->help);
    if (option->repeatable)
        buffer_printf(out, "\n  %-*s  may be given more than once", LABEL_COLUMNS, "");
    buffer_append_byte(out, '\n');
}

static void append_terms(Buffer *out) {
    buffer_append_string(out, "\nTerms: text *.glob a/path a|b !not");
    for (size_t i = 0; query_field(i); i++)
        append_wrapped(out, " ", query_field(i)->name, ":");
    append_wrapped(out, " ", "(see `man warpfind-query`)", "\n");
}

void help_append_command(Buffer *out, const Command *command) {
    const char *usage = command->usage ? command->usage : "";
    buffer_printf(out, "Usage: warpfind %s [OPTION...]%s%s\n%s\n\n", command->name, *usage ? " " : "", usage,
                  command->summary);
    const Option *option = NULL;
    for (size_t i = 0; (option = commands_option_at(command, i)); i++)
        append_option(out, option);
    if (commands_has_options(command, options_terms))
        append_terms(out);
    buffer_append_string(out, "\nExamples:\n");
    for (const char *line = command->examples; line && *line;) {
        size_t size = strcspn(line, "\n");
        buffer_printf(out, "  %.*s\n", (int)size, line);
        line += size + (line[size] == '\n');
    }
}
