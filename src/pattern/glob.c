#include "pattern/glob.h"

#include <utf8proc.h>

#include "base/quote.h"
#include "base/text.h"

// A wider range in a class is taken as it stands, since looking at each member would take milliseconds. It has room for
// the Latin, Greek and Cyrillic blocks together.
enum { MAX_FOLDED_RANGE = 0x600 };

static const CharRange beyond_ascii = {FIRST_NON_ASCII, LAST_RAW_BYTE};

typedef struct {
    Heap *heap;
    Text text;
    size_t at;
    unsigned options;
    Buffer items;
    Buffer literal; // characters read but not yet items, as keys are made of whole runs
    Buffer key;
    Text fault;
    Error *error;
} GlobParser;

static Status fail(GlobParser *parser, size_t start, size_t end, const char *problem) {
    parser->fault = (Text){parser->text.data + start, end - start};
    return error_set(parser->error, STATUS_BAD_INPUT, "%s in the glob %s", quoted_text(parser->fault).text, problem);
}

static void add_item(GlobParser *parser, GlobItemKind kind, CharSet set) {
    buffer_append(&parser->items, &(GlobItem){kind, set}, sizeof(GlobItem));
}

static CharSet all_but(GlobParser *parser, CharSet excluded, bool crosses) {
    if ((parser->options & GLOB_ON_PATH) && !crosses)
        charset_add(parser->heap, &excluded, '/');
    return charset_inverse(parser->heap, &excluded, beyond_ascii);
}

static void add_other_cases(GlobParser *parser, CharSet *set, uint32_t character) {
    if (character > LAST_CODE_POINT)
        return;
    utf8proc_int32_t lower = utf8proc_tolower((utf8proc_int32_t)character);
    utf8proc_int32_t upper = utf8proc_toupper(lower);
    charset_add(parser->heap, set, (uint32_t)lower);
    if (utf8proc_tolower(upper) == lower)
        charset_add(parser->heap, set, (uint32_t)upper);
}

// Adds the character's key, if that is one character.
static void add_key(GlobParser *parser, CharSet *set, uint32_t character) {
    char bytes[8];
    Buffer encoded = {bytes, 0, sizeof bytes, false};
    text_append_character(&encoded, character);
    parser->key.size = 0;
    text_append_key(&parser->key, buffer_text(&encoded));
    size_t at = 0;
    uint32_t keyed = parser->key.size ? utf8_next(parser->key.data, parser->key.size, &at) : character;
    if (at == parser->key.size)
        charset_add(parser->heap, set, keyed);
}

static void add_members(GlobParser *parser, CharSet *set, uint32_t first, uint32_t last) {
    charset_add_range(parser->heap, set, first, last);
    if (last - first > MAX_FOLDED_RANGE)
        return;
    for (uint32_t member = (uint32_t)max_u64(first, FIRST_NON_ASCII); member <= last; member++) {
        if (parser->options & GLOB_ON_KEY)
            add_key(parser, set, member);
        else if (parser->options & GLOB_FOLDS_ALL)
            add_other_cases(parser, set, member);
    }
}

static void end_literal(GlobParser *parser) {
    Text run = buffer_text(&parser->literal);
    if (parser->options & GLOB_ON_KEY) {
        parser->key.size = 0;
        text_append_key(&parser->key, run);
        run = buffer_text(&parser->key);
    }
    for (size_t at = 0; at < run.size;) {
        uint32_t character = utf8_next(run.data, run.size, &at);
        CharSet set = {0};
        charset_add(parser->heap, &set, character);
        if (parser->options & GLOB_FOLDS_ALL)
            add_other_cases(parser, &set, character);
        if (parser->options & GLOB_FOLDS_ASCII)
            charset_fold_ascii(&set);
        add_item(parser, ITEM_ONE, set);
    }
    parser->literal.size = 0;
}

// Where [:name:], [=a=] or [.a.] ends if one starts at `at`, else 0.
static size_t bracket_name_end(Text text, size_t at) {
    if (at + 1 >= text.size || text.data[at] != '[' || !strchr(":=.", text.data[at + 1]))
        return 0;
    for (size_t end = at + 3; end + 1 < text.size && text.data[end] != ']'; end++)
        if (text.data[end] == text.data[at + 1] && text.data[end + 1] == ']')
            return end + 2;
    return 0;
}

