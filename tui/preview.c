#include "tui/preview.h"

#include <stdlib.h>

#include "text/document_format.h"
#include "tui/following.h"
#include "tui/preview_parts.h"

// Why a row has no contents to read, or NULL.
static const char *why_unread(const Row *row) {
    static const char *const by_type[TYPE_COUNT] = {
        [TYPE_FIFO] = "A named pipe",
        [TYPE_SOCKET] = "A socket",
        [TYPE_BLOCK] = "A block device",
        [TYPE_CHAR] = "A character device",
    };
    if (row->gone)
        return "It has been removed";
    if (row->offline)
        return row->imported ? "From an imported list" : "Its drive is absent";
    if (!row_is_here(row))
        return "It is on another machine";
    return by_type[row_type(row)];
}

// Such as a .docx, which is also an archive.
static bool is_readable_document(const Row *row) {
    bool is_file = row_type(row) == TYPE_FILE && !(row_flags(row) & ENTRY_MEMBER);
    return is_file && row_is_here(row) && document_hides_words(row_name(row));
}

static Status add_contents(PreviewWriter *writer, Error *error) {
    const Row *row = &writer->subject->row;
    if (writer->subject->content_plan && row_type(row) == TYPE_FILE && !row->gone)
        TRY(preview_add_matches(writer, error));
    if (writer->matches)
        return STATUS_OK;
    bool has_text = false;
    if (row_is_away(row) && row_type(row) == TYPE_FILE)
        TRY(preview_add_document(writer, &has_text, error));
    if (has_text)
        return STATUS_OK;
    if (row_is_container(row) && !is_readable_document(row))
        return preview_add_children(writer, row, error);
    if (why_unread(row)) {
        preview_add(writer, LINE_RULE, "", text_of(""));
        preview_add_note(writer, why_unread(row));
        return STATUS_OK;
    }
    bool is_folder = false;
    if (following_applies(row))
        TRY(preview_add_link(writer, &is_folder, error));
    return is_folder ? STATUS_OK : preview_add_file(writer, error);
}

Status preview_read(const PreviewSubject *subject, const Cancel *cancel, Preview *preview, Error *error) {
    PreviewWriter writer = {preview, subject, cancel};
    preview_add_details(&writer);
    Status status = add_contents(&writer, error);
    if (status == STATUS_CANCELLED || status == STATUS_DAMAGED)
        return status;
    if (status != STATUS_OK) {
        rows_clear(&preview->children);
        preview_add(&writer, LINE_RULE, "", text_of(""));
        preview_add_note(&writer, error->system ? strerror(error->system) : error->message);
    }
    return writer.failed ? error_no_memory(error) : STATUS_OK;
}

void preview_set_note(Preview *preview, const char *note) {
    preview_free(preview);
    preview_add_note(&(PreviewWriter){.preview = preview}, note);
}

size_t preview_height(const Preview *preview) {
    return preview->count + preview->children.count;
}

void preview_free(Preview *preview) {
    rows_free(&preview->children);
    free(preview->lines);
    arena_free(&preview->memory);
    *preview = (Preview){0};
}
