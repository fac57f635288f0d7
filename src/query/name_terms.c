// Terms on names, paths and contents: text, globs, regexes and typos.
#include "base/quote.h"
#include "base/text.h"
#include "pattern/automaton.h"
#include "pattern/fuzzy.h"
#include "pattern/glob.h"
#include "pattern/pcre.h"
#include "query/best_draft.h"
#include "query/expand.h"
#include "query/leaves.h"
#include "query/term.h"

static unsigned case_flag(const Term *term) {
    return term->modifiers & TERM_HAS_CASE ? LEAF_HAS_CASE : 0;
}

static bool has_slash(const Term *term) {
    return memchr(term->value.data, '/', term->value.size) != NULL;
}

// A term on the targets of links is compiled as one on paths, which checks it. Its pattern then takes that one's place.
static void aim_at_targets(const Term *term, Text pattern, unsigned flags, DraftNode *node) {
    if (term->modifiers & TERM_ON_TARGET)
        *node = term_link_leaf(term, SUBJECT_LINK_TARGET, flags, pattern);
}

static Status read_literal(const Term *term, bool on_path, unsigned flags, DraftNode *node) {
    Buffer typed = {0};
    Buffer key = {0};
    size_t expanded = 0;
    Status status = on_path ? expand_leading_folder(&typed, term->value, &expanded, term->error) : STATUS_OK;
    buffer_append(&typed, term->value.data + expanded, term->value.size - expanded);
    if (!case_flag(term))
        text_append_key(&key, buffer_text(&typed));
    Text text = buffer_text(case_flag(term) ? &typed : &key);
    if (status == STATUS_OK && (typed.failed || key.failed))
        status = error_no_memory(term->error);
    if (status == STATUS_OK && text.size > AUTOMATON_MAX_LITERAL)
        status = term_fail(term, term->value, "the path is longer than %d bytes", AUTOMATON_MAX_LITERAL);
    if (status == STATUS_OK) {
        *node = leaves_literal(term->draft, text, on_path, flags | case_flag(term));
        aim_at_targets(term, text, flags | case_flag(term), node);
    }
    buffer_free(&typed);
    buffer_free(&key);
    return status;
}

// Appends a byte of the value as glob_parse() takes it. Only glob: has escapes of its own and wildcards in quotes.
static void append_glob_byte(Buffer *glob, const Term *term, size_t at, bool verbatim) {
    if (!verbatim && (term->quoted[at] || term->value.data[at] == '\\'))
        glob_append_escaped(glob, (Text){term->value.data + at, 1});
    else
        buffer_append_byte(glob, term->value.data[at]);
}

// The part of the value that became the bytes from `first` up to `end` of its glob.
static Text part_of_value(const Term *term, bool verbatim, size_t expanded, size_t first, size_t end) {
    Buffer glob = {0};
    size_t at = expanded;
    for (; at < term->value.size && glob.size < first; at++)
        append_glob_byte(&glob, term, at, verbatim);
    Text part = {term->value.data + at, 0};
    for (; at < term->value.size && glob.size < end; at++, part.size++)
        append_glob_byte(&glob, term, at, verbatim);
    buffer_free(&glob);
    return part;
}

static Status read_glob(const Term *term, bool verbatim, DraftNode *node) {
    bool asked_for_path = term->modifiers & TERM_ON_PATH;
    Buffer folder = {0};
    Buffer glob = {0};
    size_t expanded = 0;
    Status status = expand_leading_folder(&folder, term->value, &expanded, term->error);
    glob_append_escaped(&glob, buffer_text(&folder));
    size_t start = glob.size;
    for (size_t at = expanded; at < term->value.size; at++)
        append_glob_byte(&glob, term, at, verbatim);
    if (status == STATUS_OK)
        status = buffer_status(&glob, term->error);
    if (status == STATUS_OK) {
        Text fault = buffer_text(&glob);
        unsigned flags = case_flag(term) | (asked_for_path ? LEAF_STAR_CROSSES : 0);
        status = leaves_glob(term->draft, fault, asked_for_path || has_slash(term), flags, node, &fault, term->error);
        aim_at_targets(term, buffer_text(&glob), flags | LEAF_IS_GLOB, node);
        size_t first = max_u64((size_t)(fault.data - glob.data), start) - start;
        if (status == STATUS_BAD_INPUT)
            term_place(term, part_of_value(term, verbatim, expanded, first, first + fault.size), status);
    }
    buffer_free(&folder);
    buffer_free(&glob);
    return status;
}

