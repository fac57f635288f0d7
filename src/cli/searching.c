#include "cli/searching.h"

#include <time.h>

#include "base/quote.h"
#include "cli/sources.h"
#include "fs/typed_path.h"
#include "search/listed_owners.h"
#include "search/remote/peers.h"
#include "store/past.h"

// The words are in the order of EngineChoice and GpuTransfer.
const Option options_engine[] = {
    {"engine", 0, "auto|cpu|gpu", "where to search; gpu fails without a GPU"},
    {"transfer", 0, "pinned|unified", "how snapshots reach the GPU"},
    {"gpu-memory", 0, "SIZE", "the most GPU memory to take"},
    {0},
};

const Option options_terms[] = {
    {"fixed", 'F', NULL, "take each argument as plain text"},
    {"match-path", 'p', NULL, "let each plain word match anywhere in the path"},
    {0},
};

static void print_notice(void *context, const char *message) {
    (void)context;
    command_warn("%s", message);
}

Status searching_options(const Invocation *call, SearcherOptions *options, Error *error) {
    *options = (SearcherOptions){
        .engine = (EngineChoice)option_choice(call, "engine", ENGINE_AUTO),
        .gpu.transfer = (GpuTransfer)option_choice(call, "transfer", TRANSFER_PINNED),
        .store = call->store,
        .notify = print_notice,
    };
    const char *memory = option_value(call, "gpu-memory");
    if (!memory)
        return STATUS_OK;
    if (query_parse_size(memory, &options->gpu.memory_limit, error) != STATUS_OK)
        return option_blame(call, "gpu-memory", error);
    // The engine takes 0 for no limit, and the user means that nothing fits.
    options->gpu.memory_limit = max_u64(options->gpu.memory_limit, 1);
    return STATUS_OK;
}

void searching_append_terms(Buffer *text, const Invocation *call) {
    query_join(text, call->operands, call->operand_count, option_given(call, "fixed"));
}

QueryOptions searching_query_options(const Invocation *call) {
    WordMode words = option_given(call, "match-path") ? WORDS_IN_PATH : WORDS_IN_NAME;
    return (QueryOptions){.now = time(NULL),
                          .words = words,
                          .config = call->config,
                          .for_hosts = sources_are_hosts(call),
                          .is_listed_owner = listed_owners_include,
                          .store = call->store,
                          .follow_links = typed_path_follow};
}

Status searching_compile(Invocation *call, const SortOrder *order, Plan **plan, Error *error) {
    *plan = NULL;
    Buffer text = {0};
    QueryReport report = {0};
    QueryOptions options = searching_query_options(call);
    Visits visits = {0};
    if (order && order_has(order, SORT_BEST) && visits_are_wanted(call->config))
        visits_load(&visits);
    options.order = order;
    options.visits = &visits;
    searching_append_terms(&text, call);
    Status status = buffer_status(&text, error);
    if (status == STATUS_OK)
        status = query_compile(buffer_text(&text), &options, plan, &report, error);
    if (status == STATUS_BAD_INPUT)
        query_append_pointer(&call->details, buffer_text(&text), &report);
    command_warn_lines(buffer_text(&report.hints));
    visits_free(&visits);
    buffer_free(&report.hints);
    buffer_free(&text);
    return status;
}

Status searching_open_view(Invocation *call, StoreView **view, Error *error) {
    *view = NULL;
    if (!call->view)
        TRY(sources_open(call, &call->view, error));
    if (!call->view || view_is_empty(call->view))
        return error_set(error, STATUS_NOT_FOUND, "no snapshot yet in %s; run `warpfind index` first",
                         quoted(call->store).text);
    *view = view_retain(call->view);
    return STATUS_OK;
}

// Replaces the view by one without the roots that have shown damage. False if there are no such roots, or no others;
// then `damage` may get better advice.
static bool leave_out_damaged(Invocation *call, Error *damage) {
    StoreView *rest = NULL;
    Error error;
    if (view_open_partial(call->store, call->view, &rest, &error) != STATUS_OK) {
        if (error.status == STATUS_DAMAGED)
            *damage = error;
        return false;
    }
    bool is_smaller = rest->count < call->view->count;
    view_close(call->view);
    call->view = rest;
    return is_smaller;
}

Status searching_run_command(Invocation *call, Error *error) {
    Status status = call->command->run(call, error);
    while (status == STATUS_DAMAGED && call->view && !call->view->peers && leave_out_damaged(call, error)) {
        if (call->output.has_written) {
            command_warn_lines(call->view->problems);
            return error_set(error, status, "the answer ends early, at the damage");
        }
        call->output.text.size = 0;
        call->exit_status = EXIT_DONE;
        status = call->command->run(call, error);
    }
    if (call->is_partial)
        call->exit_status = EXIT_ERROR;
    if (status != STATUS_OK || !call->view || !call->view->problems.size)
        return status;
    TRY(output_flush(&call->output, error));
    command_warn_lines(call->view->problems);
    call->exit_status = call->command->error_status ? call->command->error_status : EXIT_ERROR;
    return STATUS_OK;
}

// For --at.
static Status go_to_past(const Invocation *call, StoreView **view, Error *error) {
    int64_t when = 0;
    TRY(peers_refuse(*view, "--at", error));
    if (query_parse_moment(option_value(call, "at"), time(NULL), &when, error) != STATUS_OK)
        return option_blame(call, "at", error);
    Buffer warnings = {0};
    StoreView *present = *view;
    Status status = past_open_view(call->store, present, when, &warnings, view, error);
    command_warn_lines(buffer_text(&warnings));
    buffer_free(&warnings);
    view_close(present);
    return status;
}

Status searching_prepare(Invocation *call, const Plan *plan, Searching *searching, Error *error) {
    SearcherOptions engines;
    TRY(searching_options(call, &engines, error));
    if (!searching->view)
        TRY(searching_open_view(call, &searching->view, error));
    if (option_given(call, "at"))
        TRY(go_to_past(call, &searching->view, error));

    Buffer warnings = {0};
    Status status = search_append_warnings(&warnings, searching->view, plan, &searching->lists, error);
    if (status == STATUS_OK)
        command_warn_lines(buffer_text(&warnings));
    buffer_free(&warnings);
    TRY(status);

    engines.names_only = !plan_has_text(plan);
    TRY(searcher_open(&engines, &searching->searcher, error));
    bool warms = engines.engine == ENGINE_GPU && !searching->view->peers;
    return warms ? searcher_warm(searching->searcher, searching->view, error) : STATUS_OK;
}

static void print_remarks(const Searching *searching) {
    Buffer remarks = {0};
    search_take_remarks(searching->search, &remarks);
    command_warn_lines(buffer_text(&remarks));
    buffer_free(&remarks);
    searching->call->is_partial |= search_progress(searching->search).is_partial;
}

Status searching_start(Invocation *call, const Plan *plan, const SearchOptions *options, Searching *searching,
                       Error *error) {
    TRY(searching_prepare(call, plan, searching, error));
    SearchOptions with_lists = options ? *options : (SearchOptions){0};
    with_lists.listed = searching->lists.by_layer;
    TRY(search_start(searching->searcher, searching->view, plan, &with_lists, &searching->search, error));
    searching->call = call;
    print_remarks(searching);
    return STATUS_OK;
}

void searching_close(Searching *searching) {
    if (searching->call && searching->search)
        print_remarks(searching);
    search_close(searching->search);
    searcher_close(searching->searcher);
    layer_lists_free(&searching->lists);
    view_close(searching->view);
    *searching = (Searching){0};
}
