#include "cli/output.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/quote.h"
#include "cli/command.h"

// Not file_write_all(): a caught signal must get through a write that a full pipe holds up, and another program may
// have left the terminal or the pipe non-blocking.
static Status write_all(Text bytes, Error *error) {
    while (bytes.size) {
        ssize_t written = write(STDOUT_FILENO, bytes.data, bytes.size);
        if (written >= 0) {
            bytes = (Text){bytes.data + written, bytes.size - (size_t)written};
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        } else if (errno == EPIPE) {
            error_cancelled(error);
            error->system = EPIPE;
            return STATUS_CANCELLED;
        } else if (errno != EINTR) {
            return error_system(error, errno, "cannot write to standard output");
        }
        if (bytes.size && command_caught_signal())
            return error_cancelled(error);
    }
    return STATUS_OK;
}

Status output_flush(Output *output, Error *error) {
    TRY(buffer_status(&output->text, error));
    Text bytes = buffer_text(&output->text);
    output->text.size = 0;
    output->has_written |= bytes.size > 0;
    return write_all(bytes, error);
}

Status output_write(Output *output, Text bytes, Error *error) {
    TRY(output_flush(output, error));
    output->has_written |= bytes.size > 0;
    return write_all(bytes, error);
}

void output_append_path(Output *output, Text path) {
    if (output->terminal)
        quote_append(&output->text, path);
    else
        buffer_append_text(&output->text, path);
}

void output_append_colored(Output *output, const char *color, Text text) {
    if (output->color && *color)
        buffer_printf(&output->text, "\033[%sm%.*s\033[0m", color, (int)text.size, text.data);
    else
        buffer_append_text(&output->text, text);
}
