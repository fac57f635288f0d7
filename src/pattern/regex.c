// Parses a pattern that PCRE2 has accepted. What a finite automaton cannot follow becomes a doubt around something
// wider: the empty text for a look-around, any text for a back-reference, the plain form of an atomic group. At syntax
// that it does not know, or that releases of PCRE2 read differently, it gives up, and the whole pattern is in doubt.
#include "base/text.h"
#include "pattern/pcre.h"
#include "pattern/regex_parser.h"

// Keeps the recursion over trees shallow.
enum { MAX_GROUP_DEPTH = 40 };

static Pattern *read_alternatives(RegexParser *parser);

void regex_skip_past(RegexParser *parser, char closer) {
    const char *found = memchr(parser->text.data + parser->at, closer, parser->text.size - parser->at);
    if (found)
        parser->at = (size_t)(found - parser->text.data) + 1;
    else
        regex_give_up(parser);
}

static bool next_is_among(const RegexParser *parser, size_t ahead, const char *bytes) {
    return regex_peek(parser, ahead) > 0 && strchr(bytes, regex_peek(parser, ahead));
}

// Skips what stands for nothing, even between an item and its quantifier.
static void skip_ignored(RegexParser *parser) {
    for (;;) {
        bool extended = (parser->options & REGEX_EXTENDED) && !parser->verbatim;
        if (regex_take(parser, "\\E")) {
            parser->verbatim = false;
        } else if (!parser->verbatim && regex_take(parser, "\\Q")) {
            parser->verbatim = true;
        } else if (!parser->verbatim && regex_take(parser, "(?#")) {
            regex_skip_past(parser, ')');
        } else if (extended && next_is_among(parser, 0, " \t\n\v\f\r")) {
            parser->at++;
        } else if (extended && regex_peek(parser, 0) >= FIRST_NON_ASCII) {
            regex_give_up(parser);
        } else if (extended && regex_take(parser, "#")) {
            while (regex_peek(parser, 0) >= 0 && regex_peek(parser, 0) != '\n')
                parser->at++;
        } else {
            return;
        }
    }
}

static Pattern *perhaps_here(RegexParser *parser) {
    parser->outward = true;
    return pattern_doubt(parser->heap, pattern_make(parser->heap, PATTERN_SEQUENCE));
}

static Pattern *perhaps_anything(RegexParser *parser) {
    parser->refers = true;
    return pattern_doubt(parser->heap, pattern_repeat(parser->heap, regex_any_character(parser, true), 0, REPEAT_ANY));
}

// An anchor, which with `by_line` may hold next to a newline too.
static Pattern *anchor(RegexParser *parser, uint32_t contexts, bool by_line) {
    Pattern *strict = pattern_assert(parser->heap, contexts);
    return by_line ? pattern_between(parser->heap, strict, pattern_make(parser->heap, PATTERN_SEQUENCE)) : strict;
}

static Pattern *word_boundary(RegexParser *parser, bool wanted) {
    uint32_t sure = 0;
    uint32_t doubtful = 0;
    for (unsigned context = 0; context < SIDE_COUNT * SIDE_COUNT; context++) {
        Side before = (Side)(context / SIDE_COUNT);
        Side after = (Side)(context % SIDE_COUNT);
        if (parser->reading == READING_UNICODE && (before == SIDE_NON_ASCII || after == SIDE_NON_ASCII))
            doubtful |= 1U << context;
        else if (((before == SIDE_WORD) != (after == SIDE_WORD)) == wanted)
            sure |= 1U << context;
    }
    Pattern *strict = pattern_assert(parser->heap, sure);
    return doubtful ? pattern_between(parser->heap, strict, pattern_assert(parser->heap, doubtful)) : strict;
}

// What follows \g or \k.
static Pattern *read_reference(RegexParser *parser) {
    if (regex_take(parser, "{"))
        regex_skip_past(parser, '}');
    else if (regex_take(parser, "<"))
        regex_skip_past(parser, '>');
    else if (regex_take(parser, "'"))
        regex_skip_past(parser, '\'');
    else
        for (parser->at += next_is_among(parser, 0, "+-"); next_is_among(parser, 0, "0123456789");)
            parser->at++;
    return perhaps_anything(parser);
}

static Pattern *read_backslash(RegexParser *parser) {
    // More digits may be a character in octal.
    bool is_reference = next_is_among(parser, 1, "123456789") && !next_is_among(parser, 2, "0123456789");
    parser->refers |= next_is_among(parser, 1, "123456789");
    if (!is_reference && !next_is_among(parser, 1, "AGzZbBKNgkRX"))
        return regex_read_escaped(parser);
    int letter = regex_peek(parser, 1);
    parser->outward |= next_is_among(parser, 1, "AGzZK");
    parser->at += 2;
    switch (letter) {
    case 'A':
    case 'G':
        return anchor(parser, CONTEXTS_START, false);
    case 'z':
    case 'Z':
        return anchor(parser, CONTEXTS_END, letter == 'Z');
    case 'b':
    case 'B':
        return word_boundary(parser, letter == 'b');
    case 'K':
        return pattern_make(parser->heap, PATTERN_SEQUENCE);
    case 'N':
        return regex_take(parser, "{") ? regex_give_up(parser) : regex_any_character(parser, false);
    case 'g':
    case 'k':
        return read_reference(parser);
    default:
        return perhaps_anything(parser);
    }
}

