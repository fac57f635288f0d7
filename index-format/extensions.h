// Collects the distinct extensions while the dictionary is written. Internal to index-format/.
#pragma once

#include "base/arena.h"
#include "base/name_merge.h"
#include "index-format/pager.h"

// Names such as out.1234567 have as many extensions as there are names. So a table that has filled its share of the
// memory is sorted into a run, and the runs are merged in the end.
typedef struct {
    Arena arena;
    Text *keys; // by local id
    uint32_t count;
    uint32_t *slots; // local id + 1, or 0
    size_t slot_count;
    uint64_t bytes;  // that the table takes
    Spool local_ids; // uint32_t for each name since the last run
    NameRun all;     // the runs, one after another
    Buffer run_ends; // an ExtensionRunEnd for each
} ExtensionSet;

ExtensionSet extensions_start(Scratch *scratch);

// Takes the extension of the next name's key, which may still have capitals.
void extensions_add(ExtensionSet *set, Text key);

// Writes the extensions, and the column of their ranks, and frees the set.
void extensions_write(Pager *pager, ExtensionSet *set);