// Where the members start of the class that opens at `at`.
static size_t class_start(Text text, size_t at) {
    return at + 1 + (at + 1 < text.size && (text.data[at + 1] == '!' || text.data[at + 1] == '^'));
}

// Where the `]` stands of the class that opens at `at`. 0 if there is none, so that the `[` is plain text.
static size_t class_end(Text text, size_t at) {
    size_t first = class_start(text, at);
    for (at = first; at < text.size;) {
        if (text.data[at] == ']' && at > first)
            return at;
        size_t name_end = bracket_name_end(text, at);
        at = name_end ? name_end : at + 1 + (text.data[at] == '\\');
    }
    return 0;
}

// Reads a character of a class, in any spelling.
static Status read_member(GlobParser *parser, uint32_t *character) {
    Text text = parser->text;
    size_t start = parser->at;
    size_t name_end = bracket_name_end(text, start);
    parser->at += name_end ? 2 : text.data[start] == '\\';
    *character = utf8_next(text.data, text.size, &parser->at);
    if (name_end && (parser->at + 2 != name_end || text.data[start + 1] == ':'))
        return fail(parser, start, name_end, "is not one character");
    parser->at = name_end ? name_end : parser->at;
    return STATUS_OK;
}

static Status read_class_part(GlobParser *parser, size_t end, CharSet *set) {
    Text text = parser->text;
    size_t start = parser->at;
    size_t name_end = bracket_name_end(text, start);
    if (name_end && text.data[start + 1] == ':') {
        parser->at = name_end;
        if (!charset_add_class(set, (Text){text.data + start + 2, name_end - start - 4}))
            return fail(parser, start, name_end, "is no class; there are [:alpha:], [:digit:] and the others of POSIX");
        return STATUS_OK;
    }
    uint32_t first = 0;
    TRY(read_member(parser, &first));
    uint32_t last = first;
    if (text.data[parser->at] == '-' && parser->at + 1 < end) {
        parser->at++;
        TRY(read_member(parser, &last));
    }
    if (last < first)
        return fail(parser, start, parser->at, "is a range that runs backwards; write [[] for a plain bracket");
    add_members(parser, set, first, last);
    return STATUS_OK;
}

static Status read_class(GlobParser *parser, size_t end) {
    size_t first = class_start(parser->text, parser->at);
    bool negated = first > parser->at + 1;
    CharSet set = {0};
    for (parser->at = first; parser->at < end;)
        TRY(read_class_part(parser, end, &set));
    parser->at = end + 1;
    if (parser->options & GLOB_FOLDS_ASCII)
        charset_fold_ascii(&set);
    if (parser->options & GLOB_ON_PATH)
        set.ascii[0] &= ~(UINT64_C(1) << '/');
    add_item(parser, ITEM_ONE, negated ? all_but(parser, set, false) : set);
    return STATUS_OK;
}

static void add_folders(GlobParser *parser) {
    add_item(parser, ITEM_FOLDERS, (CharSet){0});
    add_item(parser, ITEM_ANY, all_but(parser, (CharSet){0}, true));
    add_item(parser, ITEM_ONE, (CharSet){{UINT64_C(1) << '/'}});
}

static void read_stars(GlobParser *parser) {
    Text text = parser->text;
    size_t start = parser->at;
    while (parser->at < text.size && text.data[parser->at] == '*')
        parser->at++;
    bool doubled = parser->at > start + 1;
    if (doubled && (parser->options & GLOB_ON_PATH) && parser->at < text.size && text.data[parser->at] == '/') {
        parser->at++;
        add_folders(parser);
    } else {
        add_item(parser, ITEM_ANY, all_but(parser, (CharSet){0}, doubled || (parser->options & GLOB_STAR_CROSSES)));
    }
}

