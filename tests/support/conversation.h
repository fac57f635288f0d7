// A real client that asks real servers all that the protocol can ask, through relays that do damage.
#pragma once

#include "search/search.h"

typedef struct {
    bool damages_requests;                                  // to a shared server; else replies, also from two hosts
    void (*show)(const Plan *plan, const RowList *fetched); // gets each page that has rows; may be NULL
} ConversationOptions;

// The first bytes of the input choose what is asked, and the rest are the edits of a RelayDamage.
void conversation_run(Text input, const ConversationOptions *options);
