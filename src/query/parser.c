// The grammar, from the loosest binding to the tightest:
//
//     all    = either { [AND] either }
//     either = signed { OR signed }
//     signed = { NOT } ( WORD | OPEN all CLOSE )
#include "base/quote.h"
#include "query/lexer.h"
#include "query/term.h"

typedef struct {
    Draft draft;
    int64_t now;
    QueryReport *report;
    Error *error;
    Token previous;
    Token token;
    uint32_t terms;
    Lexer *lexer;
} QueryParser;

static Status parse_all(QueryParser *parser, DraftNode *node);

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

// Notices NOT(a b), in which the parenthesis is text.
static void hint_at_operator(QueryParser *parser, Text word) {
    static const char *const operators[] = {"AND", "OR", "NOT"};
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        size_t size = strlen(operators[i]);
        if (word.size > size && !memcmp(word.data, operators[i], size) && word.data[size] == '(')
            buffer_printf(&parser->report->hints, "%s is plain text; for a group, put a space after %s\n",
                          quoted_text(word).text, operators[i]);
    }
}

static Status parse_word(QueryParser *parser, DraftNode *node) {
    Token word = parser->token;
    if (parser->terms == QUERY_MAX_TERMS)
        return fail_at(parser->report, word.start, word.end,
                       error_set(parser->error, STATUS_BAD_INPUT, "the query has more than %d terms", QUERY_MAX_TERMS));
    parser->draft.term = parser->terms++;
    Term term = {&parser->draft, parser->report, parser->error, parser->now, token_text(parser, word), word.start};
    hint_at_operator(parser, term.source);
    TRY(field_read_word(&term, node));
    advance(parser);
    return STATUS_OK;
}

static Status parse_group(QueryParser *parser, DraftNode *node) {
    Token open = parser->token;
    if (parser->lexer->depth > QUERY_MAX_LEVELS)
        return fail_at(
            parser->report, open.start, open.end,
            error_set(parser->error, STATUS_BAD_INPUT, "the query has more than %d levels", QUERY_MAX_LEVELS));
    advance(parser);
    TRY(parse_all(parser, node));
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
    TRY(parser->token.kind == TOKEN_WORD ? parse_word(parser, node) : parse_group(parser, node));
    if (negated)
        *node = draft_not(&parser->draft, *node);
    return STATUS_OK;
}

// Notices ext:jpg|pdf, in which pdf is text.
static void hint_at_list(QueryParser *parser, Token left) {
    Token right = parser->token;
    if (left.kind != TOKEN_WORD || right.kind != TOKEN_WORD || right.start != left.end + 1)
        return;
    Text list = token_text(parser, left);
    Text item = token_text(parser, right);
    if (!field_takes_list(list) || memchr(item.data, ':', item.size) || memchr(item.data, '*', item.size) ||
        item.data[0] == '"' || quote_needed(list) || quote_needed(item))
        return;
    buffer_printf(&parser->report->hints, "after |, %s is plain text; did you mean %.*s,%.*s?\n",
                  quoted_text(item).text, (int)list.size, list.data, (int)item.size, item.data);
}

static Status parse_either(QueryParser *parser, DraftNode *node) {
    TRY(parse_signed(parser, node));
    while (parser->token.kind == TOKEN_OR) {
        Token left = parser->previous;
        advance(parser);
        hint_at_list(parser, left);
        DraftNode other = NODE_FALSE;
        TRY(parse_signed(parser, &other));
        *node = draft_or(&parser->draft, *node, other);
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
        *node = draft_and(&parser->draft, *node, other);
    }
    return STATUS_OK;
}

static Status parse_text(QueryParser *parser, Text text, DraftNode *root) {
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

Status query_compile(Text text, const QueryOptions *options, Plan **plan, QueryReport *report, Error *error) {
    QueryReport unread = {0};
    Lexer lexer;
    QueryParser parser = {.now = options->now, .report = report ? report : &unread, .error = error, .lexer = &lexer};
    DraftNode root = NODE_TRUE;
    Status status = parse_text(&parser, text, &root);
    if (status == STATUS_OK) {
        fail_at(parser.report, 0, 0, STATUS_OK);
        if (options->within) {
            DraftLeaf within = {options->children_only ? LEAF_CHILD : LEAF_BENEATH, .text = text_of(options->within)};
            parser.draft.term = parser.terms;
            root = draft_and(&parser.draft, draft_leaf(&parser.draft, &within), root);
        }
        status = draft_finish(&parser.draft, root, options->order, plan, error);
    }
    draft_free(&parser.draft);
    buffer_free(&unread.hints);
    return status;
}