static Status read_items(GlobParser *parser) {
    Text text = parser->text;
    if ((parser->options & GLOB_ON_PATH) && (!text.size || text.data[0] != '/'))
        add_folders(parser);
    while (parser->at < text.size) {
        char byte = text.data[parser->at];
        size_t end = byte == '[' ? class_end(text, parser->at) : 0;
        if (end || byte == '*' || byte == '?')
            end_literal(parser);
        if (end) {
            TRY(read_class(parser, end));
        } else if (byte == '*') {
            read_stars(parser);
        } else if (byte == '?') {
            add_item(parser, ITEM_ONE, all_but(parser, (CharSet){0}, false));
            parser->at++;
        } else if (byte == '\\' && ++parser->at == text.size) {
            return fail(parser, text.size - 1, text.size, "escapes nothing; write two for a plain backslash");
        } else {
            buffer_append_byte(&parser->literal, text.data[parser->at++]);
        }
    }
    end_literal(parser);
    return STATUS_OK;
}

Status glob_parse(Heap *heap, Text text, unsigned options, Glob *glob, Text *fault, Error *error) {
    GlobParser parser = {heap, text, .options = options, .fault = text, .error = error};
    Status status = read_items(&parser);
    GlobItem *items = heap_allocate(heap, parser.items.size + 1);
    if (status == STATUS_OK && (!items || parser.items.failed || parser.literal.failed || parser.key.failed))
        status = error_no_memory(error);
    else if (status == STATUS_OK && parser.items.size > GLOB_MAX_ITEMS * sizeof *items)
        status = error_set(error, STATUS_BAD_INPUT, "the glob has more than %d parts", GLOB_MAX_ITEMS);
    if (status == STATUS_OK)
        *glob = (Glob){memcpy(items, buffer_text(&parser.items).data, parser.items.size),
                       parser.items.size / sizeof *items};
    if (fault)
        *fault = parser.fault;
    buffer_free(&parser.items);
    buffer_free(&parser.literal);
    buffer_free(&parser.key);
    return status;
}

void glob_append_escaped(Buffer *out, Text text) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] && strchr("*?[]\\!^-", text.data[i]))
            buffer_append_byte(out, '\\');
        buffer_append_byte(out, text.data[i]);
    }
}

// Whether the item at `index` stands where a name starts, whatever the items before it match.
static bool starts_name(Glob glob, size_t index) {
    while (index >= 3 && glob.items[index - 3].kind == ITEM_FOLDERS)
        index -= 3;
    return !index || (glob.items[index - 1].kind == ITEM_ONE && charset_is_only(&glob.items[index - 1].set, '/'));
}

Glob glob_implied_name(Glob glob) {
    static const CharRange others[] = {{FIRST_NON_ASCII, LAST_RAW_BYTE}};
    static const GlobItem anything = {ITEM_ANY, {{UINT64_MAX, UINT64_MAX}, (CharRange *)others, 1, 1}};
    size_t first = glob.count;
    while (first && !charset_has(&glob.items[first - 1].set, '/'))
        first--;
    if (!starts_name(glob, first) && glob.items[--first].kind != ITEM_ANY)
        return (Glob){&anything, 1};
    return (Glob){glob.items + first, glob.count - first};
}

ParsedPattern glob_to_pattern(Heap *heap, Glob glob) {
    Pattern *tree = pattern_append(pattern_make(heap, PATTERN_SEQUENCE), pattern_assert(heap, CONTEXTS_START));
    Pattern *folders = NULL;
    for (size_t i = 0; i < glob.count; i++) {
        const GlobItem *item = &glob.items[i];
        if (item->kind == ITEM_FOLDERS) {
            folders = pattern_make(heap, PATTERN_SEQUENCE);
            pattern_append(tree, pattern_repeat(heap, folders, 0, 1));
            continue;
        }
        Pattern *one = pattern_set(heap, item->set);
        pattern_append(folders ? folders : tree,
                       item->kind == ITEM_ONE ? one : pattern_repeat(heap, one, 0, REPEAT_ANY));
        folders = item->kind == ITEM_ONE ? NULL : folders;
    }
    return (ParsedPattern){1, {pattern_append(tree, pattern_assert(heap, CONTEXTS_END))}, {READING_MIXED}};
}