// Reads the letters of (?i) or (?i:, up to the `)` or `:`.
static void read_options(RegexParser *parser) {
    static const char letters[] = "ismxnJU";         // in the order of their bits; the last three change no outcome
    parser->outward |= regex_peek(parser, 0) != ':'; // an option can change what ^ and $ mean
    if (regex_take(parser, "^"))
        parser->options = 0;
    for (bool on = true; !next_is_among(parser, 0, "):"); parser->at++) {
        if (regex_peek(parser, 0) == '-') {
            on = false;
            continue;
        }
        if (!next_is_among(parser, 0, letters) || regex_take(parser, "xx")) {
            regex_give_up(parser);
            return;
        }
        unsigned option = 1U << (strchr(letters, regex_peek(parser, 0)) - letters);
        parser->options = on ? parser->options | option : parser->options & ~option;
    }
}

// Reads to the group's `)`, after which `outer` are the options again.
static Pattern *read_body(RegexParser *parser, unsigned outer) {
    if (++parser->depth > MAX_GROUP_DEPTH)
        return regex_give_up(parser);
    Pattern *body = read_alternatives(parser);
    parser->depth--;
    parser->options = outer;
    return regex_take(parser, ")") ? body : regex_give_up(parser);
}

// Reads what follows a `(`.
static Pattern *read_group(RegexParser *parser) {
    unsigned outer = parser->options;
    if (!regex_take(parser, "?"))
        return regex_peek(parser, 0) == '*' ? regex_give_up(parser) : read_body(parser, outer);
    if (regex_take(parser, "|"))
        return read_body(parser, outer);
    if (regex_take(parser, ">"))
        return pattern_doubt(parser->heap, read_body(parser, outer));
    if (regex_take(parser, "=") || regex_take(parser, "!") || regex_take(parser, "*") || regex_take(parser, "<=") ||
        regex_take(parser, "<!") || regex_take(parser, "<*")) {
        read_body(parser, outer);
        return perhaps_here(parser);
    }
    if (regex_take(parser, "<") || regex_take(parser, "P<") || regex_take(parser, "'")) {
        regex_skip_past(parser, parser->text.data[parser->at - 1] == '<' ? '>' : '\'');
        return read_body(parser, outer);
    }
    if (next_is_among(parser, 0, "PR&+0123456789") ||
        (regex_peek(parser, 0) == '-' && next_is_among(parser, 1, "0123456789"))) {
        regex_skip_past(parser, ')');
        return perhaps_anything(parser);
    }
    read_options(parser);
    if (regex_take(parser, ":"))
        return read_body(parser, outer);
    return regex_take(parser, ")") ? pattern_make(parser->heap, PATTERN_SEQUENCE) : regex_give_up(parser);
}

static Pattern *read_atom(RegexParser *parser) {
    int byte = parser->verbatim ? 0 : regex_peek(parser, 0);
    switch (byte) {
    case '(':
        parser->at++;
        return read_group(parser);
    case '[':
        return regex_read_class(parser);
    case '\\':
        return read_backslash(parser);
    case '.':
        parser->at++;
        return regex_any_character(parser, parser->options & REGEX_DOT_ALL);
    case '^':
    case '$':
        parser->at++;
        return anchor(parser, byte == '^' ? CONTEXTS_START : CONTEXTS_END, parser->options & REGEX_MULTILINE);
    default:
        return regex_read_plain(parser);
    }
}

static bool read_number(RegexParser *parser, uint32_t *number) {
    size_t start = parser->at;
    for (*number = 0; next_is_among(parser, 0, "0123456789"); parser->at++)
        *number = (uint32_t)min_u64(*number * 10ULL + (uint32_t)regex_peek(parser, 0) - '0', UINT16_MAX);
    return parser->at > start;
}

static bool read_bounds(RegexParser *parser, uint32_t *least, uint32_t *most) {
    size_t size = 1;
    while (next_is_among(parser, size, "0123456789, \t"))
        size++;
    if (regex_peek(parser, 0) != '{' || size == 1 || regex_peek(parser, size) != '}')
        return false;
    parser->at++;
    bool has_least = read_number(parser, least);
    *most = *least;
    if (regex_take(parser, ",") && !read_number(parser, most))
        *most = REPEAT_ANY;
    // {,3} and {1, 3} are plain text before PCRE2 10.43.
    if (!has_least || !regex_take(parser, "}"))
        regex_give_up(parser);
    return true;
}

