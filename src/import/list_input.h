// A list's lines, decoded and counted, and the messages that point at them.
#pragma once

#include "base/encoding.h"
#include "import/list.h"
#include "import/list_bytes.h"

enum { LIST_MAX_LINE = 1 << 20 };

// Each is told once.
typedef enum {
    GUESS_CODE_PAGE,
    GUESS_RAW_BYTES,
    GUESS_RELATIVE,
    GUESS_SPACES,
    GUESS_HEADER,
    GUESS_COLUMN,
    GUESS_FOLDERS,
    GUESS_ROUNDED,
    GUESS_SECONDS,
    GUESS_CELL,
    GUESS_ESCAPE,
    GUESS_TYPE,
    GUESS_LINKS,
    GUESS_VERSIONS,
} ListGuess;

typedef struct {
    const ListOptions *options;
    Buffer *warnings; // NULL in a preview
    ListBytes bytes;
    Decoder *decoder;
    Buffer undecoded;
    Buffer text;
    size_t at;
    bool ended;          // `text` holds all that is left
    bool invalid;        // and ends where the decoder stopped
    bool known_encoding; // by a mark or an option, so stray bytes are no code page
    char separator;      // the caller sets it before the first line
    uint64_t lines_read;
    uint64_t line; // what messages point at: the last line read, unless the caller sets it
    uint32_t guesses;
} ListInput;

// Reads the head of the list, which is all of it or more than LIST_MAX_LINE. Close it after a failure too.
Status list_input_open(const ListOptions *options, Buffer *warnings, ListInput *input, Error *error);
void list_input_close(ListInput *input);

// What has been read and not yet given out.
static inline Text list_input_head(const ListInput *input) {
    return (Text){buffer_text(&input->text).data + input->at, input->text.size - input->at};
}

// A second reader of the whole lines of the head. It owns nothing, and lasts until the input's next line.
ListInput list_input_preview(const ListInput *input);

// The next line without its separator, valid until the next call. Its data is NULL at the end.
Status list_input_next(ListInput *input, Text *line, Error *error);

// For a list that has no lines: its next `size` bytes, or all that are left, valid until the next call.
Status list_input_take(ListInput *input, size_t size, Text *bytes, Error *error);

// STATUS_BAD_INPUT, with the list and the line, unless that is 0, before the message.
Status list_error(const ListInput *input, Error *error, const char *format, ...) __attribute__((format(printf, 3, 4)));

static inline bool list_has_guessed(const ListInput *input, ListGuess guess) {
    return input->guesses >> guess & 1;
}

void list_warn(ListInput *input, ListGuess guess, const char *format, ...) __attribute__((format(printf, 3, 4)));
