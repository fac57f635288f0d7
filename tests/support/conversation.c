#include "tests/support/conversation.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "query/query.h"
#include "search/remote/peers.h"
#include "tests/support/relay.h"
#include "tests/support/shared_sample.h"
#include "tests/support/testing.h"

enum { CHOICE_QUERY, CHOICE_ORDER, CHOICE_KEYS, CHOICE_MARKS, CHOICE_COUNT };
enum { MARK_HOSTS = 1, MARK_EXISTING = 2, MARK_PATHS_ONLY = 4, MARK_USAGE = 8, MARK_TOTAL = 16, MARK_GROUP_ORDER = 32 };

static const char *const queries[] = {
    "",
    "lib",
    "!*1* | case:Read",
    "re:^[lr].*\\d$",
    "re:(.)\\1 !path:re:a(?!b)",
    "fuzzy:reprot",
    "abbr:rpt | exact:src1",
    "path:src ext:c,pdf",
    "src*/*.c | kind:code",
    ("in:" SHARED_SAMPLE_ROOT " depth:<3"),
    ("parent:" SHARED_SAMPLE_ROOT " | endwith:1"),
    "size:>100 modified:<2026 perm:-040",
    "type:dir entries:>1 | is:empty | is:hidden",
    "user:765432 | group:765433 | links:>1",
};
static const char *const orders[] = {"path", "-path", "name", "-size,name", "ext,-modified", "best", "rank"};
static const char *const keys[] = {"ext", "type,user", "year,group", "folder", "folder:1,size,age", "idle"};

#define CHOSEN(list, choice) (list)[(choice) % COUNT_OF(list)]

typedef struct {
    SharedSample sample;
    Searcher *searcher;
    Quota quota;
    ClientHub shared;
    ClientHub host;
} Stage;

static Status open_callers_view(void *context, const Caller *caller, const Cancel *cancel, StoreView **view,
                                Error *error) {
    const SharedSample *sample = context;
    return caller_views_get(sample->views, sample->store, caller, cancel, view, error);
}

static Status open_whole_view(void *context, const Caller *caller, const Cancel *cancel, StoreView **view,
                              Error *error) {
    (void)caller;
    (void)cancel;
    (void)error;
    *view = view_retain(((const SharedSample *)context)->store);
    return STATUS_OK;
}

// No request may make the server think that its index is at fault.
static void fail_on_log(void *context, const char *message) {
    (void)context;
    test_fail(__FILE__, __LINE__, "the server logged", message);
}

static Stage *the_stage(void) {
    static Stage stage;
    Error error;
    if (stage.searcher)
        return &stage;
    signal(SIGPIPE, SIG_IGN);
    stage.sample = shared_sample_open(1, 200);
    REQUIRE_OK(searcher_open(&(SearcherOptions){ENGINE_CPU}, &stage.searcher, &error));
    stage.quota = (Quota){{1, 16 << 20, 1000}, PTHREAD_MUTEX_INITIALIZER};
    stage.shared = (ClientHub){{false, stage.searcher, stage.searcher},
                               stage.quota.limits.milliseconds,
                               open_callers_view,
                               fail_on_log,
                               &stage.sample,
                               eventfd(0, EFD_NONBLOCK)};
    stage.host = stage.shared;
    stage.host.session.is_trusted = true;
    stage.host.open_view = open_whole_view;
    return &stage;
}

static void require_safe(Text lines) {
    for (size_t at = 0; at < lines.size; at++)
        REQUIRE((uint8_t)lines.data[at] >= ' ' || lines.data[at] == '\n');
}

static bool read_line(void *context, const MatchingLine *line) {
    buffer_append(context, line->text.data + line->match_at, line->match_size);
    return true;
}

static Status ask_rows(Search *search, const Plan *plan, uint64_t offset, const ConversationOptions *options,
                       RowList *list, Error *error) {
    size_t count = 0;
    TRY(search_fetch(search, offset, 6, &count, error));
    TRY(search_rows(search, 0, count, list, error));
    if (options->show && count)
        options->show(plan, list);
    return STATUS_OK;
}

static Status ask_about_row(Search *search, const Plan *plan, const Row *row, Error *error) {
    uint64_t position;
    TRY(search_locate(search, row, &position, error));
    if (!row->host)
        return STATUS_OK;
    LineFinder *finder = NULL;
    Buffer matched = {0};
    TRY(lines_open(plan, NULL, &finder, error));
    Status status = search_lines(search, finder, row, read_line, &matched, error);
    lines_close(finder);
    buffer_free(&matched);
    return status;
}

