// Each row of the table knows one slip, and writes the word as it was probably meant. A slip that is almost never
// meant is reported at once. The others are fine ways to spell a name, so they only go into the corrected query, which
// the command line tries when nothing has matched.
#include "query/hints.h"

#include <stdio.h>

#include "base/quote.h"
#include "base/suggest.h"

// A word, and the query's text that a correction replaces: the word, and perhaps what follows it.
typedef struct {
    const Term *term;
    Text fields; // as typed, with their colons
    Text typed;  // the rest of the word
    bool plain;  // text or a glob, with no quotes
    size_t size;
    Buffer out; // starts with `fields`
} Correction;

static bool has(Text text, const char *part) {
    return memmem(text.data, text.size, part, strlen(part)) != NULL;
}

static bool has_any(Text text, const char *bytes) {
    for (; *bytes; bytes++)
        if (memchr(text.data, *bytes, text.size))
            return true;
    return false;
}

static bool starts_with(Text text, const char *start) {
    return text.size >= strlen(start) && !memcmp(text.data, start, strlen(start));
}

static Text after(Text text, size_t size) {
    return (Text){text.data + size, text.size - size};
}

static bool field_is(const Correction *word, const char *name) {
    return word->term->field && strcmp(word->term->field, name) == 0;
}

static bool replace(Correction *word, const char *start, Text rest) {
    buffer_append_string(&word->out, start);
    buffer_append_text(&word->out, rest);
    return true;
}

static void append_replacing(Buffer *out, Text text, char old, char new) {
    for (size_t i = 0; i < text.size; i++)
        buffer_append_byte(out, (char)(text.data[i] == old ? new : text.data[i]));
}

static bool correct_field(Correction *word) {
    // What other tools call our fields.
    static const char *const foreign_names[][2] = {
        {"regexp", "re"}, {"extension", "ext"}, {"date", "modified"}, {"btime", "created"}, {"mode", "perm"},
        {"dir", "in"},    {"name", "exact"},    {"filetype", "ext"},  {"wfn", "exact"},
    };
    enum { SHORTEST = 3 };
    Text label = word->term->unknown_field;
    const char *meant = NULL;
    for (size_t i = 0; label.size && !meant && i < COUNT_OF(foreign_names); i++)
        meant = term_is_word(label, foreign_names[i][0]) ? foreign_names[i][1] : NULL;
    const QueryField *field = NULL;
    for (size_t i = 0; label.size >= SHORTEST && !meant && (field = query_field(i)); i++)
        if (strlen(field->name) >= SHORTEST && suggestion_distance(label, text_of(field->name)) <= 1)
            meant = field->name;
    return meant && replace(word, meant, after(word->typed, label.size));
}

// size>1M. Not type=a, which is how data sets name their folders.
static bool correct_colon(Correction *word) {
    Text label = field_label(word->typed, "<>");
    if (!word->plain || !field_exists(label))
        return false;
    buffer_append_text(&word->out, label);
    return replace(word, ":", after(word->typed, label.size));
}

static bool correct_group(Correction *word) {
    bool glued =
        starts_with(word->typed, "AND(") || starts_with(word->typed, "OR(") || starts_with(word->typed, "NOT(");
    if (!glued || word->term->field)
        return false;
    Text operator= field_label(word->typed, "(");
    buffer_append_text(&word->out, operator);
    Text rest = after(word->typed, operator.size);
    // Parentheses around one word would be part of a name.
    if (rest.size > 2 && memchr(rest.data, ')', rest.size) == rest.data + rest.size - 1)
        rest = (Text){rest.data + 1, rest.size - 2};
    return replace(word, " ", rest);
}

// ext:jpg|pdf.
static bool correct_list(Correction *word) {
    const Term *term = word->term;
    Text rest = after(term->query, term->start + term->source.size);
    size_t size = 0;
    while (word->fields.size && field_takes_list(term->field) && size < rest.size && rest.data[size] == '|') {
        size_t end = size + 1;
        while (end < rest.size && !strchr(" |()!:*\"", rest.data[end]))
            end++;
        if (end == size + 1 || (end < rest.size && !strchr(" |)", rest.data[end])))
            break;
        size = end;
    }
    word->size += size;
    append_replacing(&word->out, (Text){word->typed.data, word->typed.size + size}, '|', ',');
    return size > 0;
}

static bool correct_extension(Correction *word) {
    for (size_t i = 0; i < word->typed.size; i++)
        if (word->typed.data[i] != '*' || i + 1 == word->typed.size || word->typed.data[i + 1] != '.')
            buffer_append_byte(&word->out, word->typed.data[i]);
    bool is_extension = field_is(word, "ext") && has(word->typed, "*");
    if (is_extension && has(after(buffer_text(&word->out), word->fields.size), "*")) {
        word->out.size = 0;
        return word->fields.size && replace(word, "*.", word->typed);
    }
    return is_extension;
}

