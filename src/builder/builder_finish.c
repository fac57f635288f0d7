// The steps from the last batch to the snapshot. builder_parts.h gives the overview.
#include <malloc.h>
#include <stdlib.h>

#include "builder/builder_parts.h"

typedef struct {
    Builder *builder;
    SnapshotLabel label;
    SnapshotOutput output;
    Ordering ordering; // of the last batch
    SortedRun *runs;
    size_t run_count;
    SortedRun merged;
    Derivation derivation;
    Buffer unsorted_notes;
    Buffer notes;
    Buffer records;
    uint32_t entry_count;
} Finishing;

static int compare_notes(const void *left, const void *right) {
    const SnapshotNote *a = left;
    const SnapshotNote *b = right;
    int order = strcmp(a->path, b->path);
    order = order ? order : strcmp(a->kind, b->kind);
    return order ? order : strcmp(a->reason, b->reason);
}

static const char *take_string(const char **at) {
    const char *string = *at;
    *at += strlen(string) + 1;
    return string;
}

// A folder that was crawled twice, or by several machines, may have left its note more than once.
static Status sort_notes(Text unsorted, Buffer *out, Error *error) {
    SnapshotNote *notes = NULL;
    size_t count = 0;
    size_t capacity = 0;
    for (const char *at = unsorted.data; at < unsorted.data + unsorted.size; count++) {
        if (!ARRAY_RESERVE(notes, capacity, count + 1)) {
            free(notes);
            return error_no_memory(error);
        }
        notes[count].kind = take_string(&at);
        notes[count].path = take_string(&at);
        notes[count].reason = take_string(&at);
    }
    if (count)
        qsort(notes, count, sizeof *notes, compare_notes);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_notes(&notes[i - 1], &notes[i]) != 0)
            writer_add_note(out, notes[i]);
    }
    free(notes);
    return buffer_status(out, error);
}

static void free_ordering(Ordering *ordering) {
    free((void *)ordering->names);
    free(ordering->ranks);
    *ordering = (Ordering){0};
}

static Status list_runs(Finishing *finishing, Error *error) {
    Builder *builder = finishing->builder;
    bool has_spilled = spool_size(&builder->journal) || builder->loaded_count;
    if (has_spilled)
        TRY(grafts_expand(builder, error));
    TRY(journal_add_batch(&finishing->ordering, error));
    if (!builder->graft_count) {
        free_ordering(&finishing->ordering);
        builder_clear_batch(builder);
    }
    if (builder->journal.has_file)
        malloc_trim(0);
    buffer_append_text(&finishing->notes, finishing->label.notes);
    buffer_append_text(&finishing->records, finishing->label.records);
    TRY(journal_list_runs(builder, &finishing->runs, &finishing->run_count, &finishing->unsorted_notes,
                          &finishing->records, error));
    TRY(sort_notes(buffer_text(&finishing->unsorted_notes), &finishing->notes, error));
    finishing->label.notes = buffer_text(&finishing->notes);
    finishing->label.records = buffer_text(&finishing->records);
    return STATUS_OK;
}

static Status finish(Finishing *finishing, Error *error) {
    Builder *builder = finishing->builder;
    const Cancel *cancel = finishing->output.cancel;
    TRY(list_runs(finishing, error));
    const SortedRun *run = finishing->runs;
    if (finishing->run_count > 1) {
        TRY(runs_merge(&builder->scratch, finishing->runs, finishing->run_count, cancel, &finishing->merged, error));
        spool_free(&builder->journal);
        run = &finishing->merged;
    }
    Derivation *derivation = &finishing->derivation;
    *derivation = (Derivation){run, .rooted = finishing->label.root, .adds_sizes = builder->mode == BUILDER_DERIVE,
                               .counts_entries = !finishing->label.base};
    TRY(derivation_run(derivation, cancel, error));
    SnapshotDraft draft = {.scratch = &builder->scratch,
                           .name_count = run->dictionary.name_count,
                           .names = run->dictionary.names,
                           .entry_count = run->entry_count,
                           .entry_names = run->dictionary.ids,
                           .depths = derivation->depths,
                           .read_facts = derivation_read_facts,
                           .context = derivation};
    finishing->entry_count = run->entry_count;
    if (builder->graft_count)
        return ordering_write_grafted(&finishing->ordering, &finishing->label, &draft, &finishing->output,
                                      &finishing->entry_count, error);
    return writer_write(&finishing->label, &draft, &finishing->output, error);
}

Status builder_finish(Builder *builder, const SnapshotLabel *label, const SnapshotOutput *output, uint32_t *entries,
                      Error *error) {
    Finishing finishing = {builder, *label, *output, {builder, output->pool, output->cancel}};
    Status status = finish(&finishing, error);
    if (entries)
        *entries = finishing.entry_count;
    free_ordering(&finishing.ordering);
    free(finishing.runs);
    spool_free(&finishing.merged.dictionary.names);
    spool_free(&finishing.merged.dictionary.ids);
    spool_free(&finishing.merged.entries);
    derivation_free(&finishing.derivation);
    buffer_free(&finishing.unsorted_notes);
    buffer_free(&finishing.notes);
    buffer_free(&finishing.records);
    return status;
}