static Status ask_groups(Search *search, const uint8_t *choices, Error *error) {
    uint8_t marks = choices[CHOICE_MARKS];
    GroupQuery query = {.order = marks / MARK_GROUP_ORDER % (GROUP_BY_LABEL + 1),
                        .usage = marks & MARK_USAGE,
                        .with_total = marks & MARK_TOTAL,
                        .now = MODEL_NOW,
                        .limit = 5};
    GroupReport report = {0};
    Buffer terms = {0};
    TRY(group_keys_parse(CHOSEN(keys, choices[CHOICE_KEYS]), &query, error));
    Status status = search_groups(search, &query, &report, error);
    for (size_t i = 0; status == STATUS_OK && i < report.count * query.key_count; i++)
        group_keys_append_terms(&terms, query.keys[i % query.key_count],
                                report.rows[i / query.key_count].labels[i % query.key_count]);
    group_report_free(&report);
    buffer_free(&terms);
    return status;
}

static Status ask_all(const StoreView *view, const Plan *plan, const uint8_t *choices,
                      const ConversationOptions *options, Error *error) {
    uint8_t marks = choices[CHOICE_MARKS];
    SearchOptions asked = {.existing = marks & MARK_EXISTING && !options->damages_requests,
                           .paths_only = marks & MARK_PATHS_ONLY};
    Search *search = NULL;
    RowList list = {.paths_only = asked.paths_only};
    Buffer remarks = {0};
    TRY(search_start(the_stage()->searcher, view, plan, &asked, &search, error));
    Status status = ask_rows(search, plan, 0, options, &list, error);
    if (status == STATUS_OK && list.count && !asked.paths_only)
        status = ask_about_row(search, plan, &list.rows[list.count - 1], error);
    if (status == STATUS_OK)
        status = ask_groups(search, choices, error);
    if (status == STATUS_OK)
        status = ask_rows(search, plan, search_progress(search).matches * 3 / 4, options, &list, error);
    search_take_remarks(search, &remarks);
    require_safe(buffer_text(&remarks));
    buffer_free(&remarks);
    rows_free(&list);
    search_close(search);
    return status;
}

static Plan *choose_plan(const uint8_t *choices, bool for_hosts) {
    Error error;
    SortOrder order;
    Plan *plan = NULL;
    REQUIRE_OK(query_parse_order(CHOSEN(orders, choices[CHOICE_ORDER]), &order, &error));
    QueryOptions options = {MODEL_NOW, &order, .for_hosts = for_hosts};
    REQUIRE_OK(query_compile(text_of(CHOSEN(queries, choices[CHOICE_QUERY])), &options, &plan, NULL, &error));
    return plan;
}

void conversation_run(Text input, const ConversationOptions *options) {
    static const uint32_t user = MODEL_FIRST_USER;
    static const Caller caller = {user, &user, 1};
    if (input.size < CHOICE_COUNT)
        return;
    Error error;
    Stage *stage = the_stage();
    const uint8_t *choices = (const uint8_t *)input.data;
    bool has_hosts = choices[CHOICE_MARKS] & MARK_HOSTS && !options->damages_requests;
    RelayDamage damages[2] = {{{input.data + CHOICE_COUNT, input.size - CHOICE_COUNT},
                               options->damages_requests,
                               options->damages_requests ? SHARED_SAMPLE_SECRET : NULL}};
    const char *names[] = {has_hosts ? "damaged" : NULL, "sound"};
    size_t count = has_hosts ? 2 : 1;
    Account *account = NULL;
    Relay *relays[2];
    int fds[2];
    if (!has_hosts)
        REQUIRE_OK(quota_connect(&stage->quota, user, &account, &error));
    for (size_t i = 0; i < count; i++)
        relays[i] = relay_open(has_hosts ? &stage->host : &stage->shared, &caller, account, &damages[i], &fds[i]);
    StoreView *view = NULL;
    REQUIRE_OK(peers_open_connected(fds, names, count, &view, &error));
    Plan *plan = choose_plan(choices, has_hosts);
    if (ask_all(view, plan, choices, options, &error) != STATUS_OK) {
        REQUIRE(damages[0].edits.size);
        require_safe(text_of(error.message));
    }
    free(plan);
    view_close(view);
    for (size_t i = 0; i < count; i++)
        relay_close(relays[i]);
}
