// The table of fields, and the step from a word to the reader of its field.
#include "query/fields.h"

#include "base/quote.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "query/hints.h"
#include "query/term.h"
#include "query/unquoter.h"

typedef struct {
    QueryField shown;
    TermReader *read;  // NULL for one that only modifies the term after it
    unsigned modifier; // what it adds to the term
    unsigned allows;   // the modifiers that may stand before it
    bool takes_list;
} Field;

enum { ANY_MODIFIER = TERM_ON_PATH | TERM_HAS_CASE, ANY_SUBJECT = ANY_MODIFIER | TERM_ON_TARGET };

static const Field fields[] = {
    {{"re", NULL, "re:^lib.*\\.so$", "a PCRE2 pattern, anywhere in the name"},
     term_read_regex,
     TERM_IS_REGEX,
     ANY_SUBJECT},
    {{"glob", NULL, "glob:[abc].txt", "a glob, even without * or ?"}, term_read_glob, .allows = ANY_SUBJECT},
    {{"exact", NULL, "exact:Makefile", "the whole name"}, term_read_exact, .allows = ANY_SUBJECT},
    {{"fuzzy", NULL, "fuzzy:recieve", "names that contain the word, give or take typos"}, term_read_fuzzy},
    {{"abbr", NULL, "abbr:usrctl", "names that hold these characters in this order"},
     term_read_abbreviation,
     .allows = ANY_SUBJECT},
    {{"startwith", NULL, "startwith:img", "names that start with the text"}, term_read_start, .allows = TERM_HAS_CASE},
    {{"endwith", NULL, "endwith:.bak", "names that end with the text"}, term_read_end, .allows = TERM_HAS_CASE},
    {{"path", NULL, "path:backup", "the term after it, against the full path"}, NULL, TERM_ON_PATH, ANY_SUBJECT},
    {{"case", NULL, "case:README", "the term after it, on exact bytes"}, NULL, TERM_HAS_CASE, ANY_SUBJECT},
    {{"target", NULL, "target:python3", "links whose target fits the term after it"},
     NULL,
     TERM_ON_TARGET | TERM_ON_PATH,
     ANY_SUBJECT},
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
    {{"inlist", NULL, "inlist:/dev/null", "the paths that a file lists, and all beneath them", TAKES_PATH},
     term_read_listed},
    {{"size", NULL, "size:>1.5G", "a size, with < <= > >= = or as a range 1M..2M"}, term_read_column},
    {{"allocated", NULL, "allocated:>1G", "likewise, for the space taken on the disk"}, term_read_column},
    {{"entries", NULL, "entries:>10000", "folders, by the number of entries beneath them"}, term_read_column},
    {{"modified", "dm", "modified:7d", "modified at a date (2026-03) or within an age (7d)", TAKES_TEXT,
      term_period_name},
     term_read_column},
    {{"changed", NULL, "changed:today", "likewise, for the last change of status", TAKES_TEXT, term_period_name},
     term_read_column},
    {{"created", "dc", "created:>2025", "likewise, for the time of creation", TAKES_TEXT, term_period_name},
     term_read_column},
    {{"accessed", NULL, "accessed:>90d", "likewise, for the last reading", TAKES_TEXT, term_period_name},
     term_read_column},
    {{"newer", NULL, "newer:/etc/passwd", "modified later than this file", TAKES_PATH}, term_read_newer},
    {{"user", NULL, "user:root", "the owner, by name or number", TAKES_USER}, term_read_users, .takes_list = true},
    {{"group", NULL, "group:0", "the group, by name or number", TAKES_GROUP}, term_read_groups, .takes_list = true},
    {{"perm", NULL, "perm:-4000", "exactly (644), all (-644) or any (/644) of the bits"}, term_read_permissions},
    {{"depth", NULL, "depth:<=2", "levels below the root"}, term_read_column},
    {{"links", NULL, "links:>1", "the number of hard links"}, term_read_column},
    {{"inode", NULL, "inode:131074", "the number of the inode"}, term_read_inode},
    {{"samefile", NULL, "samefile:/etc/passwd", "the hard links to this file", TAKES_PATH}, term_read_same_file},
    {{"is", NULL, "is:hidden", "a state, such as empty, hidden, clutter or broken", TAKES_FIXED_VALUES,
      term_state_name},
     term_read_states,
     .takes_list = true},
    {{"content", NULL, "content:O_TMPFILE", "files that hold the text, or with re: the pattern"},
     term_read_content,
     .allows = TERM_HAS_CASE},
    {{"text", NULL, "text:\"security deposit\"", "documents that say this, or with re: the pattern"},
     term_read_text,
     .allows = TERM_HAS_CASE},
    {{"saved", NULL, "saved:photos", "a search that the configuration file names", TAKES_SAVED}, term_read_saved},
};

