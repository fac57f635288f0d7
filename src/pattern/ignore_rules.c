// Git's patterns differ from the query language's globs in their details: they read bytes, `**` is special only as a
// whole component, a class may run backwards, and one that is never closed spoils the pattern. So they have a parser of
// their own, which makes the same items.
#include "pattern/ignore_rules.h"

#include <stdlib.h>

#include "base/lines.h"
#include "pattern/glob_set.h"

struct IgnoreRules {
    Heap heap;
    // Each by whether the pattern is only for folders. A value is twice the pattern's number, plus 1 for a negation.
    GlobSet on_name[2];
    GlobSet on_path[2];
};

typedef struct {
    Heap *heap;
    bool ignore_case;
    Text text;
    size_t at;
    Buffer items;
} LineParser;

static const CharRange raw_bytes = {FIRST_RAW_BYTE, LAST_RAW_BYTE};

static bool take(LineParser *parser, char byte) {
    bool found = parser->at < parser->text.size && parser->text.data[parser->at] == byte;
    parser->at += found;
    return found;
}

// Reads a byte, which may be escaped. False at the end.
static bool read_byte(LineParser *parser, uint8_t *byte) {
    take(parser, '\\');
    if (parser->at == parser->text.size)
        return false;
    *byte = (uint8_t)parser->text.data[parser->at++];
    return true;
}

static void add_bytes(LineParser *parser, CharSet *set, unsigned first, unsigned last) {
    for (unsigned byte = first; byte <= last; byte++)
        charset_add(parser->heap, set, byte < FIRST_NON_ASCII ? byte : UTF8_INVALID + byte);
    if (parser->ignore_case)
        charset_fold_ascii(set);
}

static void add_item(LineParser *parser, GlobItemKind kind, CharSet set) {
    buffer_append(&parser->items, &(GlobItem){kind, set}, sizeof(GlobItem));
}

static CharSet all_in_name_but(LineParser *parser, CharSet excluded) {
    charset_add(parser->heap, &excluded, '/');
    return charset_inverse(parser->heap, &excluded, raw_bytes);
}

// The name in a [:name:] that starts at the place. Without data if there is none.
static Text class_name_here(const LineParser *parser) {
    Text rest = {parser->text.data + parser->at, parser->text.size - parser->at};
    const char *close = rest.size > 3 && !memcmp(rest.data, "[:", 2) ? memchr(rest.data, ']', rest.size) : NULL;
    if (!close || close < rest.data + 3 || close[-1] != ':')
        return (Text){0};
    return (Text){rest.data + 2, (size_t)(close - rest.data) - 3};
}

static bool read_class_part(LineParser *parser, CharSet *set) {
    Text name = class_name_here(parser);
    if (name.data) {
        parser->at += name.size + 4;
        bool known = charset_add_class(set, name);
        if (parser->ignore_case)
            charset_fold_ascii(set);
        return known;
    }
    uint8_t first = 0;
    if (!read_byte(parser, &first))
        return false;
    uint8_t last = first;
    bool may_be_range = parser->at + 1 < parser->text.size && parser->text.data[parser->at + 1] != ']';
    if (may_be_range && take(parser, '-') && !read_byte(parser, &last))
        return false;
    add_bytes(parser, set, first, (unsigned)max_u64(first, last));
    return true;
}

static bool read_class(LineParser *parser) {
    bool negated = take(parser, '!') || take(parser, '^');
    CharSet set = {0};
    do {
        if (!read_class_part(parser, &set))
            return false;
    } while (!take(parser, ']'));
    set.ascii[0] &= ~(UINT64_C(1) << '/');
    add_item(parser, ITEM_ONE, negated ? all_in_name_but(parser, set) : set);
    return true;
}

