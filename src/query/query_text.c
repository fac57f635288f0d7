// A query as text: made from arguments, and shown with the place of its error.
#include <sys/stat.h>
#include <utf8proc.h>

#include "base/file.h"
#include "base/quote.h"
#include "base/utf8.h"
#include "query/lexer.h"
#include "query/term.h"

// Bytes shown before and after the start of an error, which keeps a long query within a line.
enum { CONTEXT_BEFORE = 48, CONTEXT_AFTER = 72 };

void query_append_quoted(Buffer *text, Text word) {
    buffer_append_byte(text, '"');
    for (size_t i = 0; i < word.size; i++) {
        if (word.data[i] == '"')
            buffer_append_byte(text, '"');
        buffer_append_byte(text, word.data[i]);
    }
    buffer_append_byte(text, '"');
}

static bool exists(const char *path, FieldTakes takes) {
    Buffer resolved = {0};
    Error ignored;
    struct stat facts;
    bool found = file_append_resolved(&resolved, path, &ignored) == STATUS_OK &&
                 lstat(buffer_string(&resolved), &facts) == 0 && (takes == TAKES_PATH || S_ISDIR(facts.st_mode));
    buffer_free(&resolved);
    return found;
}

// Where the path starts in an argument such as `in:My Documents`, which has lost its quotes to the shell. Else 0.
static size_t unquoted_path_at(const char *argument) {
    size_t signs = strspn(argument, "!");
    FieldTakes takes;
    size_t at = signs + field_prefix_size(text_of(argument + signs), &takes);
    bool takes_path = takes == TAKES_FOLDER || takes == TAKES_PATH;
    return takes_path && strpbrk(argument + at, " \"|()") && exists(argument + at, takes) ? at : 0;
}

// Whether a query holds nothing but words.
static bool has_only_words(Text query) {
    Lexer lexer;
    lexer_start(&lexer, query);
    Token token = lexer_next(&lexer);
    while (token.kind == TOKEN_WORD)
        token = lexer_next(&lexer);
    return token.kind == TOKEN_END;
}

// The same for the phrase of `text:security deposit`.
static size_t unquoted_phrase_at(const char *argument) {
    size_t signs = strspn(argument, "!");
    size_t size = field_phrase_prefix_size(text_of(argument + signs));
    const char *phrase = argument + signs + size;
    bool is_phrase = size && *phrase != '(' && phrase[strspn(phrase, " ")] && !strpbrk(phrase, "\":") &&
                     strlen(argument) <= QUERY_MAX_SIZE && strpbrk(phrase, " \t\n") &&
                     has_only_words(text_of(argument + signs));
    return is_phrase ? signs + size : 0;
}

void query_join(Buffer *text, const char *const *arguments, size_t count, bool fixed) {
    for (size_t i = 0; i < count; i++) {
        if (i)
            buffer_append_byte(text, ' ');
        size_t plain = fixed ? 0 : max_u64(unquoted_path_at(arguments[i]), unquoted_phrase_at(arguments[i]));
        if (fixed || plain) {
            buffer_append(text, arguments[i], plain);
            query_append_quoted(text, text_of(arguments[i] + plain));
        } else {
            buffer_append_string(text, arguments[i]);
        }
    }
}

// Appends one character so that it is safe to show, and gives its columns.
static size_t append_shown(Buffer *out, Text bytes, uint32_t character) {
    size_t before = out->size;
    if (quote_is_unsafe(character)) {
        quote_append_escaped(out, bytes);
        return out->size - before;
    }
    buffer_append_text(out, bytes);
    return (size_t)utf8proc_charwidth((utf8proc_int32_t)character);
}

void query_append_pointer(Buffer *out, Text text, const QueryReport *report) {
    size_t indent = 2;
    size_t width = 0;
    buffer_append_string(out, "  ");
    if (report->error_at > CONTEXT_BEFORE) {
        buffer_append_string(out, "...");
        indent += 3;
    }
    size_t at = 0;
    while (at < text.size && at < report->error_at + CONTEXT_AFTER) {
        size_t start = at;
        uint32_t character = utf8_next(text.data, text.size, &at);
        if (start + CONTEXT_BEFORE < report->error_at)
            continue;
        size_t columns = append_shown(out, (Text){text.data + start, at - start}, character);
        if (at <= report->error_at)
            indent += columns;
        else if (start < report->error_at + report->error_size)
            width += columns;
    }
    buffer_printf(out, "%s\n%*s^", at < text.size ? "..." : "", (int)indent, "");
    for (size_t i = 1; i < width; i++)
        buffer_append_byte(out, '~');
    buffer_append_byte(out, '\n');
}
