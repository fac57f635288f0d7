#include "config/ls_colors.h"

#include <stdlib.h>

#include "base/utf8.h"

#define USUAL_COLORS "di=01;34:ln=01;36:pi=33:so=01;35:bd=01;33:cd=01;33:ex=01;32"

typedef struct {
    Text suffix;
    const char *color;
    uint32_t next; // the rule before it with the same last byte, counted from 1
} SuffixRule;

struct LsColors {
    Buffer text; // the usual colours and then the user's, cut up in place
    const char *kinds[LS_KIND_COUNT];
    SuffixRule *rules;
    size_t rule_count;
    size_t rule_capacity;
    uint32_t last_rule[256]; // by the folded last byte of a name, counted from 1
};

bool ls_colors_wanted(void) {
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0);
}

// False without memory.
static bool add_rule(LsColors *colors, const char *key, const char *color) {
    static const char *const kinds[LS_KIND_COUNT] = {"fi", "di", "ln", "pi", "so", "bd", "cd", "ex"};
    if (color[strspn(color, "0123456789;")] != '\0')
        return true;
    if (color[strspn(color, "0")] == '\0')
        color = "";
    for (size_t kind = 0; kind < LS_KIND_COUNT; kind++)
        if (strcmp(key, kinds[kind]) == 0)
            colors->kinds[kind] = color;
    if (key[0] != '*' || key[1] == '\0')
        return true;
    if (!ARRAY_RESERVE(colors->rules, colors->rule_capacity, colors->rule_count + 1))
        return false;
    Text suffix = text_of(key + 1);
    uint32_t *last = &colors->last_rule[ascii_fold((uint8_t)suffix.data[suffix.size - 1])];
    colors->rules[colors->rule_count++] = (SuffixRule){suffix, color, *last};
    *last = (uint32_t)colors->rule_count;
    return true;
}

Status ls_colors_open(const char *specification, LsColors **colors, Error *error) {
    *colors = calloc(1, sizeof **colors);
    if (!*colors)
        return error_no_memory(error);
    Buffer *text = &(*colors)->text;
    buffer_printf(text, USUAL_COLORS ":%s", specification ? specification : "");
    buffer_append_byte(text, '\0');
    (*colors)->kinds[LS_FILE] = "";
    bool enough_memory = !text->failed;
    for (char *rest = text->data; enough_memory && rest;) {
        char *color = strsep(&rest, ":");
        const char *key = strsep(&color, "=");
        enough_memory = !color || add_rule(*colors, key, color);
    }
    if (enough_memory)
        return STATUS_OK;
    ls_colors_close(*colors);
    *colors = NULL;
    return error_no_memory(error);
}

void ls_colors_close(LsColors *colors) {
    if (!colors)
        return;
    buffer_free(&colors->text);
    free(colors->rules);
    free(colors);
}

static bool ends_with(Text name, Text suffix) {
    return suffix.size <= name.size &&
           ascii_equal_folded(name.data + name.size - suffix.size, suffix.data, suffix.size);
}

const char *ls_colors_find(const LsColors *colors, LsKind kind, Text name) {
    if (kind == LS_FILE && name.size) {
        uint32_t rule = colors->last_rule[ascii_fold((uint8_t)name.data[name.size - 1])];
        for (; rule; rule = colors->rules[rule - 1].next)
            if (ends_with(name, colors->rules[rule - 1].suffix))
                return colors->rules[rule - 1].color;
    }
    return kind < LS_KIND_COUNT ? colors->kinds[kind] : "";
}
