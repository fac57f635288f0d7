#include "engine/remote/remote.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/file.h"
#include "index-format/text/stored_text.h"

// A silent server is left alone for this long, so that one query waits for it once and not once a snapshot.
enum { SHUN_MS = 10000 };

typedef struct {
    Engine base;
    const char *store;
    bool prefer_gpu;
    int64_t shunned_until;
} Remote;

typedef struct {
    Hits base;
    Channel channel;
    uint32_t entries;
    Buffer answer;
} RemoteHits;

static Status unusable(const char *why, Error *error) {
    return error_set(error, STATUS_UNAVAILABLE, "the server %s", why);
}

static Status connect_channel(const char *store, const Cancel *cancel, Channel *channel, Error *error) {
    *channel = (Channel){protocol_connect(store), PROTOCOL_SILENCE_MS, cancel};
    if (channel->fd < 0)
        return errno == EAGAIN ? unusable("takes no connections", error)
                               : error_set(error, STATUS_NOT_FOUND, "no server runs");
    return protocol_peer_is_owner(channel->fd) ? STATUS_OK : unusable("belongs to another user", error);
}

// `size` is that of the answer, or SIZE_MAX for any.
static Status exchange(const Channel *channel, MessageType type, const struct iovec *parts, size_t part_count,
                       size_t size, Buffer *answer, Error *error) {
    TRY(protocol_send(channel, type, parts, part_count, error));
    for (double deadline = clock_ms() + PROTOCOL_LONGEST_MS; clock_ms() < deadline;) {
        TRY(protocol_receive(channel, min_u64(size, PROTOCOL_MAX_ANSWER), &type, answer, error));
        if (type == MESSAGE_ANSWER && (size == SIZE_MAX || size == answer->size))
            return STATUS_OK;
        if (type != MESSAGE_HEARTBEAT)
            return unusable("gives no answer", error);
    }
    return unusable("takes too long", error);
}

static Status ask(RemoteHits *hits, MessageType type, const struct iovec *parts, size_t part_count, size_t size,
                  Error *error) {
    Status status = exchange(&hits->channel, type, parts, part_count, size, &hits->answer, error);
    if (status == STATUS_UNAVAILABLE && error->system == ETIMEDOUT)
        __atomic_store_n(&((Remote *)hits->base.engine)->shunned_until, (int64_t)clock_ms() + SHUN_MS,
                         __ATOMIC_RELAXED);
    return status;
}

static void remote_release(Hits *base) {
    RemoteHits *hits = (RemoteHits *)base;
    file_close(&hits->channel.fd);
    buffer_free(&hits->answer);
    free(hits);
}

static Status start(RemoteHits *hits, const EngineJob *job, Error *error) {
    static const char padding[8];
    const Remote *remote = (const Remote *)hits->base.engine;
    if (connect_channel(remote->store, job->cancel, &hits->channel, error) != STATUS_OK)
        return unusable("is not there", error);
    // Each job holds a descriptor, and the lowest free number tells how many are in use.
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)hits->channel.fd > limit.rlim_cur / 2)
        return unusable("has enough of this search", error);
    RunRequest request = {job->snapshot->header.id, job->plan->size,
                          job->hidden_count,        job->offline,
                          remote->prefer_gpu,       job->texts ? job->texts->id : 0};
    struct iovec parts[] = {
        {&request, sizeof request},
        {(void *)job->plan, job->plan->size},
        {(void *)padding, round_up(job->plan->size, sizeof padding) - job->plan->size},
        {(void *)job->hidden, job->hidden_count * sizeof(IdRange)},
    };
    TRY(ask(hits, MESSAGE_RUN, parts, COUNT_OF(parts), sizeof(RunAnswer), error));
    const RunAnswer *answer = (const RunAnswer *)buffer_text(&hits->answer).data;
    hits->base.count = answer->count;
    hits->base.on_gpu = answer->on_gpu;
    return answer->count <= hits->entries ? STATUS_OK : unusable("gives an impossible count", error);
}

