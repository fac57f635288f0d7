#include "naive_patterns.h"

#include <ctype.h>
#include <pcre2.h>
#include <stdlib.h>

#include "base/text.h"
#include "testing.h"

typedef struct {
    NaiveGlob how;
    bool keyed; // the subject is a key, and so is each plain part of the glob
} GlobRules;

static Text after(Text text, size_t size) {
    return (Text){text.data + size, text.size - size};
}

static bool starts_with(Text text, const char *start) {
    return text.size >= strlen(start) && !memcmp(text.data, start, strlen(start));
}

static uint32_t take_character(Text *text) {
    size_t size = 0;
    uint32_t character = utf8_next(text->data, text->size, &size);
    *text = after(*text, size);
    return character;
}

static bool same_character(uint32_t a, uint32_t b, GlobRules rules) {
    return a == b || (!rules.how.has_case && a < 128 && b < 128 && tolower((int)a) == tolower((int)b));
}

static bool is_member(uint32_t member, uint32_t character, GlobRules rules) {
    if (same_character(member, character, rules) || !rules.keyed || member < 128)
        return same_character(member, character, rules);
    Buffer spelled = {0};
    Buffer key = {0};
    text_append_character(&spelled, member);
    text_append_key(&key, buffer_text(&spelled));
    Text rest = buffer_text(&key);
    bool same = rest.size && take_character(&rest) == character && !rest.size;
    buffer_free(&spelled);
    buffer_free(&key);
    return same;
}

// Takes the class that `glob` starts with, and says whether it has the character.
static bool take_class(Text *glob, uint32_t character, GlobRules rules) {
    bool negated = glob->data[1] == '!' || glob->data[1] == '^';
    bool found = false;
    *glob = after(*glob, 1U + negated);
    do {
        if (starts_with(*glob, "[:")) {
            bool digits = starts_with(*glob, "[:digit:]");
            REQUIRE(digits || starts_with(*glob, "[:alpha:]"));
            found |= character < 128 && (digits ? isdigit((int)character) : isalpha((int)character));
            *glob = after(*glob, strlen("[:digit:]"));
            continue;
        }
        uint32_t first = take_character(glob);
        uint32_t last = first;
        if (starts_with(*glob, "-") && !starts_with(*glob, "-]")) {
            *glob = after(*glob, 1);
            last = take_character(glob);
        }
        for (uint32_t member = first; member <= last && !found; member++)
            found = is_member(member, character, rules);
    } while (!starts_with(*glob, "]"));
    *glob = after(*glob, 1);
    return found != negated;
}

static bool fits(Text glob, Text subject, GlobRules rules);

static bool fits_after_stars(Text glob, Text subject, GlobRules rules) {
    size_t stars = 0;
    while (stars < glob.size && glob.data[stars] == '*')
        stars++;
    glob = after(glob, stars);
    if (stars > 1 && starts_with(glob, "/") && fits(after(glob, 1), subject, rules))
        return true;
    while (!fits(glob, subject, rules))
        if (!subject.size || (take_character(&subject) == '/' && stars == 1 && !rules.how.star_crosses))
            return false;
    return true;
}

// Backtracking asks for the keys of the same few parts of a glob millions of times. A key lasts until the next call.
static Text key_of_part(Text part) {
    static struct {
        Buffer part;
        Buffer key;
    } known[64];
    size_t slot = (uintptr_t)part.data % COUNT_OF(known);
    if (!text_equal(buffer_text(&known[slot].part), part)) {
        known[slot].part.size = known[slot].key.size = 0;
        buffer_append_text(&known[slot].part, part);
        text_append_key(&known[slot].key, part);
    }
    return buffer_text(&known[slot].key);
}

static bool fits_after_plain(Text glob, Text subject, GlobRules rules) {
    Text plain = {glob.data, 0};
    while (plain.size < glob.size && !strchr("*?[", glob.data[plain.size]))
        plain.size++;
    glob = after(glob, plain.size);
    if (rules.keyed)
        plain = key_of_part(plain);
    bool same = true;
    while (same && plain.size)
        same = subject.size && same_character(take_character(&plain), take_character(&subject), rules);
    return same && fits(glob, subject, rules);
}

