// For the benchmark's programs that make a root of their own from the corpus.
#pragma once

#include "bench/program.h"
#include "builder/builder.h"
#include "store/publish.h"
#include "store/root.h"

// Finishes the builder's snapshot as the record's root, which gives the label its metadata.
static inline void publish_built_root(Builder *builder, const RootRecord *record, SnapshotLabel label,
                                      const char *store, Pool *pool) {
    Error error;
    Buffer metadata = {0};
    root_append_metadata(&metadata, record);
    label.metadata = buffer_text(&metadata);
    Publication *publication;
    MUST(publish_begin(store, &publication, &error));
    SnapshotOutput output = publish_output(publication, pool, NULL);
    MUST(builder_finish(builder, &label, &output, NULL, &error));
    char id[ROOT_ID_SIZE];
    root_make_id(record, id);
    MUST(publish_root(publication, id, true, &error));
    publish_end(publication);
    buffer_free(&metadata);
}
