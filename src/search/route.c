#include "search/route.h"

// Whether the next stage takes over after a call that gave `status`.
static bool moves_on(Route *route, Status status, const Error *error) {
    if (status != STATUS_UNAVAILABLE || route->stage == ROUTE_CPU)
        return false;
    if (route->stage == ROUTE_GPU && *error->message)
        searcher_report(route->searcher, error);
    route->stage++;
    return true;
}

static Status run(Route *route, Hits **hits, Error *error) {
    for (;;) {
        Engine *engine = searcher_engine(route->searcher, route);
        if (!engine) {
            route->stage++;
            continue;
        }
        Status status = engine->table->run(engine, &route->job, hits, error);
        if (!moves_on(route, status, error))
            return status;
    }
}

Status route_start(Route *route, Error *error) {
    Hits *hits = NULL;
    route->job.may_decline = !route->prefer_gpu && !searcher_prefers_gpu(route->searcher);
    TRY(run(route, &hits, error));
    route->hits = hits;
    return STATUS_OK;
}

// Whether to make a call again, on new hits. If not, `*status` is its result.
static bool restarts(Route *route, Status *status, Error *error) {
    Hits *hits = NULL;
    if (!moves_on(route, *status, error) || (*status = run(route, &hits, error)) != STATUS_OK)
        return false;
    bool agree = hits->count == route->hits->count;
    route_close(route);
    route->hits = hits;
    if (!agree && (*status = snapshot_status(route->job.snapshot, error)) == STATUS_OK)
        *status = error_set(error, STATUS_FAILED, "two engines disagree on the number of matches; try --engine cpu");
    return agree;
}

Status route_page(Route *route, uint32_t offset, uint32_t count, uint32_t *entries, Error *error) {
    Status status;
    do
        status = route->hits->engine->table->page(route->hits, offset, count, entries, error);
    while (restarts(route, &status, error));
    return status;
}

Status route_before(Route *route, const Bound *bound, uint32_t *count, Error *error) {
    Status status;
    do
        status = route->hits->engine->table->before(route->hits, bound, count, error);
    while (restarts(route, &status, error));
    return status;
}

Status route_group(Route *route, const GroupRequest *request, Group **groups, size_t *count, Error *error) {
    Status status;
    do
        status = route->hits->engine->table->group(route->hits, request, groups, count, error);
    while (restarts(route, &status, error));
    return status;
}

void route_close(Route *route) {
    if (route->hits)
        route->hits->engine->table->release(route->hits);
    route->hits = NULL;
}