// Reads what follows a star.
static void read_stars(LineParser *parser) {
    size_t start = parser->at - 1;
    while (take(parser, '*')) {
    }
    bool may_cross = parser->at > start + 1 && (!start || parser->text.data[start - 1] == '/');
    CharSet anything = charset_inverse(parser->heap, &(CharSet){0}, raw_bytes);
    if (may_cross && take(parser, '/')) {
        add_item(parser, ITEM_FOLDERS, (CharSet){0});
        add_item(parser, ITEM_ANY, anything);
        add_item(parser, ITEM_ONE, (CharSet){{UINT64_C(1) << '/'}});
    } else if (may_cross && parser->at == parser->text.size) {
        add_item(parser, ITEM_ANY, anything);
    } else {
        add_item(parser, ITEM_ANY, all_in_name_but(parser, (CharSet){0}));
    }
}

static bool read_item(LineParser *parser) {
    if (take(parser, '['))
        return read_class(parser);
    uint8_t byte = 0;
    CharSet set = {0};
    if (take(parser, '*')) {
        read_stars(parser);
    } else if (take(parser, '?')) {
        add_item(parser, ITEM_ONE, all_in_name_but(parser, set));
    } else if (read_byte(parser, &byte)) {
        add_bytes(parser, &set, byte, byte);
        add_item(parser, ITEM_ONE, set);
    } else {
        return false;
    }
    return true;
}

// Without a carriage return, and without the spaces at its end that no backslash protects.
static Text trimmed(Text line) {
    line.size = strnlen(line.data, line.size - (line.size && line.data[line.size - 1] == '\r'));
    size_t kept = 0;
    for (size_t at = 0; at < line.size; at++) {
        bool escaped = line.data[at] == '\\' && at + 1 < line.size;
        at += escaped;
        if (escaped || line.data[at] != ' ')
            kept = at + 1;
    }
    return (Text){line.data, kept};
}

static void add_line(IgnoreRules *rules, LineParser *parser, uint32_t number) {
    Text *text = &parser->text;
    if (take(parser, '#'))
        return;
    bool negated = take(parser, '!');
    bool only_folders = text->size > parser->at && text->data[text->size - 1] == '/';
    text->size -= only_folders;
    bool on_path = memchr(text->data, '/', text->size) != NULL;
    take(parser, '/');
    *text = (Text){text->data + parser->at, text->size - parser->at};
    parser->at = parser->items.size = 0;
    while (parser->at < text->size)
        if (!read_item(parser))
            return;
    size_t count = parser->items.size / sizeof(GlobItem);
    GlobItem *items = count && count <= GLOB_MAX_ITEMS ? heap_allocate(&rules->heap, parser->items.size) : NULL;
    if (items)
        glob_set_add(on_path ? &rules->on_path[only_folders] : &rules->on_name[only_folders], &rules->heap,
                     (Glob){memcpy(items, parser->items.data, parser->items.size), count, true}, 2 * number + negated);
}

IgnoreRules *ignore_rules_parse(Text file, bool ignore_case) {
    IgnoreRules *rules = calloc(1, sizeof *rules);
    if (!rules)
        return NULL;
    LineParser parser = {&rules->heap, ignore_case};
    size_t at = 0;
    for (uint32_t number = 1; at < file.size; number++) {
        parser.text = trimmed(text_next_line(file, &at));
        parser.at = 0;
        add_line(rules, &parser, number);
    }
    bool failed = rules->heap.failed || parser.items.failed;
    buffer_free(&parser.items);
    if (!failed)
        return rules;
    ignore_rules_free(rules);
    return NULL;
}

void ignore_rules_free(IgnoreRules *rules) {
    if (rules)
        arena_free(&rules->heap.arena);
    free(rules);
}

bool ignore_rules_read_paths(const IgnoreRules *rules) {
    return !glob_set_is_empty(&rules->on_path[false]) || !glob_set_is_empty(&rules->on_path[true]);
}

IgnoreVerdict ignore_rules_judge(const IgnoreRules *rules, Text folder, Text name, bool is_folder) {
    const Text path[] = {folder, name};
    uint64_t last = 0;
    for (size_t only_folders = 0; only_folders <= is_folder; only_folders++) {
        last = max_u64(last, glob_set_match(&rules->on_name[only_folders], &name, 1));
        last = max_u64(last, glob_set_match(&rules->on_path[only_folders], path, COUNT_OF(path)));
    }
    if (!last)
        return IGNORE_UNDECIDED;
    return last % 2 ? IGNORE_NO : IGNORE_YES;
}