Status term_read_glob(const Term *term, DraftNode *node) {
    return read_glob(term, true, node);
}

static bool has_wildcard(const Term *term) {
    for (size_t at = 0; at < term->value.size; at++)
        if (!term->quoted[at] && (term->value.data[at] == '*' || term->value.data[at] == '?'))
            return true;
    return false;
}

bool term_is_plain_word(const Term *term) {
    return !has_wildcard(term) && !has_slash(term);
}

// The size of the value's leading folders, up to its first wildcard.
static size_t size_of_folders(const Term *term) {
    size_t size = 0;
    for (size_t at = 0; at < term->value.size && (term->quoted[at] || !strchr("*?", term->value.data[at])); at++)
        size = term->value.data[at] == '/' ? at + 1 : size;
    return size;
}

// Appends the glob for what the value means once the links among its leading folders are followed, if there are any.
static Status append_followed(Buffer *glob, const Term *term) {
    Text folders = {term->value.data, size_of_folders(term)};
    Buffer typed = {0};
    Buffer real = {0};
    size_t expanded = 0;
    Status status = expand_leading_folder(&typed, folders, &expanded, term->error);
    buffer_append(&typed, folders.data + expanded, folders.size - expanded);
    if (status == STATUS_OK && *buffer_string(&typed) == '/' && term->options->follow_links(typed.data, &real)) {
        glob_append_escaped(glob, buffer_text(&real));
        Text rest = {term->value.data + folders.size, term->value.size - folders.size};
        for (size_t at = folders.size; has_wildcard(term) && at < term->value.size; at++)
            append_glob_byte(glob, term, at, false);
        if (!has_wildcard(term)) {
            glob_append_escaped(glob, rest);
            buffer_append_byte(glob, '*');
        }
    }
    if (status == STATUS_OK && (typed.failed || real.failed || glob->failed))
        status = error_no_memory(term->error);
    buffer_free(&typed);
    buffer_free(&real);
    return status;
}

// A snapshot has real paths, so a path that leads through a link also matches what lies where it leads.
static Status add_followed(const Term *term, DraftNode *node) {
    if (!term->options->follow_links || term->options->for_hosts || term->modifiers & TERM_ON_TARGET ||
        !has_slash(term))
        return STATUS_OK;
    Buffer glob = {0};
    Status status = append_followed(&glob, term);
    if (status == STATUS_OK && glob.size) {
        bool crosses = term->modifiers & TERM_ON_PATH || !has_wildcard(term);
        Text fault = buffer_text(&glob);
        DraftNode followed;
        status = leaves_glob(term->draft, fault, true, case_flag(term) | (crosses ? LEAF_STAR_CROSSES : 0), &followed,
                             &fault, term->error);
        if (status == STATUS_OK)
            *node = draft_or(term->draft, *node, followed);
    }
    buffer_free(&glob);
    return term_place(term, term->value, status);
}

Status term_read_plain(const Term *term, DraftNode *node) {
    if (has_wildcard(term))
        TRY(read_glob(term, false, node));
    else
        TRY(read_literal(term, (term->modifiers & TERM_ON_PATH) || has_slash(term), 0, node));
    return add_followed(term, node);
}

Status term_read_exact(const Term *term, DraftNode *node) {
    bool on_path = term->modifiers & TERM_ON_PATH;
    return read_literal(term, on_path, LEAF_IS_WHOLE, node);
}

