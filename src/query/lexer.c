// Whether a parenthesis is an operator depends on what follows its partner, so a first pass pairs them. It pairs those
// that stand where a term could start across words, and any others only within their word. The second pass then ends a
// word at a `)` only if that is the partner of the innermost open group.
#include "query/lexer.h"

#include <utf8proc.h>

#include "base/utf8.h"
#include "query/term.h"
#include "query/unquoter.h"

// Follows a regex far enough to know which of its parentheses count.
typedef struct {
    long depth;
    bool escaped;
    bool verbatim;      // between \Q and \E
    size_t class_size;  // bytes read of an open class, with its `[` and without a `^`; 0 outside one
    bool in_class_name; // as in [[:alpha:]]
    int previous;
} RegexScan;

static void scan_regex_byte(RegexScan *scan, int byte) {
    if (scan->verbatim) {
        scan->verbatim = !(scan->previous == '\\' && byte == 'E');
    } else if (scan->escaped) {
        scan->escaped = false;
        scan->verbatim = byte == 'Q';
    } else if (byte == '\\') {
        scan->escaped = true;
        scan->class_size += scan->class_size > 0;
    } else if (!scan->class_size) {
        scan->class_size = byte == '[';
        scan->depth += (byte == '(') - (byte == ')');
    } else if (byte == ']' && scan->class_size > 1) {
        scan->class_size = scan->in_class_name && scan->previous == ':' ? scan->class_size : 0;
        scan->in_class_name = false;
    } else {
        scan->in_class_name |= byte == ':' && scan->previous == '[' && scan->class_size > 1;
        scan->class_size += !(byte == '^' && scan->previous == '[');
    }
    scan->previous = byte;
}

// Where the regex word at `start` ends, without the unmatched closing parentheses at its end.
static size_t regex_end(Text text, size_t start) {
    Unquoter word = {text, start, false};
    RegexScan scan = {0};
    size_t unmatched = 0;
    size_t last = start;
    int byte;
    while ((byte = unquoter_next(&word)) >= 0 && (byte != ' ' || word.quoted)) {
        long before = scan.depth;
        scan_regex_byte(&scan, byte);
        unmatched = scan.depth < 0 && scan.depth < before && !word.quoted ? unmatched + 1 : 0;
        last = word.at;
    }
    size_t end = byte < 0 ? text.size : word.at - 1;
    return last == end ? end - unmatched : end;
}

static bool starts_regex(Text text, size_t at) {
    return field_starts_regex((Text){text.data + at, text.size - at});
}

// Where the parenthesis would stand of a group that starts at `at`, after any fields.
static size_t opener_at(Text text, size_t at) {
    return at + field_group_prefix_size((Text){text.data + at, text.size - at});
}

static void pair_parentheses(Lexer *lexer) {
    Text text = lexer->text;
    uint16_t none = (uint16_t)text.size;
    uint16_t innermost = none; // while a `(` is open, its slot in `partners` links to the one around it
    size_t in_word = 0;
    size_t regex_until = 0;
    size_t opener_place = 0;
    bool at_start = true;
    bool quoted = false;
    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        lexer->partners[at] = none;
        if (at_start && starts_regex(text, at))
            regex_until = regex_end(text, at);
        if (at_start)
            opener_place = opener_at(text, at);
        if (byte == '"') {
            quoted = !quoted;
            lexer->open_quote = quoted && (!at || text.data[at - 1] != '"') ? at : lexer->open_quote;
        }
        if (quoted || at < regex_until) {
            at_start = false;
        } else if (byte == ' ' || byte == '|') {
            at_start = true;
            in_word = 0;
        } else if (byte == '(' && at == opener_place) {
            at_start = true;
            lexer->partners[at] = innermost;
            innermost = (uint16_t)at;
        } else if (byte == ')' && !in_word && innermost != none) {
            uint16_t opener = innermost;
            innermost = lexer->partners[opener];
            lexer->partners[opener] = (uint16_t)at;
            at_start = false;
        } else {
            in_word += byte == '(';
            in_word -= byte == ')' && in_word;
            at_start &= byte == '!';
        }
    }
    while (innermost != none) {
        uint16_t opener = innermost;
        innermost = lexer->partners[opener];
        lexer->partners[opener] = none;
    }
    if (!quoted)
        lexer->open_quote = text.size;
}

