#include "index-format/writer.h"

#include "index-format/pager.h"

static void add_string(Buffer *out, const char *string) {
    buffer_append(out, string, strlen(string) + 1);
}

void writer_add_metadata(Buffer *metadata, const char *key, const char *value) {
    add_string(metadata, key);
    add_string(metadata, value);
}

void writer_add_note(Buffer *notes, SnapshotNote note) {
    add_string(notes, note.kind);
    add_string(notes, note.path);
    add_string(notes, note.reason);
}

static void write_label(Pager *pager, const SnapshotLabel *label) {
    SnapshotHeader *header = &pager->header;
    header->flags = (label->root ? 0 : SNAPSHOT_IMPORTED) | (label->base ? SNAPSHOT_OVERLAY : 0);
    header->features = label->features;
    header->crawled = label->crawled;
    header->unicode_version = label->unicode_version ? label->unicode_version : text_unicode_version();
    if (label->base)
        header->base = *label->base;
    pager_begin(pager, SECTION_METADATA);
    if (label->root) {
        pager_append(pager, "root", sizeof "root");
        pager_append(pager, label->root, strlen(label->root) + 1);
    }
    pager_append(pager, label->metadata.data, label->metadata.size);
    pager_section(pager, SECTION_NOTES, label->notes.data, label->notes.size);
    pager_section(pager, SECTION_HIDDEN, label->hidden, label->hidden_count * sizeof(IdRange));
    write_records(pager, label->records);
}

Status writer_write(const SnapshotLabel *label, const SnapshotDraft *draft, const SnapshotOutput *output,
                    Error *error) {
    if (draft->entry_count > MAX_ENTRIES)
        return error_set(error, STATUS_BAD_INPUT,
                         "a root holds at most %d entries; index its subfolders as roots of their own", MAX_ENTRIES);
    Pager pager;
    TRY(pager_open(&pager, output, draft->scratch, error));
    pager.header.entries = draft->entry_count;
    pager.header.names = draft->name_count;
    EntryColumns columns;
    start_columns(&pager, draft, &columns);
    write_label(&pager, label);
    Spool first_places = {draft->scratch};
    write_by_name(&pager, draft, &first_places);
    write_dictionary(&pager, draft, &first_places);
    spool_free(&first_places);
    write_tree(&pager, draft);
    write_columns(&pager, &columns);
    return pager_close(&pager);
}
