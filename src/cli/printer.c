// A long page is cut into chunks that fit a core's cache. Each thread formats a chunk, waits for its turn, and writes
// it, so formatting goes on during the writes and nothing is copied twice. The pool hands tasks out in order, so the
// thread whose turn it is never waits for one that comes later.
#include "cli/printer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/excerpts.h"
#include "cli/record.h"
#include "cli/row_writer.h"

enum {
    CHUNK_ROWS = 1024,    // about 80 KiB of paths
    PARALLEL_ROWS = 4096, // fewer are formatted in less time than threads take to start
    PAGE_ROWS = 65536,
    PIPE_SIZE = 1 << 20, // the most that Linux gives any user by default
};

typedef struct {
    _Alignas(64) RowWriter *writer;
    RowList list;
    Buffer text;
    Error error;
} PrintSlot;

struct Printer {
    Excerpts *excerpts; // if lines are wanted
    Output *output;
    Pool *pool;
    RowStyle style;
    LsColors *colors;
    RowWriter *writer; // the calling thread's, as is the list
    RowList list;
    PrintSlot *slots; // the pool's, once a page is long
};

typedef struct {
    Printer *printer;
    const Search *search;
    size_t count;
    pthread_mutex_t lock;
    pthread_cond_t turned;
    size_t turn;
    Status status;
    Error *error;
    bool on_hosts;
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
    made->style = (RowStyle){options->format, options->null, output->terminal && !options->null,
                             made->colors,    options->plan, options->fields};
    if (status == STATUS_OK)
        status = row_writer_open(&made->style, &made->writer, error);
    if (status == STATUS_OK && options->lines)
        status = excerpts_open(output, &made->style, made->writer, &made->excerpts, error);
    if (status != STATUS_OK) {
        printer_close(made);
        return status;
    }
    if (options->format == PRINT_CSV)
        record_append_csv_header(&output->text, options->fields);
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
        rows_free(&printer->slots[i].list);
        buffer_free(&printer->slots[i].text);
    }
    free(printer->slots);
    excerpts_close(printer->excerpts);
    row_writer_close(printer->writer);
    rows_free(&printer->list);
    ls_colors_close(printer->colors);
    free(printer);
}

void printer_append(Printer *printer, const RowList *list) {
    row_writer_append(printer->writer, &printer->output->text, list->rows, list->count);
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

// Bare paths are the list's own text, with the right byte after each.
static Status format_chunk(const PrintPage *page, PrintSlot *slot, size_t first, Text *text) {
    const RowStyle *style = &page->printer->style;
    RowList *list = &slot->list;
    list->paths_only = style->format == PRINT_PATHS && !style->colors && !style->quote && !page->on_hosts;
    TRY(search_rows(page->search, first, min_u64(CHUNK_ROWS, page->count - first), list, &slot->error));
    slot->text.size = 0;
    if (!list->paths_only)
        row_writer_append(slot->writer, &slot->text, list->rows, list->count);
    for (size_t i = 0, end = 0; list->paths_only && !style->null && i < list->count; i++) {
        end += list->rows[i].path.size + 1;
        list->text.data[end - 1] = '\n';
    }
    *text = buffer_text(list->paths_only ? &list->text : &slot->text);
    return buffer_status(&slot->text, &slot->error);
}

static void print_chunk(void *context, size_t chunk, unsigned worker) {
    PrintPage *page = context;
    PrintSlot *slot = &page->printer->slots[worker];
    Text text;
    Status status = format_chunk(page, slot, chunk * CHUNK_ROWS, &text);

    pthread_mutex_lock(&page->lock);
    while (page->turn != chunk)
        pthread_cond_wait(&page->turned, &page->lock);
    if (page->status == STATUS_OK && status != STATUS_OK)
        *page->error = slot->error;
    if (page->status == STATUS_OK)
        page->status = status == STATUS_OK ? output_write(page->printer->output, text, page->error) : status;
    page->turn++;
    pthread_mutex_unlock(&page->lock);
    pthread_cond_broadcast(&page->turned);
}

// Prints the `count` rows that the search has fetched.
static Status print_page(Printer *printer, Search *search, size_t count, Error *error) {
    if (printer->excerpts || count < PARALLEL_ROWS) {
        printer->list.paths_only = printer->style.format == PRINT_PATHS && !printer->colors && !printer->excerpts;
        TRY(search_rows(search, 0, count, &printer->list, error));
        if (!printer->excerpts)
            printer_append(printer, &printer->list);
        for (size_t i = 0; printer->excerpts && i < count; i++)
            TRY(excerpts_print(printer->excerpts, search, &printer->list.rows[i], error));
        return output_flush(printer->output, error);
    }
    if (!printer->slots)
        TRY(open_slots(printer, error));
    PrintPage page = {printer,
                      search,
                      count,
                      PTHREAD_MUTEX_INITIALIZER,
                      PTHREAD_COND_INITIALIZER,
                      .error = error,
                      .on_hosts = search_progress(search).on_hosts};
    pool_run(printer->pool, groups_of(count, CHUNK_ROWS), print_chunk, &page);
    return page.status;
}

// How many rows from `offset` can be had without looking at more files than it takes to find one. 0 at the end.
static Status count_ready(Search *search, uint64_t offset, uint64_t *ready, Error *error) {
    SearchProgress progress = search_progress(search);
    for (; !progress.complete && progress.matches <= offset; progress = search_progress(search))
        TRY(search_advance(search, error));
    *ready = progress.matches > offset ? progress.matches - offset : 0;
    return STATUS_OK;
}

Status printer_print(Printer *printer, Search *search, uint64_t offset, uint64_t limit, uint64_t *printed,
                     Error *error) {
    for (*printed = 0; *printed < limit;) {
        uint64_t ready = 0;
        size_t count = 0;
        TRY(count_ready(search, offset + *printed, &ready, error));
        TRY(search_fetch(search, offset + *printed, min_u64(min_u64(ready, limit - *printed), PAGE_ROWS), &count,
                         error));
        if (count == 0)
            break;
        TRY(print_page(printer, search, count, error));
        *printed += count;
    }
    return *printed ? STATUS_OK : search_status(search, error);
}
