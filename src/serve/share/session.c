#include "serve/share/session.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/owner.h"
#include "query/outline.h"
#include "serve/share/strangers.h"

enum {
    CHUNK_ROWS = 32,
    FULL_REPLY = 4 << 20, // no more rows are added
    READING_MS = 100,     // of files, before a reply says how far that has got
    MOST_PLAN_BYTES = 256 << 20,
    OWNER_SLOTS = 16,
    // The memory that a user is charged for. It follows what they can see, or a refusal would tell of the rest.
    SEARCH_BYTES = 256 << 10,
    LISTED_BYTES = 4,  // for each match, in path order
    SORTED_BYTES = 24, // in another order, or while groups are made
};

typedef struct {
    StoreView *view;
    Plan *plan;
    Search *search;
    LineFinder *finder;
    bool on_gpu;
    uint64_t held;
} Slot;

typedef struct {
    int64_t id;
    OwnerName name; // empty while the slot is
} KnownOwner;

struct Session {
    SessionOptions options;
    RowColumns columns;
    Slot slots[PACKET_SLOTS];
    KnownOwner owners[2][OWNER_SLOTS]; // users, then groups
};

// One request. Its slot is NULL for PACKET_LOOKUP.
typedef struct {
    Session *session;
    Slot *slot;
    WireReader reader;
    Buffer *reply;
    Error *error;
} Request;

Session *session_open(const SessionOptions *options) {
    Session *session = calloc(1, sizeof *session);
    if (session)
        *session = (Session){*options, packet_own_columns()};
    return session;
}

static void clear_slot(const Session *session, Slot *slot) {
    lines_close(slot->finder);
    search_close(slot->search);
    free(slot->plan);
    view_close(slot->view);
    quota_hold(session->options.account, &slot->held, 0, NULL);
    *slot = (Slot){0};
}

void session_close(Session *session) {
    for (size_t i = 0; session && i < PACKET_SLOTS; i++)
        clear_slot(session, &session->slots[i]);
    free(session);
}

static Status end_of_request(const Request *request) {
    return wire_is_done(&request->reader) ? STATUS_OK : packet_malformed(request->error);
}

// Which engine takes a snapshot depends on its whole size, so a stranger is only told whether the GPU may.
static void put_progress(const Request *request) {
    SearchProgress progress = search_progress(request->slot->search);
    if (!request->session->options.is_trusted)
        progress.on_gpu = request->slot->on_gpu;
    packet_put_progress(request->reply, progress);
}

static Status run_for_stranger(const Request *request) {
    const SessionOptions *options = &request->session->options;
    Slot *slot = request->slot;
    uint64_t bytes = SEARCH_BYTES + (uint64_t)slot->plan->size;
    TRY(quota_hold(options->account, &slot->held, bytes, request->error));
    Searcher *searcher = strangers_may_use_gpu(slot->plan) ? options->searcher : options->cpu_searcher;
    slot->on_gpu = searcher_gpu(searcher, &(StoreView){0}).usable;
    TRY(strangers_start_search(searcher, slot->view, slot->plan, options->cancel, &slot->search, request->error));
    bytes += search_progress(slot->search).matches * (slot->plan->order.count > 1 ? SORTED_BYTES : LISTED_BYTES);
    return quota_hold(options->account, &slot->held, bytes, request->error);
}

static Status start_search(Request *request, Buffer *warnings) {
    const SessionOptions *options = &request->session->options;
    Slot *slot = request->slot;
    Error *error = request->error;
    uint64_t asked = wire_count(&request->reader, options->is_trusted ? PACKET_EXISTING | PACKET_RECHECK : 0);
    OutlineOptions outline = {options->is_trusted, min_u64(quota_room(options->account) / 2, MOST_PLAN_BYTES),
                              options->cancel, warnings};
    TRY(outline_compile(&request->reader, &outline, &slot->plan, error));
    TRY(options->open_view(options->context, &slot->view, error));
    SearchOptions search_options = {
        .existing = asked & PACKET_EXISTING, .cancel = options->cancel, .recheck = asked & PACKET_RECHECK};
    TRY(options->is_trusted
            ? search_start(options->searcher, slot->view, slot->plan, &search_options, &slot->search, error)
            : run_for_stranger(request));
    TRY(search_append_warnings(warnings, slot->view, slot->plan, NULL, error));
    search_take_remarks(slot->search, warnings);
    buffer_append_text(warnings, slot->view->problems);
    put_progress(request);
    wire_put_number(request->reply, slot->view->problems.size || search_progress(slot->search).is_partial);
    wire_put_text(request->reply, buffer_text(warnings));
    return buffer_status(warnings, error);
}

