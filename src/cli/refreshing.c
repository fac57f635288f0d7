#include "cli/refreshing.h"

#include "base/file.h"
#include "base/format.h"
#include "base/quote.h"
#include "cli/build_options.h"
#include "cli/progress.h"
#include "cli/supervisor.h"
#include "refresh/peers.h"
#include "text/document_format.h"

const Option options_refreshing[] = {
    {"quiet", 'q', NULL, "print only errors, not even what is offline"},
    {"resume", 0, NULL, "go on with an interrupted crawl"},
    {0},
};

static void append_crawl(Buffer *text, const RefreshProgress *progress) {
    buffer_printf(text, "%s %s entries", progress->writing ? "writing" : "reading",
                  format_count(progress->entries).text);
    if (progress->rate > 0)
        buffer_printf(text, ", %s a second", format_count((uint64_t)progress->rate).text);
    if (progress->seconds_left > 0)
        buffer_printf(text, ", about %s left", format_age(progress->seconds_left).text);
    buffer_append_string(text, ": ");
}

static void draw_progress(void *context, const RefreshProgress *progress) {
    (void)context;
    Buffer text = {0};
    if (progress->text_files)
        buffer_printf(&text, "reading the text of %s of %s files: ", format_count(progress->text_done).text,
                      format_count(progress->text_files).text);
    else
        append_crawl(&text, progress);
    quote_append(&text, text_of(progress->root));
    progress_draw(buffer_string(&text));
    buffer_free(&text);
}

static void append_summary(Output *output, const RootReport *root) {
    Buffer *text = &output->text;
    output_append_path(output, text_of(root->path));
    buffer_printf(text, ": %s %s in %.2f s, snapshot %s", format_count(root->entries).text,
                  root->entries == 1 ? "entry" : "entries", root->milliseconds / 1e3,
                  format_size((int64_t)root->size).text);
    if (root->text.size > 0)
        buffer_printf(text, ", text %s", format_size((int64_t)root->text.size).text);
    if (root->text.problems > 0)
        buffer_printf(text, ", %s with unreadable text", format_count(root->text.problems).text);
    if (root->unreadable > 0)
        buffer_printf(text, ", %s unreadable", format_count(root->unreadable).text);
    if (root->skipped > 0)
        buffer_printf(text, ", %s skipped", format_count(root->skipped).text);
    buffer_append_string(text, root->unreadable + root->skipped + root->text.problems > 0 ? " (see `warpfind status`)\n"
                                                                                          : "\n");
}

static Status print_report(Invocation *call, const RefreshReport *report, bool quiet, Error *error) {
    bool summarise = call->output.terminal && !quiet;
    for (size_t i = 0; i < report->count; i++) {
        const RootReport *root = &report->roots[i];
        if (root->outcome == ROOT_FAILED || (root->outcome == ROOT_OFFLINE && !quiet) || (root->message && summarise))
            command_warn("%s", root->message);
        if (root->warning)
            command_warn("%s", root->warning);
        if (root->text.lacks_program && !quiet)
            command_warn(PDFTOTEXT_MISSING);
        if (root->notice && !quiet)
            command_warn("%s", root->notice);
        if (summarise && (root->outcome == ROOT_WRITTEN || root->outcome == ROOT_REBUILT)) {
            append_summary(&call->output, root);
            TRY(output_flush(&call->output, error));
        }
    }
    if (refresh_count(report, ROOT_FAILED) > 0)
        call->exit_status = EXIT_ERROR;
    else if (refresh_count(report, ROOT_OFFLINE) > 0)
        call->exit_status = EXIT_LEFT_ALONE;
    return STATUS_OK;
}

static bool may_meet_fuse(const Invocation *call, const IndexRequest *request) {
    if (request && request->count == 0)
        return refresh_may_meet_fuse(call->store, (const char *const[]){"~"}, 1);
    return refresh_may_meet_fuse(call->store, call->operands, request ? request->count : 0);
}

Status refreshing_run(Invocation *call, const IndexRequest *request, Error *error) {
    bool quiet = option_given(call, "quiet");
    ScratchLimits limits;
    TRY(build_options_read(call, &limits, error));
    if (!call->peers && may_meet_fuse(call, request))
        TRY(supervisor_start(error));
    file_raise_descriptor_limit();
    RefreshOptions options = {.store = call->store,
                              .resume = option_given(call, "resume"),
                              .limits = limits,
                              .peers = call->peers && call->peers->count ? call->peers : NULL,
                              .pool = pool_create(0),
                              .cancel = command_catch_signals(),
                              .progress = !quiet && progress_can_draw() ? draw_progress : NULL};
    RefreshReport report = {0};
    Status status = request ? refresh_index(&options, request, &report, error)
                            : refresh_run(&options, call->operands, call->operand_count, &report, error);
    if (options.progress)
        progress_draw("");
    Error printing;
    Status printed = print_report(call, &report, quiet, &printing);
    if (status == STATUS_BUSY && quiet) {
        call->exit_status = EXIT_LEFT_ALONE;
        status = STATUS_OK;
    } else if (status == STATUS_OK && printed != STATUS_OK) {
        *error = printing;
        status = printed;
    }
    refresh_report_free(&report);
    pool_destroy(options.pool);
    return status;
}