// An ideographic space outside quotes becomes as many plain ones as it has bytes, so that places stay the same.
static void copy_text(Lexer *lexer, Text text) {
    static const char wide_space[] = "\u3000";
    char *bytes = lexer->bytes;
    *(char *)mempcpy(bytes, text.size ? text.data : "", text.size) = 0;
    bool quoted = false;
    for (size_t at = 0; at < text.size; at++) {
        quoted ^= bytes[at] == '"';
        if (!quoted && strncmp(bytes + at, wide_space, strlen(wide_space)) == 0)
            memset(bytes + at, ' ', strlen(wide_space));
    }
    lexer->text = (Text){bytes, text.size};
}

void lexer_start(Lexer *lexer, Text text) {
    copy_text(lexer, text);
    lexer->at = 0;
    lexer->depth = 0;
    lexer->open_quote = 0;
    pair_parentheses(lexer);
}

static bool is_letter_or_digit(uint32_t character) {
    if (character < 128)
        return ascii_is_digit((uint8_t)character) || (uint8_t)(ascii_fold((uint8_t)character) - 'a') < 26;
    if (character >= UTF8_INVALID)
        return true;
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

// After a field, a parenthesis that is never closed is text, as in content:(void.
static bool opens_group(const Lexer *lexer, size_t opener) {
    Text text = lexer->text;
    size_t close = lexer->partners[opener];
    if (close == text.size)
        return opener == lexer->at;
    if (close + 1 < text.size && !strchr(" |)", text.data[close + 1]))
        return false;
    for (size_t at = opener + 1; at < close;)
        if (!is_letter_or_digit(utf8_next(text.data, close, &at)))
            return true;
    return false;
}

static size_t word_end(const Lexer *lexer, size_t limit) {
    bool is_regex = starts_regex(lexer->text, lexer->at);
    bool quoted = false;
    size_t at = lexer->at;
    for (; at < limit; at++) {
        char byte = lexer->text.data[at];
        quoted ^= byte == '"';
        if (!quoted && (byte == ' ' || (byte == '|' && !is_regex)))
            break;
    }
    return at;
}

static TokenKind word_kind(Text word) {
    if (text_equal(word, text_of("AND")))
        return TOKEN_AND;
    if (text_equal(word, text_of("OR")))
        return TOKEN_OR;
    return text_equal(word, text_of("NOT")) ? TOKEN_NOT : TOKEN_WORD;
}

Token lexer_next(Lexer *lexer) {
    Text text = lexer->text;
    while (lexer->at < text.size && text.data[lexer->at] == ' ')
        lexer->at++;
    size_t start = lexer->at;
    if (start == text.size)
        return (Token){TOKEN_END, start, start};
    size_t limit = lexer->depth ? lexer->closes[lexer->depth - 1] : text.size;
    Token token = {TOKEN_WORD, start, start + 1};
    char byte = text.data[start];
    size_t opener = opener_at(text, start);
    if (start >= limit) {
        token.kind = TOKEN_CLOSE;
        lexer->depth--;
    } else if (byte == '|' || byte == '!') {
        token.kind = byte == '|' ? TOKEN_OR : TOKEN_NOT;
    } else if (text.data[opener] == '(' && opens_group(lexer, opener)) {
        token = (Token){TOKEN_OPEN, start, opener + 1};
        lexer->closes[lexer->depth++] = lexer->partners[opener];
    } else {
        token.end = word_end(lexer, limit);
        token.kind = word_kind((Text){text.data + start, token.end - start});
    }
    lexer->at = token.end;
    return token;
}
