// Previews of what a file holds: what the user's previewer prints, its text, or its bytes.
#include <stdio.h>
#include <stdlib.h>

#include "archive/archive.h"
#include "base/child.h"
#include "base/encoding.h"
#include "content/stream.h"
#include "text/document_format.h"
#include "tui/launch.h"
#include "tui/preview_parts.h"

enum {
    READ_SIZE = 64 * 1024,
    HEX_ROW = 8,
    PREVIEWER_BYTES = 1024 * 1024,
    PREVIEWER_MS = 10 * 1000,
};

static Status run_previewer(const PreviewWriter *writer, ChildReply *reply, Error *error) {
    const PreviewSubject *subject = writer->subject;
    char columns[32], lines[32];
    int lines_left = subject->lines - (int)writer->preview->count - 1;
    snprintf(columns, sizeof columns, "COLUMNS=%d", subject->columns);
    snprintf(lines, sizeof lines, "LINES=%d", lines_left > 1 ? lines_left : 1);
    ChildOptions options = {.variables = (const char *[]){columns, lines, NULL},
                            .max_output = PREVIEWER_BYTES,
                            .max_milliseconds = PREVIEWER_MS,
                            .cancel = writer->cancel};
    Buffer words = {0};
    buffer_append_text(&words, buffer_text(&subject->command));
    buffer_append(&words, subject->row.path.data, subject->row.path.size + 1);
    const char **arguments = words.failed ? NULL : launch_list_words(buffer_text(&words), &(size_t){0});
    Status status = arguments ? child_run(arguments, &options, reply, error) : error_no_memory(error);
    free((void *)arguments);
    buffer_free(&words);
    return status;
}

// A previewer that prints nothing leaves the file to the usual preview, and so does one that fails, after a note.
static bool add_painted(PreviewWriter *writer) {
    ChildReply reply = {0};
    Error error;
    Status status = run_previewer(writer, &reply, &error);
    bool has_output = reply.output.size > 0;
    if (status != STATUS_OK)
        preview_add_note(writer, error.message);
    else if (!has_output && reply.exit_status != 0 && reply.complaint.size)
        preview_add(writer, LINE_NOTE, "", child_complaint(&reply));
    if (has_output) {
        preview_add(writer, LINE_RULE, "", text_of(""));
        preview_add_lines(writer, LINE_PAINTED, buffer_text(&reply.output));
    }
    child_reply_free(&reply);
    return has_output;
}

static void add_hex(PreviewWriter *writer, Text bytes) {
    preview_add(writer, LINE_RULE, "", text_of("Binary"));
    Buffer text = {0};
    for (size_t first = 0; first < min_u64(bytes.size, HEX_ROW * PREVIEW_MAX_LINES); first += HEX_ROW) {
        size_t end = min_u64(first + HEX_ROW, bytes.size);
        text.size = 0;
        for (size_t i = first; i < first + HEX_ROW; i++)
            buffer_printf(&text, i < end ? "%02x " : "   ", i < end ? (uint8_t)bytes.data[i] : 0);
        buffer_append_byte(&text, ' ');
        for (size_t i = first; i < end; i++)
            buffer_append_byte(&text, bytes.data[i] >= ' ' && bytes.data[i] < 0x7f ? bytes.data[i] : '.');
        preview_add(writer, LINE_TEXT, "", buffer_text(&text));
    }
    buffer_free(&text);
}

// Takes a byte order mark away, and gives UTF-16 as UTF-8, in `decoded`.
static Status decode(Text *text, Buffer *decoded, Error *error) {
    size_t mark_size = 0;
    const char *encoding = encoding_detect(*text, &mark_size);
    *text = (Text){text->data + mark_size, text->size - mark_size};
    if (!encoding || !mark_size || strcmp(encoding, "UTF-8") == 0)
        return STATUS_OK;
    TRY(encoding_decode(encoding, text, decoded, error));
    *text = buffer_text(decoded);
    return STATUS_OK;
}

// Whether the file is better shown by its words than by its lines. HTML is not: its lines are what one would edit.
static bool is_document(const Row *row, Text bytes, Text text) {
    DocumentFormat format = document_format(row_name(row), bytes);
    if (format != DOCUMENT_PLAIN)
        return format != DOCUMENT_BINARY && format != DOCUMENT_HTML;
    // The reader knows other charsets. The last line may have been cut inside a character.
    const char *last_end = bytes.size == READ_SIZE ? memrchr(text.data, '\n', text.size) : NULL;
    return !text_is_utf8((Text){text.data, last_end ? (size_t)(last_end - text.data) : text.size});
}

// `bytes` are the start of the file, and `text` is the same, decoded.
static Status add_start(PreviewWriter *writer, Text bytes, Text text, Error *error) {
    const Row *row = &writer->subject->row;
    bool is_member = row_flags(row) & ENTRY_MEMBER;
    bool has_text = false;
    if (!is_member && is_document(row, bytes, text))
        TRY(preview_add_document(writer, &has_text, error));
    if (has_text)
        return STATUS_OK;
    size_t count = writer->preview->count;
    if (!is_member && archive_has_extension(row_name(row)))
        TRY(preview_add_members(writer, error));
    if (writer->preview->count > count)
        return STATUS_OK;
    if (memchr(text.data, '\0', text.size)) {
        add_hex(writer, bytes);
    } else {
        preview_add(writer, LINE_RULE, "", text_of(text.size ? "Text" : "Empty"));
        preview_add_lines(writer, LINE_TEXT, text);
    }
    return STATUS_OK;
}

Status preview_add_file(PreviewWriter *writer, Error *error) {
    const Row *row = &writer->subject->row;
    ContentStream *stream;
    // This comes first, so that the previewer only ever gets a regular file.
    TRY(stream_open_path(row->path.data, row->charset, writer->cancel, &stream, error));
    Buffer bytes = {0};
    Buffer decoded = {0};
    Status status = stream_append(stream, &bytes, READ_SIZE, error);
    stream_close(stream);
    Text text = buffer_text(&bytes);
    bool may_paint = writer->subject->command.size && !(row_flags(row) & ENTRY_MEMBER);
    if (status != STATUS_OK || (may_paint && add_painted(writer)))
        goto done;
    if ((status = decode(&text, &decoded, error)) == STATUS_OK)
        status = add_start(writer, buffer_text(&bytes), text, error);
done:
    buffer_free(&bytes);
    buffer_free(&decoded);
    return status;
}
