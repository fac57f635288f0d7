// A long page is cut into chunks that fit a core's cache. Each thread formats a chunk, waits for its turn, and writes
// it, so formatting goes on during the writes and nothing is copied twice. The pool hands tasks out in order, so the
// thread whose turn it is never waits for one that comes later.
#include "cli/printer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/excerpts.h"
#include "cli/record.h"
#include "cli/row.h"

enum {
    CHUNK_HITS = 1024,    // about 80 KiB of paths
    PARALLEL_HITS = 4096, // fewer are formatted in less time than threads take to start
    PAGE_HITS = 65536,
    PIPE_SIZE = 1 << 20, // the most that Linux gives any user by default
};

typedef struct {
    _Alignas(64) RowWriter *writer;
    Buffer text;
} PrintSlot;

struct Printer {
    Excerpts *excerpts; // if lines are wanted
    Output *output;
    Pool *pool;
    RowStyle style;
    LsColors *colors;
    RowWriter *writer; // the calling thread's
    PrintSlot *slots;  // the pool's, once a page is long
};

typedef struct {
    Printer *printer;
    const Search *search;
    const Hit *hits;
    size_t count;
    pthread_mutex_t lock;
    pthread_cond_t turned;
    size_t turn;
    Status status;
    Error *error;
} PrintPage;

Status printer_open(Output *output, const PrinterOptions *options, Printer **printer, Error *error) {
    *printer = NULL;
    Printer *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(error);
    made->output = output;
    made->pool = options->pool;
    Status status = STATUS_OK;
    if (output->color && !options->null)
        status = ls_colors_open(getenv("LS_COLORS"), &made->colors, error);
    made->style =
        (RowStyle){options->format, options->null, output->terminal && !options->null, made->colors, options->plan};
    if (status == STATUS_OK)
        status = row_writer_open(&made->style, &made->writer, error);
    if (status == STATUS_OK && options->lines)
        status = excerpts_open(output, &made->style, made->writer, &made->excerpts, error);
    if (status != STATUS_OK) {
        printer_close(made);
        return status;
    }
    if (options->format == PRINT_CSV)
        record_append_csv_header(&output->text);
    else if (options->format == PRINT_EFU)
        record_append_efu_header(&output->text);
    *printer = made;
    return STATUS_OK;
}

void printer_close(Printer *printer) {
    if (!printer)
        return;
    for (unsigned i = 0; printer->slots && i < pool_width(printer->pool); i++) {
        row_writer_close(printer->slots[i].writer);
        buffer_free(&printer->slots[i].text);
    }
    free(printer->slots);
    excerpts_close(printer->excerpts);
    row_writer_close(printer->writer);
    ls_colors_close(printer->colors);
    free(printer);
}

void printer_append(Printer *printer, const Hit *hit) {
    row_append(printer->writer, &printer->output->text, hit, 1);
}

static Status open_slots(Printer *printer, Error *error) {
    size_t size = pool_width(printer->pool) * sizeof(PrintSlot);
    printer->slots = aligned_alloc(_Alignof(PrintSlot), size);
    if (!printer->slots)
        return error_no_memory(error);
    memset(printer->slots, 0, size);
    for (unsigned i = 0; i < pool_width(printer->pool); i++)
        TRY(row_writer_open(&printer->style, &printer->slots[i].writer, error));
    // A longer pipe spares both ends most of their sleeps. Where this fails, it is not a pipe, or stays as it is.
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_SIZE);
    return STATUS_OK;
}

static Status write_chunk(const PrintPage *page, const Buffer *text) {
    TRY(search_status(page->search, page->error));
    TRY(buffer_status(text, page->error));
    return output_write(page->printer->output, buffer_text(text), page->error);
}

static void print_chunk(void *context, size_t chunk, unsigned worker) {
    PrintPage *page = context;
    PrintSlot *slot = &page->printer->slots[worker];
    size_t first = chunk * CHUNK_HITS;
    slot->text.size = 0;
    row_append(slot->writer, &slot->text, page->hits + first, min_u64(CHUNK_HITS, page->count - first));

    pthread_mutex_lock(&page->lock);
    while (page->turn != chunk)
        pthread_cond_wait(&page->turned, &page->lock);
    if (page->status == STATUS_OK)
        page->status = write_chunk(page, &slot->text);
    page->turn++;
    pthread_mutex_unlock(&page->lock);
    pthread_cond_broadcast(&page->turned);
}

static Status print_page(Printer *printer, const Search *search, const Hit *hits, size_t count, Error *error) {
    if (printer->excerpts || count < PARALLEL_HITS) {
        if (!printer->excerpts)
            row_append(printer->writer, &printer->output->text, hits, count);
        for (size_t i = 0; printer->excerpts && i < count; i++)
            TRY(excerpts_print(printer->excerpts, search, &hits[i], error));
        TRY(search_status(search, error));
        return output_flush(printer->output, error);
    }
    if (!printer->slots)
        TRY(open_slots(printer, error));
    PrintPage page = {printer,       search, hits, count, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                      .error = error};
    pool_run(printer->pool, groups_of(count, CHUNK_HITS), print_chunk, &page);
    return page.status;
}

// How many hits from `offset` can be had without looking at more files than it takes to find one. 0 at the end.
static Status count_ready(Search *search, uint64_t offset, uint64_t *ready, Error *error) {
    SearchProgress progress = search_progress(search);
    for (; !progress.complete && progress.matches <= offset; progress = search_progress(search))
        TRY(search_advance(search, error));
    *ready = progress.matches > offset ? progress.matches - offset : 0;
    return STATUS_OK;
}

Status printer_print(Printer *printer, Search *search, uint64_t offset, uint64_t limit, uint64_t *printed,
                     Error *error) {
    Hit *hits = NULL;
    size_t capacity = 0;
    uint64_t done = 0;
    Status status = STATUS_OK;
    while (status == STATUS_OK && done < limit) {
        uint64_t ready = 0;
        status = count_ready(search, offset + done, &ready, error);
        size_t count = min_u64(min_u64(ready, limit - done), PAGE_HITS);
        if (status == STATUS_OK && count)
            status = ARRAY_RESERVE(hits, capacity, count)
                         ? search_page(search, offset + done, count, hits, &count, error)
                         : error_no_memory(error);
        if (status != STATUS_OK || count == 0)
            break;
        status = print_page(printer, search, hits, count, error);
        done += count;
    }
    free(hits);
    if (printed)
        *printed = done;
    return status == STATUS_OK && done == 0 ? search_status(search, error) : status;
}
