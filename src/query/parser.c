// The grammar, from the loosest binding to the tightest:
//
//     all    = either { [AND] either }
//     either = signed { OR signed }
//     signed = { NOT } ( WORD | OPEN all CLOSE )
//
// The fields before a parenthesis are put before each word of its group.
#include <stdlib.h>

#include "base/quote.h"
#include "query/best_draft.h"
#include "query/hints.h"
#include "query/lexer.h"
#include "query/term.h"

// What a query shares with those that its words stand for.
typedef struct {
    Draft draft;
    BestOrder *best;
    const QueryOptions *options;
    uint32_t terms;
    uint32_t levels;
    bool negated;
} Compilation;

typedef struct {
    Compilation *whole;
    QueryReport *report;
    Error *error;
    bool in_saved;
    Lexer *lexer;
    Token previous;
    Token token;
    Buffer group_fields;
} QueryParser;

static Status parse_all(QueryParser *parser, DraftNode *node);
static Status parse_text(QueryParser *parser, Text text, DraftNode *root);

static void advance(QueryParser *parser) {
    parser->previous = parser->token;
    parser->token = lexer_next(parser->lexer);
}

static Text token_text(const QueryParser *parser, Token token) {
    return (Text){parser->lexer->text.data + token.start, token.end - token.start};
}

// Gives the place of an error that has its message.
static Status fail_at(QueryReport *report, size_t start, size_t end, Status status) {
    report->error_at = start;
    report->error_size = end - start;
    return status;
}

static Status fail_missing_term(const QueryParser *parser) {
    bool after = parser->previous.kind != TOKEN_END && parser->previous.kind != TOKEN_OPEN;
    Token token = after || parser->token.kind == TOKEN_END ? parser->previous : parser->token;
    const char *side = token.start == parser->token.start ? "before" : "after";
    return fail_at(parser->report, token.start, token.end,
                   error_set(parser->error, STATUS_BAD_INPUT, "a term is missing %s %s; to find it as text, quote it",
                             side, quoted_text(token_text(parser, token)).text));
}

// It counts as a level, which also ends a saved search that leads back to itself.
static Status read_inner_query(const Term *term, Text text, DraftNode *node) {
    const QueryParser *outer = term->parser;
    Compilation *whole = outer->whole;
    if (whole->levels > QUERY_MAX_LEVELS)
        return error_set(outer->error, STATUS_BAD_INPUT, "it names itself, or the query has more than %d levels",
                         QUERY_MAX_LEVELS);
    QueryParser parser = {whole, outer->report, outer->error, .in_saved = true};
    whole->levels++;
    Status status = parse_text(&parser, text, node);
    whole->levels--;
    return status;
}

static Status parse_word(QueryParser *parser, DraftNode *node) {
    Compilation *whole = parser->whole;
    Token word = parser->token;
    if (whole->terms == QUERY_MAX_TERMS)
        return fail_at(parser->report, word.start, word.end,
                       error_set(parser->error, STATUS_BAD_INPUT, "the query has more than %d terms", QUERY_MAX_TERMS));
    whole->draft.term = whole->terms++;
    Term term = {.draft = &whole->draft,
                 .best = whole->best,
                 .report = parser->report,
                 .error = parser->error,
                 .now = whole->options->now,
                 .options = whole->options,
                 .read_query = read_inner_query,
                 .parser = parser,
                 .query = parser->lexer->text,
                 .source = token_text(parser, word),
                 .start = word.start,
                 .group_fields = buffer_text(&parser->group_fields),
                 .negated = whole->negated,
                 .in_saved = parser->in_saved};
    TRY(field_read_word(&term, node));
    advance(parser);
    return STATUS_OK;
}

static Status parse_group(QueryParser *parser, DraftNode *node) {
    Token open = parser->token;
    if (++parser->whole->levels > QUERY_MAX_LEVELS)
        return fail_at(
            parser->report, open.start, open.end,
            error_set(parser->error, STATUS_BAD_INPUT, "the query has more than %d levels", QUERY_MAX_LEVELS));
    size_t outer_fields = parser->group_fields.size;
    buffer_append(&parser->group_fields, token_text(parser, open).data, open.end - open.start - 1);
    TRY(buffer_status(&parser->group_fields, parser->error));
    advance(parser);
    TRY(parse_all(parser, node));
    parser->group_fields.size = outer_fields;
    parser->whole->levels--;
    if (parser->token.kind != TOKEN_CLOSE)
        return fail_at(
            parser->report, open.start, open.end,
            error_set(parser->error, STATUS_BAD_INPUT, "this '(' is never closed; to find it as text, quote it"));
    advance(parser);
    return STATUS_OK;
}

