// A request that cannot be answered, for whatever reason, is refused and ends the connection. The client then runs the
// job itself, and so reports any error in its own words.
#include "serve/connection.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine/group_list.h"
#include "query/query.h"
#include "search/route.h"

// For the first request to start, and for any message to pass whole.
enum { TRANSFER_MS = 5000 };

struct Connection {
    Hub *hub;
    Channel channel;
    pthread_t thread;
    Cancel cancel;
    int done;
    pthread_mutex_t lock; // of `working`, and so of who may send
    bool working;
    Snapshot *snapshot;
    StoredText *texts;
    Buffer job; // the MESSAGE_RUN, which the route points into
    Route route;
};

void hub_wake(const Hub *hub) {
    eventfd_write(hub->wake_fd, 1);
}

static Status malformed(Error *error) {
    return error_set(error, STATUS_BAD_INPUT, "a malformed request");
}

static bool ranges_are_sound(const EngineJob *job) {
    uint32_t end = 0;
    for (const IdRange *range = job->hidden; range < job->hidden + job->hidden_count; end = range++->end)
        if (range->first < end || range->end <= range->first)
            return false;
    return end <= job->snapshot->header.entries;
}

static Status answer_run(Connection *connection, Buffer *request, Buffer *answer, Error *error) {
    const RunRequest *run = (const RunRequest *)request->data;
    if (connection->snapshot || request->size < sizeof *run ||
        request->size != sizeof *run + round_up(run->plan_size, 8) + run->hidden_count * sizeof(IdRange))
        return malformed(error);
    connection->job = *request;
    *request = (Buffer){0};
    const Plan *plan = (const Plan *)(run + 1);
    TRY(plan_validate(plan, run->plan_size, error));
    connection->snapshot = loader_take(connection->hub->loader, &run->snapshot);
    if (!connection->snapshot)
        return error_set(error, STATUS_NOT_FOUND, "the store has no such snapshot");
    const IdRange *hidden = (const IdRange *)((const char *)plan + round_up(run->plan_size, 8));
    EngineJob job = {connection->snapshot, plan, hidden, run->hidden_count, run->offline, &connection->cancel};
    if (plan_has_content(plan) || !ranges_are_sound(&job))
        return malformed(error);
    if (run->texts)
        TRY(loader_take_texts(connection->hub->loader, run, &connection->texts, error));
    job.texts = connection->texts;
    connection->route = (Route){loader_searcher(connection->hub->loader), job, run->prefer_gpu};
    TRY(route_start(&connection->route, error));
    __atomic_add_fetch(&connection->hub->jobs, 1, __ATOMIC_RELAXED);
    buffer_append(answer, &(RunAnswer){connection->route.hits->count, connection->route.hits->on_gpu},
                  sizeof(RunAnswer));
    return STATUS_OK;
}

static Status answer_page(Route *route, const Buffer *request, Buffer *answer, Error *error) {
    const RemotePageRequest *page = (const RemotePageRequest *)request->data;
    if (request->size != sizeof *page || page->count > PROTOCOL_MAX_PAGE ||
        (uint64_t)page->offset + page->count > route->hits->count)
        return malformed(error);
    if (!buffer_reserve(answer, page->count * sizeof(uint32_t)))
        return error_no_memory(error);
    answer->size = page->count * sizeof(uint32_t);
    return route_page(route, page->offset, page->count, (uint32_t *)answer->data, error);
}

static Status answer_before(Route *route, const Buffer *request, Buffer *answer, Error *error) {
    uint32_t count;
    if (request->size != sizeof(Bound))
        return malformed(error);
    TRY(route_before(route, (const Bound *)request->data, &count, error));
    buffer_append(answer, &count, sizeof count);
    return STATUS_OK;
}

static Status answer_group(Route *route, const Buffer *request, Buffer *answer, Error *error) {
    _Static_assert(sizeof(GroupShape) % sizeof(int64_t) == 0, "the bounds that follow are aligned");
    const GroupShape *shape = (const GroupShape *)request->data;
    if (request->size < sizeof *shape || request->size != sizeof *shape + shape->bound_count * sizeof(int64_t) ||
        !group_shape_is_valid(shape))
        return malformed(error);
    GroupRequest wanted = {*shape, (const int64_t *)(shape + 1)};
    Group *groups = NULL;
    size_t count = 0;
    TRY(route_group(route, &wanted, &groups, &count, error));
    buffer_append(answer, groups, count * sizeof *groups);
    free(groups);
    return STATUS_OK;
}

