// What a crawl adds for a shared root, besides the ACLs that the walker reads.
#pragma once

#include "builder/builder.h"
#include "store/root.h"

// Before the rules of the crawl are made. It gives a root that has become shared its salt.
Status sharing_prepare(RootRecord *record, Error *error);

// Before the builder finishes. For a shared root it records the folders above, and marks the label.
Status sharing_finish(const RootRecord *record, const MountTable *mounts, Builder *builder, SnapshotLabel *label,
                      Error *error);

// Appends a line, without its end, if there are folders in a shared snapshot whose access cannot be worked out.
void sharing_append_warning(Buffer *out, const Snapshot *snapshot);
