// The characters of a regex. Each class has members that are sure and members that are possible. For ASCII the two are
// the same. Beyond it, whatever hangs on PCRE2's Unicode tables is only possible.
#include <utf8proc.h>

#include "pattern/pcre.h"
#include "pattern/regex_parser.h"

// A wider range may hold the other case of any letter.
enum { MAX_FOLDED_RANGE = 0x200 };

typedef struct {
    CharSet sure;
    CharSet possible;
    bool needs_probe; // only PCRE2 knows its ASCII members
} Members;

// What no simple mapping of its other cases leads to, such as the final sigma and the Ohm sign.
static const uint16_t odd_cases[] = {0xb5,   0x1c5,  0x1c8,  0x1cb,  0x1f2,  0x345,  0x390,  0x3b0,  0x3c2,
                                     0x3d0,  0x3d1,  0x3d5,  0x3d6,  0x3f0,  0x3f1,  0x3f4,  0x3f5,  0x1c80,
                                     0x1c81, 0x1c82, 0x1c83, 0x1c84, 0x1c85, 0x1c86, 0x1c87, 0x1c88, 0x1e9b,
                                     0x1e9e, 0x1fbe, 0x1fd3, 0x1fe3, 0x2126, 0x212b, 0xfb05, 0xfb06};

static CharRange beyond_ascii(const RegexParser *parser) {
    if (parser->reading == READING_BYTES)
        return (CharRange){FIRST_RAW_BYTE, LAST_RAW_BYTE};
    return (CharRange){FIRST_NON_ASCII, LAST_CODE_POINT};
}

static void allow_all_beyond_ascii(RegexParser *parser, Members *members) {
    charset_add_range(parser->heap, &members->possible, beyond_ascii(parser).first, beyond_ascii(parser).last);
}

static void add_sure(RegexParser *parser, Members *members, uint32_t first, uint32_t last) {
    charset_add_range(parser->heap, &members->sure, first, last);
    charset_add_range(parser->heap, &members->possible, first, last);
}

static void add_sure_set(RegexParser *parser, Members *members, const CharSet *set) {
    charset_add_set(parser->heap, &members->sure, set);
    charset_add_set(parser->heap, &members->possible, set);
}

// The same for all cases of one letter.
static utf8proc_int32_t case_group(utf8proc_int32_t character) {
    // These fold together from Unicode 15.1 on, with no simple mapping between them.
    static const uint16_t pairs[][2] = {{0x1fd3, 0x390}, {0x1fe3, 0x3b0}, {0xfb05, 0xfb06}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        character = character == pairs[i][0] ? pairs[i][1] : character;
    return utf8proc_tolower(utf8proc_toupper(character));
}

static void allow_other_cases(RegexParser *parser, Members *members, uint32_t character) {
    utf8proc_int32_t code = (utf8proc_int32_t)character;
    utf8proc_category_t category = utf8proc_category(code);
    if (category == UTF8PROC_CATEGORY_CN) // PCRE2's tables may be newer
        allow_all_beyond_ascii(parser, members);
    if (category == UTF8PROC_CATEGORY_CN || category == UTF8PROC_CATEGORY_LO)
        return;
    utf8proc_int32_t group = case_group(code);
    utf8proc_int32_t others[] = {group, utf8proc_toupper(group), utf8proc_totitle(group), utf8proc_tolower(code)};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i] >= FIRST_NON_ASCII)
            charset_add(parser->heap, &members->possible, (uint32_t)others[i]);
    for (size_t i = 0; i < COUNT_OF(odd_cases); i++)
        if (case_group(odd_cases[i]) == group)
            charset_add(parser->heap, &members->possible, odd_cases[i]);
}

static void fold_unicode(RegexParser *parser, Members *members, uint32_t first, uint32_t last) {
    static const uint32_t triples[][3] = {{'S', 's', LONG_S}, {'K', 'k', KELVIN_SIGN}};
    for (size_t i = 0; i < COUNT_OF(triples); i++) {
        bool has_one = false;
        for (size_t j = 0; j < 3; j++)
            has_one |= first <= triples[i][j] && triples[i][j] <= last;
        for (size_t j = 0; has_one && j < 3; j++)
            add_sure(parser, members, triples[i][j], triples[i][j]);
    }
    if (last - first > MAX_FOLDED_RANGE)
        allow_all_beyond_ascii(parser, members);
    else
        for (uint32_t member = (uint32_t)max_u64(first, FIRST_NON_ASCII); member <= last; member++)
            allow_other_cases(parser, members, member);
}