static bool fits(Text glob, Text subject, GlobRules rules) {
    if (!glob.size)
        return !subject.size;
    if (glob.data[0] == '*')
        return fits_after_stars(glob, subject, rules);
    if (glob.data[0] != '?' && glob.data[0] != '[')
        return fits_after_plain(glob, subject, rules);
    if (!subject.size || subject.data[0] == '/')
        return false;
    uint32_t character = take_character(&subject);
    if (glob.data[0] == '?')
        return fits(after(glob, 1), subject, rules);
    return take_class(&glob, character, rules) && fits(glob, subject, rules);
}

static bool fits_last_components(Text glob, Text subject, GlobRules rules) {
    bool relative = rules.how.on_path && !starts_with(glob, "/");
    for (size_t at = 0; at <= (relative ? subject.size : 0); at++)
        if ((!at || subject.data[at - 1] == '/') && fits(glob, after(subject, at), rules))
            return true;
    return false;
}

bool naive_glob_matches(Text glob, Text subject, NaiveGlob how) {
    if (how.has_case)
        return fits_last_components(glob, subject, (GlobRules){how, false});
    Buffer key = {0};
    text_append_key(&key, subject);
    bool matches = fits_last_components(glob, buffer_text(&key), (GlobRules){how, true});
    buffer_free(&key);
    return matches || (!how.on_path && fits(glob, subject, (GlobRules){how, false}));
}

struct NaiveRegex {
    pcre2_code *unicode; // NULL if the pattern is not UTF-8
    pcre2_code *bytes;   // NULL if it needs Unicode
    pcre2_match_data *match;
};

static pcre2_code *compile(Text pattern, uint32_t options) {
    int problem = 0;
    PCRE2_SIZE place = 0;
    return pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size, options, &problem, &place, NULL);
}

NaiveRegex *naive_regex_compile(Text pattern, bool has_case) {
    uint32_t options = PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | (has_case ? 0 : PCRE2_CASELESS);
    NaiveRegex *regex = calloc(1, sizeof *regex);
    REQUIRE(regex);
    *regex = (NaiveRegex){compile(pattern, options | PCRE2_UTF | PCRE2_UCP),
                          compile(pattern, options | PCRE2_NEVER_UTF), pcre2_match_data_create(1, NULL)};
    REQUIRE(regex->match);
    if (text_is_utf8(pattern) ? regex->unicode : regex->bytes)
        return regex;
    naive_regex_free(regex);
    return NULL;
}

void naive_regex_free(NaiveRegex *regex) {
    if (!regex)
        return;
    pcre2_code_free(regex->unicode);
    pcre2_code_free(regex->bytes);
    pcre2_match_data_free(regex->match);
    free(regex);
}

int naive_regex_matches(const NaiveRegex *regex, Text subject) {
    const pcre2_code *code = regex->unicode && text_is_utf8(subject) ? regex->unicode : regex->bytes;
    if (!code)
        return 0;
    int result = pcre2_match(code, (PCRE2_SPTR)subject.data, subject.size, 0, 0, regex->match, NULL);
    return result >= PCRE2_ERROR_NOMATCH ? result >= 0 : -1;
}

static uint32_t *characters_of(Text text, size_t *count) {
    uint32_t *characters = calloc(text.size + 1, sizeof *characters);
    REQUIRE(characters);
    for (*count = 0; text.size;)
        characters[++*count] = take_character(&text);
    return characters;
}

// table[i][j] is the fewest edits that make the word's first i characters end at the text's j-th.
uint32_t naive_edits(Text word, Text text) {
    size_t rows = 0;
    size_t columns = 0;
    uint32_t *wanted = characters_of(word, &rows);
    uint32_t *found = characters_of(text, &columns);
    size_t width = columns + 1;
    uint64_t *table = calloc((rows + 1) * width, sizeof *table);
    REQUIRE(table);
    uint64_t fewest = rows;
    for (size_t i = 1; i <= rows; i++) {
        table[i * width] = i;
        for (size_t j = 1; j <= columns; j++) {
            uint64_t edits = table[(i - 1) * width + j - 1] + (wanted[i] != found[j]);
            edits = min_u64(edits, 1 + min_u64(table[(i - 1) * width + j], table[i * width + j - 1]));
            if (i > 1 && j > 1 && wanted[i] == found[j - 1] && wanted[i - 1] == found[j])
                edits = min_u64(edits, 1 + table[(i - 2) * width + j - 2]);
            table[i * width + j] = edits;
            fewest = i == rows ? min_u64(fewest, edits) : fewest;
        }
    }
    free(wanted);
    free(found);
    free(table);
    return (uint32_t)fewest;
}
