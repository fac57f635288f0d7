// The members of archives that have changed. Listing one can take a minute, so its file shows at once, without members,
// and the listing is done apart from the mirror and grafted on afterwards.
#pragma once

#include "base/cancel.h"
#include "store/root.h"
#include "watch/mirror.h"

typedef struct MemberListing MemberListing;

// Gathers the archives that want a listing and have not changed in the present epoch. `*listing` is NULL if there is
// none.
Status members_gather(Mirror *mirror, const RootOptions *options, Pool *pool, MemberListing **listing, Error *error);

// Lists them, on any thread. `context` is the Listing.
Status members_list(void *context, const Cancel *cancel, Error *error);

// Gives their members to those that have not changed since. If the listing failed, they stop waiting for it.
Status members_graft(Mirror *mirror, const MemberListing *listing, Error *error);

// Takes NULL.
void members_free(MemberListing *listing);