// The ends are code points, or with READING_BYTES, bytes.
static void add_range(RegexParser *parser, Members *members, uint32_t first, uint32_t last) {
    CharSet set = {0};
    if (parser->reading == READING_BYTES && last >= FIRST_NON_ASCII) {
        charset_add_range(parser->heap, &set, first, FIRST_NON_ASCII - 1);
        charset_add_range(parser->heap, &set, UTF8_INVALID + (uint32_t)max_u64(first, FIRST_NON_ASCII),
                          UTF8_INVALID + (uint32_t)min_u64(last, 0xff));
    } else {
        charset_add_range(parser->heap, &set, first, last);
    }
    if (parser->options & REGEX_CASELESS)
        charset_fold_ascii(&set);
    add_sure_set(parser, members, &set);
    if ((parser->options & REGEX_CASELESS) && parser->reading == READING_UNICODE)
        fold_unicode(parser, members, first, last);
}

// \d, \s, \w, or with a capital their opposites.
static void add_type(RegexParser *parser, Members *members, uint8_t letter) {
    uint8_t lower = ascii_fold(letter);
    CharSet set = {0};
    charset_add_class(&set, text_of(lower == 'd' ? "digit" : (lower == 's' ? "space" : "alnum")));
    if (lower == 'w')
        charset_add(parser->heap, &set, '_');
    if (letter != lower)
        set = (CharSet){{~set.ascii[0], ~set.ascii[1]}};
    add_sure_set(parser, members, &set);
    if (parser->reading == READING_UNICODE)
        allow_all_beyond_ascii(parser, members);
    else if (letter != lower)
        add_sure(parser, members, FIRST_RAW_BYTE, LAST_RAW_BYTE);
}

static uint32_t read_character(RegexParser *parser) {
    if (parser->at == parser->text.size) {
        regex_give_up(parser);
        return 0;
    }
    if (parser->reading == READING_BYTES)
        return (uint8_t)parser->text.data[parser->at++];
    return utf8_next(parser->text.data, parser->text.size, &parser->at);
}

static uint32_t read_digits(RegexParser *parser, uint32_t base, size_t least, size_t most) {
    uint32_t value = 0;
    size_t count = 0;
    for (int byte; count < most && (byte = regex_peek(parser, 0)) >= 0; count++, parser->at++) {
        uint32_t letter = (uint8_t)(ascii_fold((uint8_t)byte) - 'a');
        uint32_t digit = ascii_is_digit((uint8_t)byte) ? (uint32_t)byte - '0' : letter + 10;
        if (digit >= base)
            break;
        value = value * base + digit;
    }
    if (count < least)
        regex_give_up(parser);
    return value;
}

static uint32_t read_braced_digits(RegexParser *parser, uint32_t base) {
    uint32_t value = read_digits(parser, base, 1, 7);
    if (!regex_take(parser, "}") || value > LAST_CODE_POINT)
        regex_give_up(parser);
    return parser->lost ? 0 : value;
}

// Reads what follows a backslash. Gives true with a single character, or adds a class to `members` and gives false.
static bool read_escape(RegexParser *parser, Members *members, uint32_t *character) {
    static const char letters[] = "abefnrt";
    static const char controls[] = "\a\b\033\f\n\r\t";
    *character = read_character(parser);
    if (!*character || *character >= FIRST_NON_ASCII)
        return true;
    uint8_t letter = (uint8_t)*character;
    if (strchr("dswDSW", letter)) {
        add_type(parser, members, letter);
        return false;
    }
    if (strchr("hvHVpP", letter)) {
        if (ascii_fold(letter) == 'p' && read_character(parser) == '{')
            regex_skip_past(parser, '}');
        members->needs_probe = true;
        return false;
    }
    const char *control = strchr(letters, letter);
    if (control)
        *character = (uint8_t)controls[control - letters];
    else if (letter == 'x')
        *character = regex_take(parser, "{") ? read_braced_digits(parser, 16) : read_digits(parser, 16, 1, 2);
    else if (letter == 'o' && regex_take(parser, "{"))
        *character = read_braced_digits(parser, 8);
    else if (letter == '0')
        *character = read_digits(parser, 8, 0, 2);
    else if (ascii_is_digit(letter) || (uint8_t)(ascii_fold(letter) - 'a') < 26)
        regex_give_up(parser);
    return true;
}

// Asks PCRE2 which ASCII characters the pattern from `start` to the place matches.
static Members probe(RegexParser *parser, size_t start) {
    parser->probed = true;
    Members members = {0};
    Text text = {parser->text.data + start, parser->at - start};
    uint32_t options = regex_options(parser->reading, !(parser->options & REGEX_CASELESS)) | PCRE2_ANCHORED;
    pcre2_code *code = NULL;
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    Error ignored;
    bool known = match && pcre_compile_text(text, options, false, &code, NULL, &ignored) == STATUS_OK;
    for (PCRE2_UCHAR character = 0; known && character < FIRST_NON_ASCII; character++) {
        int result = pcre2_match(code, &character, 1, 0, 0, match, NULL);
        if (result >= 0)
            add_sure(parser, &members, character, character);
        known = result >= PCRE2_ERROR_NOMATCH;
    }
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    if (!known)
        regex_give_up(parser);
    allow_all_beyond_ascii(parser, &members);
    return members;
}