Status term_read_regex(const Term *term, DraftNode *node) {
    bool on_path = term->modifiers & TERM_ON_PATH;
    Text fault = term->value;
    Status status = leaves_regex(term->draft, term->value, on_path, case_flag(term), node, &fault, term->error);
    aim_at_targets(term, term->value, case_flag(term) | LEAF_IS_REGEX, node);
    return term_place(term, fault, status);
}

// A glob of the value's characters, with these wildcards before, between and after them.
static Status read_spread(const Term *term, const char *before, const char *between, const char *after,
                          DraftNode *node) {
    Buffer key = {0};
    Buffer glob = {0};
    // Characters must be composed before stars come between them.
    if (*between && !case_flag(term))
        text_append_key(&key, term->value);
    Text text = key.size ? buffer_text(&key) : term->value;
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        utf8_next(text.data, text.size, &at);
        buffer_append_string(&glob, start ? between : before);
        glob_append_escaped(&glob, (Text){text.data + start, at - start});
    }
    buffer_append_string(&glob, after);
    bool on_path = term->modifiers & TERM_ON_PATH || has_slash(term);
    unsigned flags = case_flag(term) | (on_path && *between ? LEAF_STAR_CROSSES : 0);
    Status status = key.failed || glob.failed ? error_no_memory(term->error) : STATUS_OK;
    if (status == STATUS_OK) {
        status = leaves_glob(term->draft, buffer_text(&glob), on_path, flags, node, &(Text){0}, term->error);
        aim_at_targets(term, buffer_text(&glob), flags | LEAF_IS_GLOB, node);
    }
    buffer_free(&key);
    buffer_free(&glob);
    return status;
}

Status term_read_abbreviation(const Term *term, DraftNode *node) {
    return read_spread(term, "*", "*", "*", node);
}

Status term_read_start(const Term *term, DraftNode *node) {
    return read_spread(term, "", "", "*", node);
}

Status term_read_end(const Term *term, DraftNode *node) {
    return read_spread(term, "*", "", "", node);
}

Status term_read_fuzzy(const Term *term, DraftNode *node) {
    Buffer key = {0};
    text_append_key(&key, term->value);
    Status status = buffer_status(&key, term->error);
    if (status == STATUS_OK && (!key.size || utf8_length(key.data, key.size) > FUZZY_MAX_LENGTH))
        status = term_fail(term, term->value, "a fuzzy: word has 1 to %d characters", FUZZY_MAX_LENGTH);
    if (status == STATUS_OK)
        *node = leaves_fuzzy(term->draft, buffer_text(&key));
    buffer_free(&key);
    return status;
}

Status term_note_word(const Term *term, TermReader *read) {
    bool is_loose = read == term_read_fuzzy || read == term_read_abbreviation || term->widened_by;
    bool is_text = read ? read == term_read_start || read == term_read_end : !has_wildcard(term);
    if (!term->best || term->negated || term->modifiers & TERM_ON_TARGET || !(is_loose || is_text))
        return STATUS_OK;
    return best_draft_add_word(term->best, term->value, is_loose) ? STATUS_OK : error_no_memory(term->error);
}

Status term_read_content(const Term *term, DraftNode *node) {
    unsigned flags = case_flag(term);
    if (term->modifiers & TERM_IS_REGEX) {
        uint32_t options = PCRE2_MULTILINE | (text_is_utf8(term->value) ? PCRE2_UTF | PCRE2_UCP : 0);
        pcre2_code *code = NULL;
        size_t at = 0;
        Status status = pcre_compile_text(term->value, options, false, &code, &at, term->error);
        pcre2_code_free(code);
        TRY(term_place(term, (Text){term->value.data + at, at < term->value.size}, status));
        flags |= LEAF_IS_REGEX;
    }
    *node = draft_leaf(term->draft, &(DraftLeaf){LEAF_CONTENT, .flags = flags, .text = term->value});
    return STATUS_OK;
}
