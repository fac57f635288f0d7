#include "query/term.h"

#include <stdio.h>

#include "base/utf8.h"

Status term_place(const Term *term, Text part, Status status) {
    if (status != STATUS_BAD_INPUT)
        return status;
    size_t first = (size_t)(part.data - term->value.data);
    term->report->error_at = term->places[first];
    term->report->error_size = part.size ? term->places[first + part.size - 1] + 1U - term->places[first] : 0;
    return status;
}

Status term_fail(const Term *term, Text part, const char *format, ...) {
    char message[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(term->error, STATUS_BAD_INPUT, "%s", message);
    term_place(term, part, STATUS_BAD_INPUT);
    return STATUS_BAD_INPUT;
}

void term_hint(const Term *term, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&term->report->hints, format, arguments);
    va_end(arguments);
    buffer_append_byte(&term->report->hints, '\n');
}

Status term_read_list(const Term *term, const char *separators, ItemReader *read, void *context, DraftNode *node) {
    *node = NODE_FALSE;
    for (size_t at = 0; at <= term->value.size; at++) {
        Text item = {term->value.data + at, strcspn(term->value.data + at, separators)};
        if (!item.size)
            return term_fail(term, item, "an item of the list after %s: is empty; write no space after a comma",
                             term->field);
        DraftNode own = NODE_FALSE;
        TRY(read(term, item, context, &own));
        *node = draft_or(term->draft, *node, own);
        at += item.size;
    }
    return STATUS_OK;
}

bool term_is_word(Text text, const char *word) {
    for (size_t i = 0; i < text.size; i++)
        if (!word[i] || ascii_fold((uint8_t)text.data[i]) != (uint8_t)word[i])
            return false;
    return !word[text.size];
}