static bool correct_name_with_slash(Correction *word) {
    bool on_name = (field_is(word, "exact") || (field_is(word, "re") && !has_any(word->typed, "[|"))) &&
                   !(word->term->modifiers & TERM_ON_PATH);
    word->out.size = 0;
    return on_name && word->fields.size && has(word->typed, "/") && replace(word, "path:", word->term->source);
}

static bool is_glob(const Correction *word) {
    return word->plain && has_any(word->typed, "*?");
}

// *.{c,h}.
static bool correct_braces(Correction *word) {
    Text typed = word->typed;
    const char *end = typed.data + typed.size;
    const char *open = word->plain ? memchr(typed.data, '{', typed.size) : NULL;
    const char *close = open ? memchr(open, '}', (size_t)(end - open)) : NULL;
    if (!close || !memchr(open, ',', (size_t)(close - open)))
        return false;
    buffer_append_byte(&word->out, '(');
    for (const char *item = open + 1, *stop = item; stop < close; item = stop + 1) {
        stop = item + strcspn(item, ",}");
        buffer_printf(&word->out, "%.*s%.*s%.*s%c", (int)(open - typed.data), typed.data, (int)(stop - item), item,
                      (int)(end - close - 1), close + 1, stop < close ? '|' : ')');
    }
    return true;
}

static bool correct_glob_braces(Correction *word) {
    return is_glob(word) && correct_braces(word);
}

static bool correct_closing_slash(Correction *word) {
    if (!is_glob(word) || word->typed.data[word->typed.size - 1] != '/')
        return false;
    word->out.size = 0;
    buffer_printf(&word->out, "(%.*s type:dir)", (int)word->term->source.size - 1, word->term->source.data);
    return true;
}

static bool correct_backslashes(Correction *word) {
    append_replacing(&word->out, word->typed, '\\', '/');
    return word->term->is_plain && has(word->typed, "\\");
}

static bool correct_drive(Correction *word) {
    Text value = word->term->value;
    return value.size > 2 && (starts_with(after(value, 1), ":\\") || starts_with(value, "\\\\")) &&
           correct_backslashes(word);
}

static bool correct_regex(Correction *word) {
    static const char *const signs[] = {".*", ".+", "\\.", "\\d", "\\w", "\\s", "\\b", "]+", "]{"};
    Text typed = word->typed;
    bool reads_files = field_is(word, "content") || field_is(word, "text");
    if (!word->plain && !(reads_files && !(word->term->modifiers & TERM_IS_REGEX)))
        return false;
    bool is_regex = typed.data[0] == '^' || typed.data[typed.size - 1] == '$';
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        is_regex |= has(typed, signs[i]);
    return is_regex && replace(word, word->plain && has(typed, "/") ? "path:re:" : "re:", typed);
}

// [Group]*.mkv.
static bool correct_brackets(Correction *word) {
    for (size_t i = 0; i < word->typed.size; i++)
        buffer_printf(&word->out, word->typed.data[i] == '[' ? "[%c]" : "%c", word->typed.data[i]);
    return is_glob(word) && has(word->typed, "[") && has(word->typed, "]");
}

// img[0-9].jpg.
static bool correct_class(Correction *word) {
    return word->plain && has(word->typed, "[") && has(word->typed, "]") && replace(word, "glob:", word->typed);
}

static bool correct_operator(Correction *word) {
    static const char *const operators[][2] = {
        {"&&", "AND"}, {"&", "AND"}, {"and", "AND"}, {"or", "OR"}, {"not", "NOT"}};
    for (size_t i = 0; !word->term->field && i < COUNT_OF(operators); i++)
        if (text_equal(word->typed, text_of(operators[i][0])))
            return replace(word, operators[i][1], text_of(""));
    return false;
}

static bool correct_dash(Correction *word) {
    return !word->term->field && word->term->start && word->typed.size > 1 && word->typed.data[0] == '-' &&
           replace(word, "!", after(word->typed, 1));
}

static bool correct_file_address(Correction *word) {
    if (!starts_with(word->term->source, "file:///"))
        return false;
    Text path = after(word->term->source, strlen("file://"));
    word->out.size = 0;
    buffer_append_byte(&word->out, '"');
    for (size_t i = 0; i < path.size; i++) {
        unsigned byte = (uint8_t)path.data[i];
        int used = 0;
        if (byte == '%' && i + 2 < path.size && sscanf(path.data + i + 1, "%2x%n", &byte, &used) == 1)
            i += (size_t)used;
        buffer_printf(&word->out, byte == '"' ? "\"%c" : "%c", byte);
    }
    return replace(word, "\"", text_of(""));
}

