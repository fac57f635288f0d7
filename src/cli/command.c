// Messages and signals.
#include "cli/command.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

static Cancel signal_cancel;
static int caught_signal;
static void (*volatile signal_stop)(void *context);
static void *volatile signal_context;

void command_warn(const char *format, ...) {
    char line[ERROR_MESSAGE_SIZE + 1024] = "warpfind: ";
    size_t size = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + size, sizeof line - size, format, arguments);
    va_end(arguments);
    size = strlen(line);
    line[size++] = '\n';
    Error nowhere_to_go;
    file_write_all(STDERR_FILENO, line, size, "standard error", &nowhere_to_go);
}

void command_warn_lines(Text lines) {
    for (size_t at = 0; at < lines.size;) {
        const char *end = memchr(lines.data + at, '\n', lines.size - at);
        size_t size = end ? (size_t)(end - lines.data) - at : lines.size - at;
        command_warn("%.*s", (int)size, lines.data + at);
        at += size + 1;
    }
}

// A closing terminal may send SIGHUP twice, which is not the user insisting.
static void catch_signal(int number) {
    cancel_request(&signal_cancel);
    if (signal_stop)
        signal_stop(signal_context);
    if (__atomic_exchange_n(&caught_signal, number, __ATOMIC_RELAXED) && number != SIGHUP) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

Cancel *command_catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = catch_signal}, NULL);
    }
    return &signal_cancel;
}

void command_on_signal(void (*stop)(void *context), void *context) {
    signal_stop = NULL;
    signal_context = context;
    signal_stop = stop;
    if (stop && command_caught_signal())
        stop(context);
}

int command_caught_signal(void) {
    return __atomic_load_n(&caught_signal, __ATOMIC_RELAXED);
}