static Status answer_request(Connection *connection, MessageType type, Buffer *request, Buffer *answer, Error *error) {
    Hub *hub = connection->hub;
    if (type == MESSAGE_STATUS) {
        ServerStatus status = {
            .process = getpid(), .started = hub->started, .jobs = __atomic_load_n(&hub->jobs, __ATOMIC_RELAXED)};
        loader_describe(hub->loader, &status);
        buffer_append(answer, &status, sizeof status);
        return STATUS_OK;
    }
    if (type == MESSAGE_RUN)
        TRY(answer_run(connection, request, answer, error));
    else if (type == MESSAGE_PAGE && connection->route.hits)
        TRY(answer_page(&connection->route, request, answer, error));
    else if (type == MESSAGE_BEFORE && connection->route.hits)
        TRY(answer_before(&connection->route, request, answer, error));
    else if (type == MESSAGE_GROUP && connection->route.hits)
        TRY(answer_group(&connection->route, request, answer, error));
    else
        return malformed(error);
    return snapshot_status(connection->snapshot, error);
}

static void set_working(Connection *connection, bool working) {
    pthread_mutex_lock(&connection->lock);
    connection->working = working;
    pthread_mutex_unlock(&connection->lock);
    if (working && !__atomic_exchange_n(&connection->hub->ticking, 1, __ATOMIC_SEQ_CST))
        hub_wake(connection->hub);
}

static Status exchange(Connection *connection, Buffer *request, Buffer *answer, Error *error) {
    // A browser keeps its hits for as long as the user looks at them.
    if (connection->route.hits)
        poll(&(struct pollfd){connection->channel.fd, POLLIN, 0}, 1, -1);
    MessageType type = MESSAGE_REFUSAL;
    Status status = protocol_receive(&connection->channel, PROTOCOL_MAX_REQUEST, &type, request, error);
    answer->size = 0;
    if (status == STATUS_OK) {
        set_working(connection, true);
        status = answer_request(connection, type, request, answer, error);
        set_working(connection, false);
    }
    if (status == STATUS_OK && !answer->failed)
        return protocol_send(&connection->channel, MESSAGE_ANSWER, &(struct iovec){answer->data, answer->size}, 1,
                             error);
    // Its header also tells a client of another version what it is talking to.
    protocol_send(&connection->channel, MESSAGE_REFUSAL, NULL, 0, error);
    return STATUS_UNAVAILABLE;
}

static void *converse(void *context) {
    Connection *connection = context;
    Buffer request = {0};
    Buffer answer = {0};
    Error error;
    while (exchange(connection, &request, &answer, &error) == STATUS_OK) {
    }
    shutdown(connection->channel.fd, SHUT_RDWR);
    route_close(&connection->route);
    stored_text_close(connection->texts);
    snapshot_close(connection->snapshot);
    buffer_free(&connection->job);
    buffer_free(&request);
    buffer_free(&answer);
    __atomic_store_n(&connection->done, 1, __ATOMIC_RELEASE);
    hub_wake(connection->hub);
    return NULL;
}

Connection *connection_start(Hub *hub, int fd) {
    Connection *connection = calloc(1, sizeof *connection);
    if (connection) {
        *connection = (Connection){.hub = hub, .channel = {fd, TRANSFER_MS, NULL}, .lock = PTHREAD_MUTEX_INITIALIZER};
        if (thread_start(&connection->thread, converse, connection))
            return connection;
    }
    free(connection);
    close(fd);
    return NULL;
}

int connection_fd(const Connection *connection) {
    return cancel_requested(&connection->cancel) ? -1 : connection->channel.fd;
}

void connection_drop(Connection *connection) {
    cancel_request(&connection->cancel);
    shutdown(connection->channel.fd, SHUT_RDWR);
}

bool connection_beat(Connection *connection) {
    Error ignored;
    pthread_mutex_lock(&connection->lock);
    bool working = connection->working;
    if (working)
        protocol_send(&(Channel){connection->channel.fd, 0, NULL}, MESSAGE_HEARTBEAT, NULL, 0, &ignored);
    pthread_mutex_unlock(&connection->lock);
    return working;
}

bool connection_is_done(const Connection *connection) {
    return __atomic_load_n(&connection->done, __ATOMIC_ACQUIRE);
}

void connection_free(Connection *connection) {
    pthread_join(connection->thread, NULL);
    close(connection->channel.fd);
    pthread_mutex_destroy(&connection->lock);
    free(connection);
}
