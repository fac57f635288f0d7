// Cuts a query into words and operators.
#pragma once

#include "query/query.h"

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_AND, TOKEN_OR, TOKEN_NOT, TOKEN_OPEN, TOKEN_CLOSE } TokenKind;

// A TOKEN_OPEN includes the fields before its parenthesis.
typedef struct {
    TokenKind kind;
    size_t start;
    size_t end;
} Token;

typedef struct {
    Text text; // in `bytes`
    char bytes[QUERY_MAX_SIZE + 1];
    size_t at;
    size_t open_quote;                     // where a quote that never closes starts, or the text's size
    size_t depth;                          // of open groups
    uint16_t closes[QUERY_MAX_LEVELS + 1]; // where each of them closes; the text's size if nowhere
    uint16_t partners[QUERY_MAX_SIZE];     // the same for any `(` at which a term could start
} Lexer;

// The text has at most QUERY_MAX_SIZE bytes.
void lexer_start(Lexer *lexer, Text text);

// The caller stops at a TOKEN_OPEN that takes `depth` past QUERY_MAX_LEVELS.
Token lexer_next(Lexer *lexer);