static Pattern *pattern_of(RegexParser *parser, Members members, size_t start) {
    if (members.needs_probe && !parser->lost)
        members = probe(parser, start);
    Pattern *sure = pattern_set(parser->heap, members.sure);
    if (charset_equal(&members.sure, &members.possible))
        return sure;
    return pattern_between(parser->heap, sure, pattern_set(parser->heap, members.possible));
}

Pattern *regex_read_plain(RegexParser *parser) {
    Members members = {0};
    uint32_t character = read_character(parser);
    add_range(parser, &members, character, character);
    return pattern_of(parser, members, parser->at);
}

Pattern *regex_read_escaped(RegexParser *parser) {
    size_t start = parser->at++;
    Members members = {0};
    uint32_t character = 0;
    if (read_escape(parser, &members, &character))
        add_range(parser, &members, character, character);
    return pattern_of(parser, members, start);
}

// The same as read_escape() for any part of a class.
static bool read_member(RegexParser *parser, Members *members, uint32_t *character) {
    if (regex_take(parser, "\\"))
        return read_escape(parser, members, character);
    if (regex_take(parser, "[:")) {
        regex_take(parser, "^");
        while (regex_peek(parser, 0) >= 'a' && regex_peek(parser, 0) <= 'z')
            parser->at++;
        if (!regex_take(parser, ":]"))
            regex_give_up(parser);
        members->needs_probe = true;
        return false;
    }
    *character = read_character(parser);
    return true;
}

Pattern *regex_read_class(RegexParser *parser) {
    size_t start = parser->at++;
    bool negated = regex_take(parser, "^");
    Members members = {0};
    do {
        uint32_t first = 0;
        bool single = read_member(parser, &members, &first);
        uint32_t last = first;
        if (regex_peek(parser, 0) == '-' && regex_peek(parser, 1) != ']') {
            parser->at++;
            if (!single || !read_member(parser, &members, &last) || last < first)
                return regex_give_up(parser);
        }
        if (single)
            add_range(parser, &members, first, last);
    } while (!parser->lost && !regex_take(parser, "]"));
    if (negated) {
        CharSet sure = charset_inverse(parser->heap, &members.possible, beyond_ascii(parser));
        members.possible = charset_inverse(parser->heap, &members.sure, beyond_ascii(parser));
        members.sure = sure;
    }
    return pattern_of(parser, members, start);
}

Pattern *regex_any_character(RegexParser *parser, bool with_newline) {
    CharSet excluded = {{with_newline ? 0 : UINT64_C(1) << '\n'}};
    return pattern_set(parser->heap, charset_inverse(parser->heap, &excluded, beyond_ascii(parser)));
}

// The character that the next byte or escape spells, or a backslash if it is a class or the like.
static uint32_t read_spelling(RegexParser *parser) {
    if (!regex_take(parser, "\\"))
        return read_character(parser);
    RegexParser escape = *parser;
    uint32_t character = 0;
    bool single = read_escape(&escape, &(Members){0}, &character);
    parser->at = escape.lost ? min_u64(parser->at + 1, parser->text.size) : escape.at;
    return single ? character : '\\';
}

// This is part of a regex's meaning, so it goes by the spelling alone, and holds also where the parser gives up.
bool regex_spans_lines(Text text) {
    Heap heap = {0};
    RegexParser parser = {&heap, text, 0, READING_BYTES};
    bool spans = false;
    bool in_class = false;
    bool negated = false;
    while (!spans && parser.at < text.size) {
        if (!in_class && regex_take(&parser, "[")) {
            in_class = true;
            negated = regex_take(&parser, "^");
            regex_take(&parser, "]");
        } else if (regex_take(&parser, "]")) {
            in_class = negated = false;
        } else if (!in_class && regex_take(&parser, "(?")) {
            for (; regex_peek(&parser, 0) > 0 && strchr("imnsxJU^", regex_peek(&parser, 0)); parser.at++)
                spans |= regex_peek(&parser, 0) == 's';
        } else {
            uint32_t character = regex_take(&parser, "\\R") ? '\n' : read_spelling(&parser);
            spans = !negated && (character == '\n' || character == 0);
        }
    }
    arena_free(&heap.arena);
    return spans;
}
