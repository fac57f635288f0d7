// One job on the best engine that will take it: the server, else the GPU, else the CPU. When the engine gives up, in
// any call, the job starts again on the next one, and the caller notices nothing. For src/search/ and the server.
#pragma once

#include "search/searcher.h"

typedef enum { ROUTE_SERVER, ROUTE_GPU, ROUTE_CPU } RouteStage;

typedef struct {
    Searcher *searcher;
    EngineJob job;
    bool prefer_gpu; // also where the CPU engine would be faster
    RouteStage stage;
    Hits *hits;
} Route;

// Runs the job, for which the caller has set the first three fields and zeroed the others. It may also pass over the
// server by setting the stage.
Status route_start(Route *route, Error *error);

// As in EngineTable.
Status route_page(Route *route, uint32_t offset, uint32_t count, uint32_t *entries, Error *error);
Status route_before(Route *route, const Bound *bound, uint32_t *count, Error *error);
Status route_group(Route *route, const GroupRequest *request, Group **groups, size_t *count, Error *error);

// Also after a failure.
void route_close(Route *route);

// The searcher's engine for a route's stage, or NULL if it should be passed over.
Engine *searcher_engine(Searcher *searcher, const Route *route);

bool searcher_prefers_gpu(const Searcher *searcher);

// Tells the user that the GPU gave up, unless that was the last thing said.
void searcher_report(Searcher *searcher, const Error *reason);