static const QuerySpelling spellings[] = {
    {"atime", "accessed"},   {"da", "accessed"},         {"mtime", "modified"}, {"datemodified", "modified"},
    {"ctime", "changed"},    {"datecreated", "created"}, {"owner", "user"},     {"uid", "user"},
    {"gid", "group"},        {"inum", "inode"},          {"regex", "re"},       {"infolder", "parent"},
    {"file", "type:file"},   {"folder", "type:dir"},     {"pic", "kind:image"}, {"video", "kind:video"},
    {"audio", "kind:audio"}, {"doc", "kind:doc"},        {"empty", "is:empty"},
};

// The fields of release 1.0, which a double colon opens too. Any other word before one, as in Text::Wrap, is text.
static const char *const first_fields[] = {"re",   "glob", "exact",  "fuzzy", "path",     "case", "ext",     "kind",
                                           "type", "in",   "parent", "size",  "modified", "dm",   "changed", "created",
                                           "dc",   "user", "group",  "perm",  "depth",    "is",   "content"};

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
    {"path:(a OR b)", "a field for each word of a group"},
};

const QueryField *query_field(size_t index) {
    return index < COUNT_OF(fields) ? &fields[index].shown : NULL;
}

const QueryForm *query_form(size_t index) {
    return index < COUNT_OF(forms) ? &forms[index] : NULL;
}

const QuerySpelling *query_spelling(size_t index) {
    return index < COUNT_OF(spellings) ? &spellings[index] : NULL;
}

Text field_label(Text word, const char *ends) {
    size_t size = 0;
    while (size < word.size && (uint8_t)(ascii_fold((uint8_t)word.data[size]) - 'a') < 26)
        size++;
    return (Text){word.data, size < word.size && strchr(ends, word.data[size]) ? size : 0};
}

static const QuerySpelling *find_spelling(Text label) {
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (term_is_word(label, spellings[i].name))
            return &spellings[i];
    return NULL;
}

static const Field *find_field(Text label) {
    const QuerySpelling *spelling = find_spelling(label);
    if (spelling)
        label = text_of(spelling->meaning);
    for (size_t i = 0; label.size && i < COUNT_OF(fields); i++) {
        const QueryField *shown = &fields[i].shown;
        if (term_is_word(label, shown->name) || (shown->alias && term_is_word(label, shown->alias)))
            return &fields[i];
    }
    return NULL;
}

bool field_exists(Text label) {
    return find_field(label) != NULL;
}

bool field_takes_list(const char *name) {
    const Field *field = name ? find_field(text_of(name)) : NULL;
    return field && field->takes_list;
}

// The label with which a word starts, if its colon may open a field. Else empty.
static Text opening_label(Text word) {
    Text label = field_label(word, ":");
    bool opens = label.size + 1 >= word.size || word.data[label.size + 1] != ':';
    for (size_t i = 0; !opens && i < COUNT_OF(first_fields); i++)
        opens = text_equal(label, text_of(first_fields[i]));
    return (Text){label.data, opens ? label.size : 0};
}

static Text after_label(Text word, Text label) {
    return (Text){word.data + label.size + 1, word.size - label.size - 1};
}

// What the fields at the start of a word come to.
typedef struct {
    const Field *last; // not counting the re: of content:re:; NULL if there is none
    unsigned modifiers;
    uint64_t conditions; // a bit for each of the spellings that stand for a term
    Text rest;
} Prefix;

_Static_assert(COUNT_OF(spellings) <= 64, "each spelling has a bit");

static Prefix read_prefix(Text word) {
    Prefix prefix = {.rest = word};
    for (Text label; (label = opening_label(prefix.rest)).size; prefix.rest = after_label(prefix.rest, label)) {
        const Field *field = find_field(label);
        const QuerySpelling *spelling = find_spelling(label);
        if (prefix.last && prefix.last->read) {
            bool reads_files = prefix.last->read == term_read_content || prefix.last->read == term_read_text;
            bool may_be_regex = reads_files && !(prefix.modifiers & TERM_IS_REGEX);
            if (!may_be_regex || !field || field->modifier != TERM_IS_REGEX || spelling)
                break;
            prefix.modifiers |= TERM_IS_REGEX;
        } else if (field) {
            prefix.last = field;
            prefix.modifiers |= field->modifier;
        } else if (spelling && strchr(spelling->meaning, ':')) {
            prefix.conditions |= UINT64_C(1) << (spelling - spellings);
        } else {
            break;
        }
    }
    return prefix;
}

bool field_starts_regex(Text word) {
    return read_prefix(word).modifiers & TERM_IS_REGEX;
}

size_t field_prefix_size(Text word, FieldTakes *takes) {
    Prefix prefix = read_prefix(word);
    if (takes)
        *takes = prefix.last ? prefix.last->shown.takes : TAKES_TEXT;
    return word.size - prefix.rest.size;
}

