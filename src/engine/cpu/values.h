// Values of up to COLUMN_BLOCK entries at a time. Any order works, and ascending is fastest.
#pragma once

#include "engine/cpu/workers.h"

void values_read_column(const Snapshot *snapshot, Column column, const uint32_t *ids, uint32_t count, int64_t *values);

// From SECTION_ENTRY_NAMES or SECTION_ENTRY_PARENTS.
void values_read_ids(const Snapshot *snapshot, Section section, const uint32_t *entries, uint32_t count, uint32_t *ids);

// The ranks of the extensions of the entries' names.
void values_read_extensions(const Snapshot *snapshot, const uint32_t *entries, uint32_t count, int64_t *values);

// Each as best_of_facts() gives it.
void values_read_best_facts(const Workers *workers, const uint32_t *entries, uint32_t count, int64_t *values);

// The best_misfit() of an entry's name.
uint32_t values_misfit(const Workers *workers, uint32_t entry);

// Each as binding_sort_value() gives it.
void values_read_field(const Workers *workers, SortField field, const uint32_t *entries, uint32_t count,
                       int64_t *values);

// The highest value of a field that is not a column. The lowest is 0.
int64_t values_highest(const Workers *workers, SortField field);