static Status parse_signed(QueryParser *parser, DraftNode *node) {
    bool negated = false;
    for (; parser->token.kind == TOKEN_NOT; advance(parser))
        negated = !negated;
    if (parser->token.kind != TOKEN_WORD && parser->token.kind != TOKEN_OPEN)
        return fail_missing_term(parser);
    parser->whole->negated ^= negated;
    TRY(parser->token.kind == TOKEN_WORD ? parse_word(parser, node) : parse_group(parser, node));
    parser->whole->negated ^= negated;
    if (negated)
        *node = draft_not(&parser->whole->draft, *node);
    return STATUS_OK;
}

static Status parse_either(QueryParser *parser, DraftNode *node) {
    TRY(parse_signed(parser, node));
    while (parser->token.kind == TOKEN_OR) {
        advance(parser);
        DraftNode other = NODE_FALSE;
        TRY(parse_signed(parser, &other));
        *node = draft_or(&parser->whole->draft, *node, other);
    }
    return STATUS_OK;
}

static Status parse_all(QueryParser *parser, DraftNode *node) {
    TRY(parse_either(parser, node));
    while (parser->token.kind != TOKEN_END && parser->token.kind != TOKEN_CLOSE) {
        if (parser->token.kind == TOKEN_AND)
            advance(parser);
        DraftNode other = NODE_TRUE;
        TRY(parse_either(parser, &other));
        *node = draft_and(&parser->whole->draft, *node, other);
    }
    return STATUS_OK;
}

static Status lex_and_parse(QueryParser *parser, Text text, DraftNode *root) {
    if (text.size > QUERY_MAX_SIZE)
        return fail_at(parser->report, QUERY_MAX_SIZE, text.size,
                       error_set(parser->error, STATUS_BAD_INPUT, "the query is longer than 4,096 bytes"));
    const char *nul = text.size ? memchr(text.data, 0, text.size) : NULL;
    if (nul)
        return fail_at(parser->report, (size_t)(nul - text.data), (size_t)(nul - text.data) + 1,
                       error_set(parser->error, STATUS_BAD_INPUT, "the query holds a NUL byte, which no name can"));
    lexer_start(parser->lexer, text);
    if (parser->lexer->open_quote < text.size)
        return fail_at(parser->report, parser->lexer->open_quote, text.size,
                       error_set(parser->error, STATUS_BAD_INPUT,
                                 "this quote is never closed; inside quotes, \"\" stands for one"));
    advance(parser);
    return parser->token.kind == TOKEN_END ? STATUS_OK : parse_all(parser, root);
}

static Status parse_text(QueryParser *parser, Text text, DraftNode *root) {
    *root = NODE_TRUE;
    if (!(parser->lexer = malloc(sizeof *parser->lexer)))
        return error_no_memory(parser->error);
    Status status = lex_and_parse(parser, text, root);
    buffer_free(&parser->group_fields);
    free(parser->lexer);
    return status;
}

// Adds what the options ask for besides the text.
static DraftNode restrict_matches(Compilation *whole, DraftNode root) {
    const QueryOptions *options = whole->options;
    Draft *draft = &whole->draft;
    draft->term = whole->terms;
    if (options->hide_clutter)
        root = draft_and(draft, draft_bits(draft, COLUMN_FLAGS, ENTRY_CLUTTER, 0, true), root);
    if (!options->within)
        return root;
    DraftLeaf within = {options->children_only ? LEAF_CHILD : LEAF_BENEATH, .text = text_of(options->within)};
    return draft_and(draft, draft_leaf(draft, &within), root);
}

static Status finish(Compilation *whole, DraftNode root, Plan **plan, Error *error) {
    enum { CLOCK_SKEW = 86400 };
    const QueryOptions *options = whole->options;
    Buffer best = {0};
    if (whole->best) {
        whole->best->latest = (options->now > 0 ? options->now : 0) + CLOCK_SKEW;
        whole->best->by_recency = whole->terms == 0;
        best_draft_finish(&best, whole->best, options->visits);
        whole->draft.best = buffer_text(&best);
        whole->draft.failed |= best.failed;
    }
    Status status = draft_finish(&whole->draft, restrict_matches(whole, root), options->order, plan, error);
    buffer_free(&best);
    return status;
}

Status query_compile(Text text, const QueryOptions *options, Plan **plan, QueryReport *report, Error *error) {
    QueryReport unread = {0};
    BestOrder best = {0};
    Compilation whole = {.options = options};
    if (options->order && order_has(options->order, SORT_BEST))
        whole.best = &best;
    QueryParser parser = {&whole, report ? report : &unread, error};
    parser.report->has_plain_words = false;
    DraftNode root = NODE_TRUE;
    Status status = parse_text(&parser, text, &root);
    if (status == STATUS_OK) {
        fail_at(parser.report, 0, 0, STATUS_OK);
        hints_finish(parser.report, text);
        status = finish(&whole, root, plan, error);
    }
    draft_free(&whole.draft);
    buffer_free(&unread.hints);
    return status;
}
