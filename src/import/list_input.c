#include "import/list_input.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

// The first block is enough to tell the encoding, and is all that a short list needs.
enum { FIRST_BLOCK = 4096, BLOCK = 256 * 1024 };

// Appends a block, or what is left of the list.
static Status read_block(ListInput *input, Buffer *out, Error *error) {
    size_t block = out->capacity ? BLOCK : FIRST_BLOCK;
    if (!buffer_reserve(out, block))
        return error_no_memory(error);
    size_t count = 0;
    TRY(list_bytes_read(&input->bytes, out->data + out->size, block, &count, error));
    out->size += count;
    input->ended = count < block;
    return STATUS_OK;
}

static void keep_last(Buffer *buffer, size_t size) {
    if (size)
        memmove(buffer->data, buffer->data + buffer->size - size, size);
    buffer->size = size;
}

static Status decode(ListInput *input, Error *error) {
    Text bytes = buffer_text(&input->undecoded);
    input->invalid = !decoder_append(input->decoder, &bytes, &input->text) || (input->ended && bytes.size);
    input->ended |= input->invalid;
    keep_last(&input->undecoded, bytes.size);
    return buffer_status(&input->text, error);
}

static Status refill(ListInput *input, Error *error) {
    keep_last(&input->text, input->text.size - input->at);
    input->at = 0;
    TRY(read_block(input, input->decoder ? &input->undecoded : &input->text, error));
    return input->decoder ? decode(input, error) : STATUS_OK;
}

// What `find . -print0` makes of very short names has its zeros where UTF-16 has them.
static bool is_null_separated(const ListInput *input) {
    Text head = buffer_text(&input->text);
    return input->options->form == LIST_NULL || memmem(head.data, head.size, "\0./", 3);
}

// A byte order mark is surer than an option.
static Status choose_encoding(ListInput *input, Error *error) {
    size_t mark = 0;
    const char *encoding = encoding_detect(buffer_text(&input->text), &mark);
    if (!mark && (input->options->encoding || is_null_separated(input)))
        encoding = input->options->encoding;
    keep_last(&input->text, input->text.size - mark);
    input->known_encoding = encoding != NULL;
    if (!encoding || strcasecmp(encoding, "UTF-8") == 0 || strcasecmp(encoding, "UTF8") == 0)
        return STATUS_OK;
    TRY(decoder_open(encoding, &input->decoder, error));
    input->undecoded = input->text;
    input->text = (Buffer){0};
    return decode(input, error);
}

Status list_input_open(const ListOptions *options, Buffer *warnings, ListInput *input, Error *error) {
    *input =
        (ListInput){.options = options, .warnings = warnings, .bytes = {options->fd, options->name}, .separator = '\n'};
    TRY(refill(input, error));
    if (options->form != LIST_DWALK)
        TRY(choose_encoding(input, error));
    while (!input->ended && input->text.size <= LIST_MAX_LINE)
        TRY(refill(input, error));
    return STATUS_OK;
}

void list_input_close(ListInput *input) {
    list_bytes_close(&input->bytes);
    decoder_close(input->decoder);
    buffer_free(&input->undecoded);
    buffer_free(&input->text);
}

ListInput list_input_preview(const ListInput *input) {
    ListInput preview = *input;
    while (!input->ended && preview.text.size > preview.at &&
           preview.text.data[preview.text.size - 1] != input->separator)
        preview.text.size--;
    preview.ended = true;
    preview.invalid = false;
    preview.warnings = NULL;
    return preview;
}

Status list_input_next(ListInput *input, Text *line, Error *error) {
    Text head = list_input_head(input);
    const char *end = NULL;
    while (!(end = memchr(head.data, input->separator, head.size)) && !input->ended && head.size <= LIST_MAX_LINE) {
        TRY(refill(input, error));
        head = list_input_head(input);
    }
    *line = (Text){head.size ? head.data : NULL, end ? (size_t)(end - head.data) : head.size};
    input->at += line->size + (end != NULL);
    input->line = ++input->lines_read;
    if (line->size > LIST_MAX_LINE)
        return list_error(input, error, "it is longer than the limit of 1 MiB");
    if (!end && input->invalid)
        return list_error(input, error, "it is not valid in the list's encoding; name the right one with --encoding");
    return STATUS_OK;
}

Status list_input_take(ListInput *input, size_t size, Text *bytes, Error *error) {
    while (!input->ended && list_input_head(input).size < size)
        TRY(refill(input, error));
    *bytes = list_input_head(input);
    bytes->size = min_u64(bytes->size, size);
    input->at += bytes->size;
    return STATUS_OK;
}

typedef struct {
    char text[32];
} ListPlace;

static ListPlace place_of(const ListInput *input) {
    ListPlace place = {0};
    if (input->line)
        snprintf(place.text, sizeof place.text, ", %s %" PRIu64, input->separator ? "line" : "path", input->line);
    return place;
}

Status list_error(const ListInput *input, Error *error, const char *format, ...) {
    char message[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return error_set(error, STATUS_BAD_INPUT, "%s%s: %s", input->options->name, place_of(input).text, message);
}

void list_warn(ListInput *input, ListGuess guess, const char *format, ...) {
    if (!input->warnings || list_has_guessed(input, guess))
        return;
    input->guesses |= 1U << guess;
    buffer_printf(input->warnings, "%s%s: ", input->options->name, place_of(input).text);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(input->warnings, format, arguments);
    va_end(arguments);
    buffer_append_byte(input->warnings, '\n');
}
