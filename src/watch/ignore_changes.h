// Which folders must be read again when the rules for ENTRY_IGNORED and ENTRY_CLUTTER change. Each folder remembers a
// fingerprint of the rules that it was read with. So a change spreads down only as far as it makes a difference, and a
// folder that moves to where the same rules hold is not read at all.
#pragma once

#include "watch/mirror.h"

// For a folder that is about to be read with these rules.
void ignore_changes_note_rules(Mirror *mirror, MirrorNode *folder, uint64_t fingerprint);

// For an entry of the folder that an event has named.
void ignore_changes_note_event(Mirror *mirror, MirrorNode *folder, const char *name);