size_t field_phrase_prefix_size(Text word) {
    Prefix prefix = read_prefix(word);
    bool is_phrase = prefix.last && prefix.last->read == term_read_text && !(prefix.modifiers & TERM_IS_REGEX);
    return is_phrase ? word.size - prefix.rest.size : 0;
}

size_t field_group_prefix_size(Text word) {
    Prefix prefix = read_prefix(word);
    bool is_pattern = prefix.modifiers & TERM_IS_REGEX || (prefix.last && prefix.last->read == term_read_glob);
    return !is_pattern && prefix.rest.size && prefix.rest.data[0] == '(' ? word.size - prefix.rest.size : 0;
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

// The word with the fields of its groups before it. Without data if memory has run out.
static Text whole_word(const Term *term) {
    Text before = term->group_fields;
    char *whole = before.size ? arena_allocate(&term->draft->arena, before.size + term->source.size) : NULL;
    if (!whole)
        return before.size ? (Text){0} : term->source;
    memcpy(mempcpy(whole, before.data, before.size), term->source.data, term->source.size);
    return (Text){whole, before.size + term->source.size};
}

// A drive's letter and the scheme of an address do not look like a field.
static Status check_unknown_field(Term *term) {
    Text label = field_label(term->typed, ":");
    Text rest = label.size ? after_label(term->typed, label) : text_of("");
    if (!rest.size || strchr(":/\\", rest.data[0]))
        return STATUS_OK;
    term->unknown_field = label;
    size_t sign = (rest.data[0] == '<' || rest.data[0] == '>') + (rest.size > 1 && rest.data[1] == '=');
    if (!strchr("<>", rest.data[0]) || sign >= rest.size || !ascii_is_digit((uint8_t)rest.data[sign]))
        return STATUS_OK;
    Suggestion suggestion = {.typed = label};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        suggestion_consider(&suggestion, fields[i].shown.name);
    Text place = {term->value.data, label.size};
    if (suggestion.best)
        return term_fail(term, place, "there is no field %s; did you mean %s:?", quoted_text(label).text,
                         suggestion.best);
    return term_fail(term, place, "there is no field %s; to find this as text, quote it", quoted_text(label).text);
}

static Status read_plain(Term *term, DraftNode *node) {
    term->is_plain = true;
    TRY(check_unknown_field(term));
    if (term->field || !term_is_plain_word(term))
        return term_read_plain(term, node);
    WordMode mode = term->options->words;
    term->report->has_plain_words |= !term->negated;
    if (mode == WORDS_IN_PATH) {
        term->modifiers |= TERM_ON_PATH;
    } else if (mode != WORDS_IN_NAME && !term->negated) {
        // A word that is too long for typos stays as it is.
        Status status = (mode == WORDS_FUZZY ? term_read_fuzzy : term_read_abbreviation)(term, node);
        if (status != STATUS_BAD_INPUT) {
            term->widened_by = mode == WORDS_FUZZY ? "fuzzy:" : "abbr:";
            return status;
        }
    }
    return term_read_plain(term, node);
}

static const char *modifier_name(unsigned modifiers) {
    if (modifiers & TERM_ON_TARGET)
        return "target";
    return modifiers & TERM_ON_PATH ? "path" : "case";
}

static Status read_value(Term *term, const Field *field, DraftNode *node) {
    if (!term->value.size && !field)
        return error_set(term->error, STATUS_BAD_INPUT, "the quotes are empty; to find a quote, write \"\"\"\"");
    if (!term->value.size)
        return error_set(term->error, STATUS_BAD_INPUT, "%s: needs a value right after the colon, as in %s",
                         term->field, field->shown.example);
    unsigned refused = field ? term->modifiers & ANY_SUBJECT & ~field->allows : 0;
    if (refused)
        return error_set(term->error, STATUS_BAD_INPUT, "%s: does not apply to %s:; put plain text in quotes",
                         modifier_name(refused), term->field);
    TermReader *read = field ? field->read : NULL;
    TRY(read ? read(term, node) : read_plain(term, node));
    return term_note_word(term, read);
}

Status field_read_word(Term *term, DraftNode *node) {
    Text word = whole_word(term);
    if (!word.data)
        return error_no_memory(term->error);
    Prefix prefix = read_prefix(word);
    term->modifiers = prefix.modifiers;
    term->field = prefix.last ? prefix.last->shown.name : NULL;
    term->typed = prefix.rest;
    TRY(unquote_value(term, prefix.rest));
    term->report->error_at = term->start;
    term->report->error_size = term->source.size;
    *node = NODE_TRUE;
    if (prefix.last || prefix.rest.size)
        TRY(read_value(term, prefix.last, node));
    for (uint64_t left = prefix.conditions; left; left &= left - 1) {
        DraftNode condition = NODE_TRUE;
        TRY(term->read_query(term, text_of(spellings[__builtin_ctzll(left)].meaning), &condition));
        *node = draft_and(term->draft, condition, *node);
    }
    hints_check_word(term);
    return STATUS_OK;
}