static Status remote_run(Engine *engine, const EngineJob *job, Hits **result, Error *error) {
    if ((int64_t)clock_ms() < __atomic_load_n(&((Remote *)engine)->shunned_until, __ATOMIC_RELAXED))
        return unusable("is silent", error);
    RemoteHits *hits = calloc(1, sizeof *hits);
    if (!hits)
        return error_no_memory(error);
    *hits = (RemoteHits){.base.engine = engine, .entries = job->snapshot->header.entries};
    Status status = start(hits, job, error);
    if (status == STATUS_OK)
        *result = &hits->base;
    else
        remote_release(&hits->base);
    return status;
}

static Status remote_page(Hits *base, uint32_t offset, uint32_t count, uint32_t *entries, Error *error) {
    RemoteHits *hits = (RemoteHits *)base;
    for (uint32_t done = 0; done < count;) {
        RemotePageRequest request = {offset + done, (uint32_t)min_u64(count - done, PROTOCOL_MAX_PAGE)};
        TRY(ask(hits, MESSAGE_PAGE, &(struct iovec){&request, sizeof request}, 1, request.count * sizeof *entries,
                error));
        memcpy(entries + done, hits->answer.data, hits->answer.size);
        done += request.count;
    }
    for (uint32_t i = 0; i < count; i++)
        if (entries[i] >= hits->entries)
            return unusable("gives an impossible entry", error);
    return STATUS_OK;
}

static Status remote_before(Hits *base, const Bound *bound, uint32_t *count, Error *error) {
    RemoteHits *hits = (RemoteHits *)base;
    TRY(ask(hits, MESSAGE_BEFORE, &(struct iovec){(void *)bound, sizeof *bound}, 1, sizeof *count, error));
    memcpy(count, hits->answer.data, sizeof *count);
    return *count <= base->count ? STATUS_OK : unusable("gives an impossible count", error);
}

static Status remote_group(Hits *base, const GroupRequest *request, Group **groups, size_t *count, Error *error) {
    RemoteHits *hits = (RemoteHits *)base;
    struct iovec parts[] = {{(void *)&request->shape, sizeof request->shape},
                            {(void *)request->bounds, request->shape.bound_count * sizeof(int64_t)}};
    TRY(ask(hits, MESSAGE_GROUP, parts, COUNT_OF(parts), SIZE_MAX, error));
    *count = hits->answer.size / sizeof(Group);
    *groups = (Group *)buffer_take(&hits->answer);
    return *groups ? STATUS_OK : error_no_memory(error);
}

static void remote_close(Engine *engine) {
    free(engine);
}

Status remote_engine_open(const char *store, bool prefer_gpu, Engine **engine, Error *error) {
    static const EngineTable table = {.run = remote_run,
                                      .page = remote_page,
                                      .before = remote_before,
                                      .group = remote_group,
                                      .release = remote_release,
                                      .close = remote_close};
    Remote *remote = malloc(sizeof *remote);
    if (!remote)
        return error_no_memory(error);
    *remote = (Remote){{&table}, store, prefer_gpu, 0};
    *engine = &remote->base;
    return STATUS_OK;
}

Status remote_status(const char *store, ServerStatus *status, Error *error) {
    Channel channel;
    Buffer answer = {0};
    Status result = connect_channel(store, NULL, &channel, error);
    if (result == STATUS_OK)
        result = exchange(&channel, MESSAGE_STATUS, NULL, 0, sizeof *status, &answer, error);
    if (result == STATUS_OK) {
        memcpy(status, answer.data, sizeof *status);
        status->gpu[sizeof status->gpu - 1] = 0;
    } else if (result == STATUS_UNAVAILABLE && error->system) {
        const char *why =
            error->system == EPROTONOSUPPORT ? "is of another version; restart it" : "does not answer; restart it";
        unusable(why, error);
    }
    file_close(&channel.fd);
    buffer_free(&answer);
    return result;
}
