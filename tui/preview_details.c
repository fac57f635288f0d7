// What the snapshot knows of the previewed row.
#include <inttypes.h>

#include "base/format.h"
#include "base/owner.h"
#include "tui/preview_parts.h"

// The ids of an entry that is not on this machine's drives mean nothing here.
static void append_owner(Buffer *out, int64_t id, const char *name, bool is_group, bool is_local) {
    if (id == VALUE_UNKNOWN)
        return;
    buffer_append_byte(out, ' ');
    if (name)
        buffer_append_string(out, name);
    else if (is_local)
        buffer_append_string(out, owner_look_up(id, is_group).text);
    else
        format_append_number(out, id);
}

// A wide pane is most often a low one, below the list. There two details share a line, but for the first.
static void pair_details(PreviewWriter *writer) {
    enum { COLUMNS_FOR_PAIRS = 72 };
    Preview *preview = writer->preview;
    if (writer->subject->columns < COLUMNS_FOR_PAIRS || writer->failed)
        return;
    size_t count = 1;
    for (size_t i = 1; i < preview->count; i += 2, count++) {
        preview->lines[count] = preview->lines[i];
        if (i + 1 < preview->count) {
            preview->lines[count].second_label = preview->lines[i + 1].label;
            preview->lines[count].second_text = preview->lines[i + 1].text.data;
        }
    }
    preview->count = count;
}

void preview_add_details(PreviewWriter *writer) {
    static const struct {
        const char *label;
        Column column;
    } times[] = {{"Modified", COLUMN_MODIFIED},
                 {"Changed", COLUMN_CHANGED},
                 {"Created", COLUMN_CREATED},
                 {"Accessed", COLUMN_ACCESSED}};
    const Row *row = &writer->subject->row;
    const int64_t *value = row->value;
    if (row->host)
        preview_add_quoted(writer, "Host", text_of(row->host));
    preview_add_quoted(writer, "Folder", row_folder(row));
    if (value[COLUMN_SIZE] >= 1024)
        preview_add_formatted(writer, LINE_DETAIL, "Size", "%s, %s bytes", format_size(value[COLUMN_SIZE]).text,
                              format_count((uint64_t)value[COLUMN_SIZE]).text);
    else if (value[COLUMN_SIZE] >= 0)
        preview_add_formatted(writer, LINE_DETAIL, "Size", "%d byte%s", (int)value[COLUMN_SIZE],
                              value[COLUMN_SIZE] == 1 ? "" : "s");
    if (value[COLUMN_ALLOCATED] != VALUE_UNKNOWN)
        preview_add_formatted(writer, LINE_DETAIL, "On disk", "%s", format_size(value[COLUMN_ALLOCATED]).text);
    if (value[COLUMN_ENTRIES] != VALUE_UNKNOWN)
        preview_add_formatted(writer, LINE_DETAIL, "Entries", "%s", format_count((uint64_t)value[COLUMN_ENTRIES]).text);
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        int64_t seconds = value[times[i].column];
        if (seconds != VALUE_UNKNOWN &&
            (i == 0 || seconds != value[times[i - 1].column] || times[i].column == COLUMN_ACCESSED))
            preview_add_formatted(writer, LINE_DETAIL, times[i].label, "%s", format_time(seconds).text);
    }
    if (value[COLUMN_MODE] != VALUE_UNKNOWN) {
        Buffer owners = {0};
        bool is_local = !row->host && !row->imported && !(row_flags(row) & ENTRY_MEMBER);
        append_owner(&owners, value[COLUMN_USER], row->user_name, false, is_local);
        append_owner(&owners, value[COLUMN_GROUP], row->group_name, true, is_local);
        preview_add_formatted(writer, LINE_DETAIL, "Mode", "%s%s", format_mode(row_type(row), value[COLUMN_MODE]).text,
                              buffer_string(&owners));
        buffer_free(&owners);
    }
    if (value[COLUMN_INODE] != VALUE_UNKNOWN && row_type(row) != TYPE_DIR && value[COLUMN_LINKS] > 1)
        preview_add_formatted(writer, LINE_DETAIL, "Inode", "%" PRIu64 ", with %s links", (uint64_t)value[COLUMN_INODE],
                              format_count((uint64_t)value[COLUMN_LINKS]).text);
    else if (value[COLUMN_INODE] != VALUE_UNKNOWN)
        preview_add_formatted(writer, LINE_DETAIL, "Inode", "%" PRIu64, (uint64_t)value[COLUMN_INODE]);
    pair_details(writer);
}
