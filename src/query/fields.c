// The table of fields, and the step from a word to the reader of its field.
#include "query/fields.h"

#include "base/quote.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "query/term.h"
#include "query/unquoter.h"

typedef struct {
    QueryField shown;
    TermReader *read;  // NULL for one that only modifies the term after it
    unsigned modifier; // what it adds to the term
    unsigned allows;   // the modifiers that may stand before it
    bool takes_list;
} Field;

enum { ANY_MODIFIER = TERM_ON_PATH | TERM_HAS_CASE };

static const char *day_name(size_t index) {
    static const char *const names[] = {"today", "yesterday"};
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static const Field fields[] = {
    {{"re", NULL, "re:^lib.*\\.so$", "a PCRE2 pattern, anywhere in the name"},
     term_read_regex,
     TERM_IS_REGEX,
     ANY_MODIFIER},
    {{"glob", NULL, "glob:[abc].txt", "a glob, even without * or ?"}, term_read_glob, .allows = ANY_MODIFIER},
    {{"exact", NULL, "exact:Makefile", "the whole name"}, term_read_exact, .allows = ANY_MODIFIER},
    {{"fuzzy", NULL, "fuzzy:recieve", "names that contain the word, give or take typos"}, term_read_fuzzy},
    {{"path", NULL, "path:backup", "the term after it, against the full path"}, NULL, TERM_ON_PATH, ANY_MODIFIER},
    {{"case", NULL, "case:README", "the term after it, on exact bytes"}, NULL, TERM_HAS_CASE, ANY_MODIFIER},
    {{"ext", NULL, "ext:jpg,png", "non-folders with one of these extensions"},
     term_read_extensions,
     .allows = TERM_HAS_CASE,
     .takes_list = true},
    {{"kind", NULL, "kind:image", "image, video, audio, doc, archive or code", TAKES_FIXED_VALUES, term_kind_name},
     term_read_kinds,
     .takes_list = true},
    {{"type", NULL, "type:dir", "file, dir, link, fifo, socket, block or char", TAKES_FIXED_VALUES, term_type_name},
     term_read_types,
     .takes_list = true},
    {{"in", NULL, "in:~/src", "everything beneath a folder", TAKES_FOLDER}, term_read_beneath, .allows = ANY_MODIFIER},
    {{"parent", NULL, "parent:/etc", "the direct children of a folder", TAKES_FOLDER},
     term_read_children,
     .allows = ANY_MODIFIER},
    {{"size", NULL, "size:>1.5G", "a size, with < <= > >= = or as a range 1M..2M"}, term_read_column},
    {{"modified", "dm", "modified:7d", "modified at a date (2026-03) or within an age (7d)", TAKES_TEXT, day_name},
     term_read_column},
    {{"changed", NULL, "changed:today", "likewise, for the last change of status", TAKES_TEXT, day_name},
     term_read_column},
    {{"created", "dc", "created:>2025", "likewise, for the time of creation", TAKES_TEXT, day_name}, term_read_column},
    {{"user", NULL, "user:root", "the owner, by name or number", TAKES_USER}, term_read_users, .takes_list = true},
    {{"group", NULL, "group:0", "the group, by name or number", TAKES_GROUP}, term_read_groups, .takes_list = true},
    {{"perm", NULL, "perm:-4000", "exactly (644), all (-644) or any (/644) of the bits"}, term_read_permissions},
    {{"depth", NULL, "depth:<=2", "levels below the root"}, term_read_column},
    {{"is", NULL, "is:hidden", "empty, exec, hidden, member or offline", TAKES_FIXED_VALUES, term_state_name},
     term_read_states,
     .takes_list = true},
    {{"content", NULL, "content:O_TMPFILE", "files that hold the text, or with re: the pattern"},
     term_read_content,
     .allows = TERM_HAS_CASE},
};

static const QueryForm forms[] = {
    {"report", "names that contain the text"},
    {"\"annual report\"", "the same, with everything taken literally"},
    {"*.tar.*", "a glob over the whole name"},
    {"src/main", "full paths that contain the text"},
    {"src/*.c", "a glob over the end of the path; ** crosses folders"},
    {"a b", "both; also a AND b"},
    {"a|b", "either; also a OR b. It binds tighter than AND"},
    {"!a", "not; also NOT a"},
    {"!(a b)", "a group"},
};

// What other tools call our fields.
static const char *const foreign_names[][2] = {
    {"regex", "re"},      {"regexp", "re"},     {"extension", "ext"}, {"mtime", "modified"}, {"date", "modified"},
    {"ctime", "changed"}, {"btime", "created"}, {"owner", "user"},    {"mode", "perm"},      {"folder", "in"},
    {"dir", "in"},        {"name", "exact"},    {"filetype", "ext"},  {"wfn", "exact"},
};

const QueryField *query_field(size_t index) {
    return index < COUNT_OF(fields) ? &fields[index].shown : NULL;
}

const QueryForm *query_form(size_t index) {
    return index < COUNT_OF(forms) ? &forms[index] : NULL;
}

// The letters that start the word, if one of `ends` follows them. Else empty.
static Text label_before(Text word, const char *ends) {
    size_t size = 0;
    while (size < word.size && (uint8_t)(ascii_fold((uint8_t)word.data[size]) - 'a') < 26)
        size++;
    return (Text){word.data, size < word.size && strchr(ends, word.data[size]) ? size : 0};
}

static const Field *find_field(Text label) {
    for (size_t i = 0; label.size && i < COUNT_OF(fields); i++) {
        const QueryField *shown = &fields[i].shown;
        if (term_is_word(label, shown->name) || (shown->alias && term_is_word(label, shown->alias)))
            return &fields[i];
    }
    return NULL;
}

// Takes a field and its colon off the start of `word`, if it has one.
static const Field *take_field(Text *word) {
    Text label = label_before(*word, ":");
    const Field *field = find_field(label);
    if (field)
        *word = (Text){word->data + label.size + 1, word->size - label.size - 1};
    return field;
}

// Takes all the fields off a word. Gives the last, not counting the re: of content:re:, or NULL.
static const Field *take_fields(Text *word, unsigned *modifiers) {
    const Field *last = NULL;
    for (const Field *field; (!last || !last->read) && (field = take_field(word)); last = field)
        *modifiers |= field->modifier;
    Text rest = *word;
    const Field *inner = last && last->read == term_read_content ? take_field(&rest) : NULL;
    if (inner && inner->modifier == TERM_IS_REGEX) {
        *modifiers |= TERM_IS_REGEX;
        *word = rest;
    }
    return last;
}

bool field_starts_regex(Text word) {
    unsigned modifiers = 0;
    take_fields(&word, &modifiers);
    return modifiers & TERM_IS_REGEX;
}

size_t field_prefix_size(Text word, FieldTakes *takes) {
    Text rest = word;
    const Field *field = take_field(&rest);
    if (takes)
        *takes = field ? field->shown.takes : TAKES_TEXT;
    return word.size - rest.size;
}

bool field_takes_list(Text word) {
    const Field *field = take_field(&word);
    return field && field->takes_list;
}

// Hints at the field that a word without one may have been meant to have.
static void hint_at_field(const Term *term, Text word) {
    enum { SHORTEST = 3 };
    Text label = label_before(word, ":");
    if (label.size < SHORTEST || label.size + 1 == word.size || word.data[label.size + 1] == ':')
        return;
    const char *meant = NULL;
    for (size_t i = 0; !meant && i < COUNT_OF(foreign_names); i++)
        meant = term_is_word(label, foreign_names[i][0]) ? foreign_names[i][1] : NULL;
    for (size_t i = 0; !meant && i < COUNT_OF(fields); i++)
        if (strlen(fields[i].shown.name) >= SHORTEST && suggestion_distance(label, text_of(fields[i].shown.name)) <= 1)
            meant = fields[i].shown.name;
    if (meant)
        term_hint(term, "%.*s: is no field, so %s is plain text; did you mean %s:?", (int)label.size, label.data,
                  quoted_text(word).text, meant);
}

// Notices size>1M. Not type=a, which is how data sets name their folders.
static void hint_at_colon(const Term *term, Text word) {
    Text label = label_before(word, "<>");
    const Field *field = find_field(label);
    if (field)
        term_hint(term, "%s is plain text; for the field, put a colon after %s", quoted_text(word).text,
                  field->shown.name);
}

// Fills the term's value from `typed`, the end of its source.
static Status unquote_value(Term *term, Text typed) {
    char *bytes = arena_allocate(&term->draft->arena, typed.size + 1);
    bool *quoted = arena_allocate(&term->draft->arena, typed.size + 1);
    uint16_t *places = arena_allocate(&term->draft->arena, (typed.size + 1) * sizeof *places);
    if (!bytes || !quoted || !places)
        return error_no_memory(term->error);
    size_t start = term->start + term->source.size - typed.size;
    size_t size = 0;
    Unquoter unquoter = {.text = typed};
    for (int byte; (byte = unquoter_next(&unquoter)) >= 0; size++) {
        bytes[size] = (char)byte;
        quoted[size] = unquoter.quoted;
        places[size] = (uint16_t)(start + unquoter.at - 1);
    }
    places[size] = (uint16_t)(start + typed.size);
    term->value = (Text){bytes, size};
    term->quoted = quoted;
    term->places = places;
    return STATUS_OK;
}

Status field_read_word(Term *term, DraftNode *node) {
    Text typed = term->source;
    const Field *field = take_fields(&typed, &term->modifiers);
    term->field = field ? field->shown.name : NULL;
    TRY(unquote_value(term, typed));
    term->report->error_at = term->start;
    term->report->error_size = term->source.size;
    if (!term->value.size && !field)
        return error_set(term->error, STATUS_BAD_INPUT, "the quotes are empty; to find a quote, write \"\"\"\"");
    if (!term->value.size)
        return error_set(term->error, STATUS_BAD_INPUT, "%s: needs a value right after the colon, as in %s",
                         term->field, field->shown.example);
    unsigned refused = field ? term->modifiers & ANY_MODIFIER & ~field->allows : 0;
    if (refused)
        return error_set(term->error, STATUS_BAD_INPUT, "%s: does not apply to %s:; put plain text in quotes",
                         refused & TERM_ON_PATH ? "path" : "case", term->field);
    if (field && field->read)
        return field->read(term, node);
    hint_at_field(term, typed);
    hint_at_colon(term, typed);
    return term_read_plain(term, node);
}