static Status answer_start(Request *request) {
    Buffer warnings = {0};
    clear_slot(request->session, request->slot);
    Status status = start_search(request, &warnings);
    buffer_free(&warnings);
    return status;
}

static const char *owner_name(Session *session, int64_t id, bool is_group) {
    KnownOwner *known = &session->owners[is_group][(uint64_t)id % OWNER_SLOTS];
    if (id != VALUE_UNKNOWN && (known->id != id || !known->name.text[0]))
        *known = (KnownOwner){id, owner_look_up(id, is_group)};
    return id == VALUE_UNKNOWN ? NULL : known->name.text;
}

// A client on this machine looks the owners up itself.
static void put_row(const Request *request, Row row, bool with_values) {
    Session *session = request->session;
    if (with_values && session->options.is_trusted) {
        row.user_name = row.user_name ? row.user_name : owner_name(session, row.value[COLUMN_USER], false);
        row.group_name = row.group_name ? row.group_name : owner_name(session, row.value[COLUMN_GROUP], true);
    }
    packet_put_row(request->reply, &row, with_values ? &session->columns : NULL);
}

// Reads files until there is a row at `offset`. If none is wanted, it stops after a moment.
static Status read_files(const Request *request, uint64_t offset, bool wants_rows) {
    Search *search = request->slot->search;
    double until = clock_ms() + READING_MS;
    for (SearchProgress now; !(now = search_progress(search)).complete && now.matches <= offset;) {
        TRY(search_advance(search, request->error));
        if (clock_ms() > until && (!wants_rows || search_progress(search).matches <= offset))
            break;
    }
    return STATUS_OK;
}

static Status put_rows(const Request *request, size_t count, RowList *list) {
    for (size_t first = 0; first < count && request->reply->size < FULL_REPLY; first += CHUNK_ROWS) {
        TRY(cancel_status(request->session->options.cancel, request->error));
        TRY(search_rows(request->slot->search, first, min_u64(CHUNK_ROWS, count - first), list, request->error));
        for (size_t i = 0; i < list->count && request->reply->size < FULL_REPLY; i++)
            put_row(request, list->rows[i], !list->paths_only);
    }
    return STATUS_OK;
}

static Status answer_rows(Request *request) {
    uint64_t offset = wire_count(&request->reader, PACKET_MAX_COUNT);
    size_t count = wire_count(&request->reader, PACKET_MAX_ROWS);
    RowList list = {.paths_only = !wire_count(&request->reader, 1)};
    TRY(end_of_request(request));
    TRY(read_files(request, offset, count > 0));
    Search *search = request->slot->search;
    uint64_t matches = search_progress(search).matches;
    TRY(search_fetch(search, offset, min_u64(count, matches - min_u64(offset, matches)), &count, request->error));
    put_progress(request);
    Status status = put_rows(request, count, &list);
    rows_free(&list);
    return status;
}

static Status answer_before(Request *request) {
    Row pivot;
    uint64_t position = 0;
    packet_read_row(&request->reader, &request->session->columns, &pivot);
    TRY(end_of_request(request));
    TRY(search_before(request->slot->search, &pivot, &position, request->error));
    wire_put_number(request->reply, (int64_t)position);
    return search_status(request->slot->search, request->error);
}