typedef enum { WHEN_NOTHING_MATCHES, AT_ONCE } Urgency;

// The first row that applies counts.
static const struct {
    bool (*correct)(Correction *word);
    Urgency urgency;
    const char *reason;
} slips[] = {
    {correct_field, AT_ONCE, "a word that starts with no known field is plain text"},
    {correct_colon, AT_ONCE, "a field needs a colon"},
    {correct_group, AT_ONCE, "a group needs a space after the operator"},
    {correct_list, AT_ONCE, "a word after | is plain text"},
    {correct_extension, AT_ONCE, "ext: takes no wildcards"},
    {correct_name_with_slash, AT_ONCE, "names hold no slash"},
    {correct_glob_braces, AT_ONCE, "braces are plain text"},
    {correct_closing_slash, AT_ONCE, "no path ends in a slash"},
    {correct_drive, AT_ONCE, "to match the backslashes of a Windows path, write slashes"},
    {correct_file_address, WHEN_NOTHING_MATCHES, "an address is not a path"},
    {correct_braces, WHEN_NOTHING_MATCHES, "braces are plain text"},
    {correct_regex, WHEN_NOTHING_MATCHES, "a regular expression needs re:"},
    {correct_backslashes, WHEN_NOTHING_MATCHES, "to match the backslashes of a Windows path, write slashes"},
    {correct_brackets, WHEN_NOTHING_MATCHES, "in a glob, brackets are a class"},
    {correct_class, WHEN_NOTHING_MATCHES, "without * or ?, brackets are plain text"},
    {correct_operator, WHEN_NOTHING_MATCHES, "the operators are AND, OR and NOT, in capitals"},
    {correct_dash, WHEN_NOTHING_MATCHES, "a word is left out with !"},
};

static void put_correction(const Correction *word, const char *reason) {
    const Term *term = word->term;
    QueryCorrection *corrected = term->report->corrected;
    if (!corrected || term->in_saved || term->start < corrected->copied)
        return;
    buffer_append(&corrected->text, term->query.data + corrected->copied, term->start - corrected->copied);
    buffer_append_text(&corrected->text, buffer_text(&word->out));
    corrected->text.failed |= word->out.failed;
    corrected->copied = term->start + word->size;
    corrected->reason = corrected->reason ? corrected->reason : reason;
}

// Spells out the field that the query's options gave a plain word.
static void spell_out_widening(Correction *word) {
    if (word->term->widened_by && replace(word, word->term->widened_by, word->typed))
        put_correction(word, "");
}

static void check_unknown_field(const Term *term) {
    Text label = term->unknown_field;
    if (term->negated) {
        term_hint(term, "%.*s: is not a field, so this leaves out only names that contain the text %s", (int)label.size,
                  label.data, quoted_text(term->value).text);
    } else if (!term->in_saved && !term->report->unknown_size) {
        term->report->unknown_at = term->start + term->source.size - term->typed.size;
        term->report->unknown_size = label.size;
    }
}

void hints_check_word(const Term *term) {
    if (!term->typed.size || term->typed.size > term->source.size)
        return;
    Text typed = after(term->source, term->source.size - term->typed.size);
    Correction word = {
        term, {term->source.data, term->source.size - typed.size}, typed, term->is_plain && !has(typed, "\"")};
    size_t row = 0;
    for (; row < COUNT_OF(slips); row++) {
        word.size = term->source.size;
        word.out.size = 0;
        buffer_append_text(&word.out, word.fields);
        if (slips[row].correct(&word))
            break;
    }
    bool hinted = row < COUNT_OF(slips) && slips[row].urgency == AT_ONCE;
    if (hinted) {
        Buffer shown = {0};
        quote_append(&shown, buffer_text(&word.out));
        term_hint(term, "%s; did you mean %s?", slips[row].reason, buffer_string(&shown));
        buffer_free(&shown);
    } else if (term->unknown_field.size) {
        check_unknown_field(term);
    }
    if (term->options->words >= WORDS_ABBREVIATED) {
        word.size = term->source.size;
        word.out.size = word.fields.size;
        spell_out_widening(&word);
    } else if (row < COUNT_OF(slips)) {
        put_correction(&word, slips[row].reason);
    }
    buffer_free(&word.out);
}

void hints_finish(QueryReport *report, Text query) {
    if (report->corrected)
        buffer_append_text(&report->corrected->text, after(query, report->corrected->copied));
}