static bool read_quantifier(RegexParser *parser, uint32_t *least, uint32_t *most) {
    skip_ignored(parser);
    if (parser->verbatim)
        return false;
    if (!next_is_among(parser, 0, "*+?"))
        return read_bounds(parser, least, most);
    *least = regex_peek(parser, 0) == '+';
    *most = regex_peek(parser, 0) == '?' ? 1 : REPEAT_ANY;
    parser->at++;
    return true;
}

static Pattern *read_item(RegexParser *parser) {
    Pattern *item = read_atom(parser);
    uint32_t least = 0;
    uint32_t most = 0;
    if (!read_quantifier(parser, &least, &most))
        return item;
    item = pattern_repeat(parser->heap, item, least, most);
    if (regex_take(parser, "+"))
        item = pattern_doubt(parser->heap, item);
    else
        regex_take(parser, "?");
    return read_quantifier(parser, &least, &most) ? regex_give_up(parser) : item;
}

static Pattern *read_sequence(RegexParser *parser) {
    Pattern *sequence = pattern_make(parser->heap, PATTERN_SEQUENCE);
    for (skip_ignored(parser); regex_peek(parser, 0) >= 0 && (parser->verbatim || !next_is_among(parser, 0, "|)"));)
        pattern_append(sequence, read_item(parser));
    return sequence;
}

static Pattern *read_alternatives(RegexParser *parser) {
    Pattern *first = read_sequence(parser);
    if (regex_peek(parser, 0) != '|')
        return first;
    Pattern *choice = pattern_append(pattern_make(parser->heap, PATTERN_CHOICE), first);
    while (regex_take(parser, "|"))
        pattern_append(choice, read_sequence(parser));
    return choice;
}

static Pattern *read_tree(RegexParser *parser) {
    Pattern *tree = read_alternatives(parser);
    return parser->lost || parser->at < parser->text.size ? perhaps_here(parser) : tree;
}

static void add_tree(ParsedPattern *parsed, Heap *heap, Text text, Reading reading, bool has_case) {
    RegexParser parser = {heap, text, 0, reading, REGEX_DOT_ALL | (has_case ? 0 : REGEX_CASELESS)};
    parsed->trees[parsed->count++] = read_tree(&parser);
    parsed->may_differ |= parser.probed;
}

size_t regex_find_look_aheads(Heap *heap, Text text, size_t *ends, size_t capacity) {
    RegexParser parser = {heap, text, 0, READING_UNICODE, REGEX_DOT_ALL};
    size_t count = 0;
    if (!regex_take(&parser, "^"))
        return 0;
    while (count < capacity && (regex_take(&parser, "(?=") || regex_take(&parser, "(?!"))) {
        read_body(&parser, parser.options);
        ends[count++] = parser.at;
        RegexParser after = parser;
        if (read_quantifier(&after, &(uint32_t){0}, &(uint32_t){0}))
            return 0;
    }
    if (count)
        read_sequence(&parser);
    return parser.lost || parser.refers || parser.at < text.size ? 0 : count;
}

const Pattern *regex_to_line_pattern(Heap *heap, Text text, bool has_case, bool *confined) {
    Reading reading = text_is_utf8(text) ? READING_UNICODE : READING_BYTES;
    RegexParser parser = {heap, text, 0, reading, REGEX_MULTILINE | (has_case ? 0 : REGEX_CASELESS)};
    const Pattern *tree = read_tree(&parser);
    *confined = !heap->failed && !parser.outward && !pattern_may_hold(tree, '\n');
    return heap->failed ? NULL : tree;
}

uint32_t regex_options(Reading reading, bool has_case) {
    uint32_t encoding = reading == READING_BYTES ? PCRE2_NEVER_UTF : PCRE2_UTF | PCRE2_UCP;
    return encoding | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | (has_case ? 0 : PCRE2_CASELESS);
}

Status regex_to_pattern(Heap *heap, Text text, bool has_case, ParsedPattern *parsed, size_t *error_at, Error *error) {
    *parsed = (ParsedPattern){.may_differ = !text_is_ascii(text)};
    for (Reading reading = text_is_utf8(text) ? READING_UNICODE : READING_BYTES; reading <= READING_BYTES; reading++) {
        pcre2_code *code = NULL;
        Status status = pcre_compile_text(text, regex_options(reading, has_case), false, &code, error_at, error);
        pcre2_code_free(code);
        if (status != STATUS_OK && (status != STATUS_BAD_INPUT || !parsed->count))
            return status;
        parsed->readings[parsed->count] = reading;
        parsed->may_differ |= status != STATUS_OK;
        if (status == STATUS_OK)
            add_tree(parsed, heap, text, reading, has_case);
        else
            parsed->trees[parsed->count++] = pattern_make(heap, PATTERN_CHOICE);
    }
    return heap->failed ? error_no_memory(error) : STATUS_OK;
}