static Status put_groups(const Request *request, const GroupReport *report, uint32_t key_count) {
    put_progress(request);
    packet_put_group(request->reply, &report->total, 0);
    for (size_t i = 0; i < report->count; i++) {
        packet_put_group(request->reply, &report->rows[i], key_count);
        if (request->reply->size > PACKET_MAX_REPLY)
            return error_set(request->error, STATUS_BAD_INPUT, "there are too many groups to send; narrow the query");
    }
    return STATUS_OK;
}

static Status answer_groups(Request *request) {
    GroupQuery query;
    YearZone zone;
    TRY(packet_read_group_query(&request->reader, &query, &zone, request->error));
    Account *account = request->session->options.account;
    Search *search = request->slot->search;
    uint64_t held = 0;
    TRY(quota_hold(account, &held, search_progress(search).matches * SORTED_BYTES * (query.key_count > 0),
                   request->error));
    GroupReport report = {0};
    Status status = search_groups(search, &query, &report, request->error);
    // Without `with_total`, what the total covers depends on how the matches lie in the layers.
    if (!query.with_total)
        report.total = (GroupRow){0};
    if (status == STATUS_OK)
        status = put_groups(request, &report, query.key_count);
    group_report_free(&report);
    quota_hold(account, &held, 0, NULL);
    return status;
}

static bool put_line(void *context, const MatchingLine *line) {
    Buffer *reply = context;
    packet_put_line(reply, line);
    return reply->size <= PACKET_MAX_REPLY && !line->binary;
}

static Status answer_lines(Request *request) {
    Slot *slot = request->slot;
    Row row;
    packet_read_row(&request->reader, &request->session->columns, &row);
    TRY(end_of_request(request));
    if (!request->session->options.is_trusted)
        return error_set(request->error, STATUS_BAD_INPUT, "a shared server reads no files");
    if (!slot->finder)
        TRY(lines_open(slot->plan, request->session->options.cancel, &slot->finder, request->error));
    TRY(search_lines(slot->search, slot->finder, &row, put_line, request->reply, request->error));
    if (request->reply->size > PACKET_MAX_REPLY)
        return error_set(request->error, STATUS_BAD_INPUT, "a file has too many matching lines to send");
    return STATUS_OK;
}

static Status answer_lookup(Request *request) {
    const SessionOptions *options = &request->session->options;
    const char *path = wire_string(&request->reader);
    StoreView *view = NULL;
    Row row;
    TRY(end_of_request(request));
    TRY(options->open_view(options->context, &view, request->error));
    Status status = lookup_row(view, path, NO_ID, &row, request->error);
    if (status == STATUS_OK && row.path.data)
        put_row(request, row, true);
    row_release(&row);
    view_close(view);
    return status;
}

static Status answer_close(Request *request) {
    clear_slot(request->session, request->slot);
    return end_of_request(request);
}

static const struct {
    Status (*answer)(Request *request);
    PacketType type;
    bool needs_search;
} answers[] = {
    {answer_start, PACKET_START},       {answer_close, PACKET_CLOSE},         {answer_lookup, PACKET_LOOKUP},
    {answer_rows, PACKET_ROWS, true},   {answer_before, PACKET_BEFORE, true}, {answer_groups, PACKET_GROUPS, true},
    {answer_lines, PACKET_LINES, true},
};

Status session_answer(Session *session, const Packet *packet, Buffer *reply, Error *error) {
    size_t index = 0;
    while (index < COUNT_OF(answers) && answers[index].type != packet->type)
        index++;
    Request request = {session, NULL, {packet->body}, reply, error};
    if (packet->type != PACKET_LOOKUP)
        request.slot = &session->slots[wire_count(&request.reader, PACKET_SLOTS - 1)];
    if (index == COUNT_OF(answers) || request.reader.failed ||
        (answers[index].needs_search && !(request.slot && request.slot->search)))
        return packet_malformed(error);
    Status status = answers[index].answer(&request);
    if (status == STATUS_OK)
        status = buffer_status(reply, error);
    if (status != STATUS_OK && request.slot)
        clear_slot(session, request.slot);
    return status;
}
