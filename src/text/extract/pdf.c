// PDFs go through poppler's pdftotext, since the libraries that read them are under the GPL. It runs as a child, under
// the helper's limits and filter, and gets the file as its standard input.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "text/extract/extraction.h"

enum { MAX_SECONDS = 120, NOT_STARTED = 127, READ_SIZE = 64 << 10, COMPLAINT_SIZE = 1024 };

static _Noreturn void become_pdftotext(int input, int output, int complaints) {
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    setrlimit(RLIMIT_CPU, &(struct rlimit){MAX_SECONDS, MAX_SECONDS + 1});
    if (lseek(input, 0, SEEK_SET) == 0 && dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(complaints, STDERR_FILENO) >= 0)
        execlp("pdftotext", "pdftotext", "-enc", "UTF-8", "-", "-", (char *)NULL);
    _exit(NOT_STARTED);
}

// pdftotext starts a page's first line with the form feed. On a line of its own it does not hide that line's start.
static void append_pages(Extraction *extraction, Text text) {
    for (const char *feed; (feed = memchr(text.data, '\f', text.size));) {
        size_t size = (size_t)(feed - text.data);
        extraction_append(extraction, (Text){text.data, size});
        extraction_end_line(extraction);
        extraction_append(extraction, text_of("\f\n"));
        text = (Text){feed + 1, text.size - size - 1};
    }
    extraction_append(extraction, text);
}

static void read_output(Extraction *extraction, int fd) {
    char chunk[READ_SIZE];
    for (ssize_t count; !extraction_is_full(extraction) && (count = read(fd, chunk, sizeof chunk)) != 0;) {
        if (count > 0)
            append_pages(extraction, (Text){chunk, (size_t)count});
        else if (errno != EINTR)
            break;
    }
}

static void explain_end(Extraction *extraction, int wait_status, int complaints) {
    char said[COMPLAINT_SIZE] = "";
    bool wants_password = pread(complaints, said, sizeof said - 1, 0) > 0 && strstr(said, "password");
    if (wait_status == 0 || extraction_is_full(extraction))
        return;
    if (WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == NOT_STARTED) {
        extraction_fail(extraction, PDFTOTEXT_MISSING);
        extraction->flags |= EXTRACTED_RETRY;
    } else if (WIFSIGNALED(wait_status)) {
        extraction_fail(extraction, WTERMSIG(wait_status) == SIGXCPU ? "pdftotext takes more than two minutes on it"
                                                                     : "pdftotext crashed or ran out of memory on it");
    } else {
        extraction_fail(extraction, wants_password ? "it is encrypted" : "it is damaged, or not a PDF");
    }
}

// A file in memory with these bytes, or -1.
static int file_of_bytes(Text bytes) {
    Error ignored;
    int fd = memfd_create("pdf", MFD_CLOEXEC);
    if (fd >= 0 && file_write_all(fd, bytes.data, bytes.size, "pdf", &ignored) != STATUS_OK)
        file_close(&fd);
    return fd;
}

void pdf_extract(Extraction *extraction, Text bytes, int fd) {
    int copy = fd < 0 ? file_of_bytes(bytes) : -1;
    int input = fd < 0 ? copy : fd;
    int complaints = file_of_bytes(text_of(""));
    int output[2] = {-1, -1};
    pid_t child = input >= 0 && complaints >= 0 && pipe2(output, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0)
        become_pdftotext(input, output[1], complaints);
    file_close(&output[1]);
    if (child > 0)
        read_output(extraction, output[0]);
    file_close(&output[0]); // which ends a child that has more to say
    int wait_status = 0;
    while (child > 0 && waitpid(child, &wait_status, 0) < 0 && errno == EINTR) {
    }
    if (child > 0) {
        explain_end(extraction, wait_status, complaints);
    } else {
        extraction_fail(extraction, "pdftotext could not be started");
        extraction->flags |= EXTRACTED_RETRY;
    }
    extraction->flags |= EXTRACTED_PAGED;
    file_close(&copy);
    file_close(&complaints);
}
