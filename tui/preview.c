#include "tui/preview.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/format.h"
#include "base/owner.h"
#include "base/quote.h"
#include "content/lines.h"
#include "content/stream.h"

enum {
    READ_SIZE = 64 * 1024,
    MAX_LINES = 500,
    MAX_LINE_SIZE = 1024,
    LEAD_SIZE = 24, // of what precedes a match that is far into its line
    HEX_ROW = 8,
};

// Without memory it ignores lines, and `failed` says so.
typedef struct {
    Preview *preview;
    size_t matches;
    bool failed;
} Writer;

static PreviewLine *add_line(Writer *writer, LineKind kind, const char *label, Text text) {
    Preview *preview = writer->preview;
    text.size = min_u64(text.size, MAX_LINE_SIZE);
    PreviewLine line = {
        kind, arena_copy(&preview->memory, text_of(label)), {arena_copy(&preview->memory, text), text.size}};
    writer->failed |=
        !line.label || !line.text.data || !ARRAY_RESERVE(preview->lines, preview->capacity, preview->count + 1);
    if (writer->failed)
        return NULL;
    preview->lines[preview->count] = line;
    return &preview->lines[preview->count++];
}

__attribute__((format(printf, 4, 5))) static void add_formatted(Writer *writer, LineKind kind, const char *label,
                                                                const char *format, ...) {
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    writer->failed |= text.failed;
    add_line(writer, kind, label, buffer_text(&text));
    buffer_free(&text);
}

static void add_note(Writer *writer, const char *note) {
    add_line(writer, LINE_NOTE, "", text_of(note));
}

static void add_quoted(Writer *writer, const char *label, Text name) {
    Buffer text = {0};
    quote_append(&text, name);
    add_line(writer, LINE_DETAIL, label, buffer_text(&text));
    buffer_free(&text);
}

// The ids of an entry that is not on this machine's drives mean nothing here.
static void append_owner(Buffer *out, int64_t id, bool is_group, bool is_local) {
    if (id == VALUE_UNKNOWN)
        return;
    buffer_append_byte(out, ' ');
    if (is_local)
        buffer_append_string(out, owner_look_up(id, is_group).text);
    else
        format_append_number(out, id);
}

static void add_details(Writer *writer, const Row *row) {
    static const struct {
        const char *label;
        Column column;
    } times[] = {{"Modified", COLUMN_MODIFIED}, {"Changed", COLUMN_CHANGED}, {"Created", COLUMN_CREATED}};
    const int64_t *value = row->value;
    add_quoted(writer, "Folder", row_folder(row));
    if (value[COLUMN_SIZE] >= 1024)
        add_formatted(writer, LINE_DETAIL, "Size", "%s, %s bytes", format_size(value[COLUMN_SIZE]).text,
                      format_count((uint64_t)value[COLUMN_SIZE]).text);
    else if (value[COLUMN_SIZE] >= 0)
        add_formatted(writer, LINE_DETAIL, "Size", "%d byte%s", (int)value[COLUMN_SIZE],
                      value[COLUMN_SIZE] == 1 ? "" : "s");
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        int64_t seconds = value[times[i].column];
        if (seconds != VALUE_UNKNOWN && (i == 0 || seconds != value[times[i - 1].column]))
            add_formatted(writer, LINE_DETAIL, times[i].label, "%s", format_time(seconds).text);
    }
    if (value[COLUMN_MODE] != VALUE_UNKNOWN) {
        Buffer owners = {0};
        bool is_local = !row->imported && !(row_flags(row) & ENTRY_MEMBER);
        append_owner(&owners, value[COLUMN_USER], false, is_local);
        append_owner(&owners, value[COLUMN_GROUP], true, is_local);
        add_formatted(writer, LINE_DETAIL, "Access", "%s%s", format_mode(row_type(row), value[COLUMN_MODE]).text,
                      buffer_string(&owners));
        buffer_free(&owners);
    }
    if (row_type(row) != TYPE_DIR && value[COLUMN_LINKS] > 1)
        add_formatted(writer, LINE_DETAIL, "Links", "%s", format_count((uint64_t)value[COLUMN_LINKS]).text);
}

static void add_target(Writer *writer, const Row *row) {
    char target[MAX_NAME_SIZE];
    ssize_t size = readlink(row->path.data, target, sizeof target);
    if (size > 0)
        add_quoted(writer, "Target", (Text){target, (size_t)size});
}

static void add_remarks(Writer *writer, uint32_t flags) {
    static const struct {
        uint32_t flag;
        const char *remark;
    } remarks[] = {
        {ENTRY_UNREADABLE, "It could not be listed"},
        {ENTRY_SKIPPED, "It was skipped; see warpfind status"},
        {ENTRY_PARTIAL, "Only part of it was listed"},
        {ENTRY_ENCRYPTED, "It is encrypted"},
    };
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (flags & remarks[i].flag)
            add_note(writer, remarks[i].remark);
}

static Status list_children(Preview *preview, Search *search, Error *error) {
    size_t count = 0;
    TRY(search_fetch(search, 0, MAX_LINES, &count, error));
    return search_rows(search, 0, count, &preview->children, error);
}

// From the snapshots, so it works for archives and for absent drives too.
static Status add_children(Writer *writer, const PreviewSubject *subject, const Cancel *cancel, Error *error) {
    char *folder = row_stored_path(&subject->row);
    if (!folder)
        return error_no_memory(error);
    Plan *plan = NULL;
    Search *search = NULL;
    QueryOptions options = {.now = time(NULL), .within = folder, .children_only = true};
    Status status = query_compile(text_of(""), &options, &plan, NULL, error);
    if (status == STATUS_OK)
        status = search_start(subject->searcher, subject->snapshots, plan, &(SearchOptions){.cancel = cancel}, &search,
                              error);
    if (status == STATUS_OK)
        status = list_children(writer->preview, search, error);
    if (status == STATUS_OK) {
        uint64_t count = search_progress(search).matches;
        add_formatted(writer, LINE_RULE, "", "%s item%s", format_count(count).text, count == 1 ? "" : "s");
        add_remarks(writer, row_flags(&subject->row));
    }
    search_close(search);
    free(plan);
    free(folder);
    return status;
}

static bool add_match(void *context, const MatchingLine *match) {
    Writer *writer = context;
    if (!writer->matches++)
        add_line(writer, LINE_RULE, "", text_of("Matching lines"));
    size_t start = match->match_at > 2 * LEAD_SIZE ? match->match_at - LEAD_SIZE : 0;
    bool is_cut = start > 0;
    const char *bytes = match->text.data;
    while (start < match->match_at && (bytes[start] == ' ' || bytes[start] == '\t' || (bytes[start] & 0xc0) == 0x80))
        start++;
    Buffer text = {0};
    buffer_append_string(&text, is_cut ? "…" : "");
    size_t first = text.size + match->match_at - start;
    buffer_append(&text, bytes + start, min_u64(match->text.size - start, MAX_LINE_SIZE));
    PreviewLine *line = add_line(writer, LINE_TEXT, format_count(match->number).text, buffer_text(&text));
    buffer_free(&text);
    bool *marks = line ? arena_allocate(&writer->preview->memory, line->text.size + 1) : NULL;
    if (!marks)
        return false;
    for (size_t i = first; i < min_u64(first + match->match_size, line->text.size); i++)
        marks[i] = true;
    line->marks = marks;
    return writer->matches < MAX_LINES;
}

static Status add_matches(Writer *writer, const PreviewSubject *subject, const Cancel *cancel, Error *error) {
    LineFinder *finder;
    TRY(lines_open(subject->content_plan, cancel, &finder, error));
    Status status = lookup_lines(subject->snapshots, finder, &subject->row, add_match, writer, error);
    lines_close(finder);
    return status;
}

static void add_hex(Writer *writer, Text bytes) {
    add_line(writer, LINE_RULE, "", text_of("Binary"));
    Buffer text = {0};
    for (size_t first = 0; first < min_u64(bytes.size, HEX_ROW * MAX_LINES); first += HEX_ROW) {
        size_t end = min_u64(first + HEX_ROW, bytes.size);
        text.size = 0;
        for (size_t i = first; i < first + HEX_ROW; i++)
            buffer_printf(&text, i < end ? "%02x " : "   ", i < end ? (uint8_t)bytes.data[i] : 0);
        buffer_append_byte(&text, ' ');
        for (size_t i = first; i < end; i++)
            buffer_append_byte(&text, bytes.data[i] >= ' ' && bytes.data[i] < 0x7f ? bytes.data[i] : '.');
        add_line(writer, LINE_TEXT, "", buffer_text(&text));
    }
    buffer_free(&text);
}

static void add_text(Writer *writer, Text text) {
    add_line(writer, LINE_RULE, "", text_of(text.size ? "Text" : "Empty"));
    for (size_t number = 1; text.size && number <= MAX_LINES; number++) {
        const char *newline = memchr(text.data, '\n', text.size);
        size_t size = newline ? (size_t)(newline - text.data) : text.size;
        Text line = {text.data, size - (size && text.data[size - 1] == '\r')};
        add_line(writer, LINE_TEXT, format_count(number).text, line);
        text = (Text){text.data + size + (newline != NULL), text.size - size - (newline != NULL)};
    }
}

static Status add_bytes(Writer *writer, Text bytes, Error *error) {
    size_t mark_size = 0;
    const char *encoding = encoding_detect(bytes, &mark_size);
    Text text = {bytes.data + mark_size, bytes.size - mark_size};
    Buffer decoded = {0};
    if (encoding && mark_size && strcmp(encoding, "UTF-8") != 0) {
        Decoder *decoder;
        TRY(decoder_open(encoding, &decoder, error));
        decoder_append(decoder, &text, &decoded);
        decoder_close(decoder);
        text = buffer_text(&decoded);
    }
    if (memchr(text.data, '\0', text.size))
        add_hex(writer, bytes);
    else
        add_text(writer, text);
    buffer_free(&decoded);
    return STATUS_OK;
}

static Status add_start_of_file(Writer *writer, const Row *row, const Cancel *cancel, Error *error) {
    ContentStream *stream;
    TRY(stream_open_path(row->path.data, row->charset, cancel, &stream, error));
    Buffer bytes = {0};
    Status status = stream_append(stream, &bytes, READ_SIZE, error);
    stream_close(stream);
    if (status == STATUS_OK)
        status = add_bytes(writer, buffer_text(&bytes), error);
    buffer_free(&bytes);
    return status;
}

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
    return by_type[row_type(row)];
}

static Status add_contents(Writer *writer, const PreviewSubject *subject, const Cancel *cancel, Error *error) {
    const Row *row = &subject->row;
    bool is_match = subject->content_plan && row_type(row) == TYPE_FILE && !why_unread(row);
    if (is_match)
        TRY(add_matches(writer, subject, cancel, error));
    if (writer->matches)
        return STATUS_OK;
    if (row_is_container(row))
        return add_children(writer, subject, cancel, error);
    if (why_unread(row)) {
        add_line(writer, LINE_RULE, "", text_of(""));
        add_note(writer, why_unread(row));
        return STATUS_OK;
    }
    if (row_type(row) == TYPE_LINK && !(row_flags(row) & ENTRY_MEMBER))
        add_target(writer, row);
    return add_start_of_file(writer, row, cancel, error);
}

Status preview_read(const PreviewSubject *subject, const Cancel *cancel, Preview *preview, Error *error) {
    Writer writer = {.preview = preview};
    add_details(&writer, &subject->row);
    Status status = add_contents(&writer, subject, cancel, error);
    if (status == STATUS_CANCELLED || status == STATUS_DAMAGED)
        return status;
    if (status != STATUS_OK) {
        rows_clear(&preview->children);
        add_line(&writer, LINE_RULE, "", text_of(""));
        add_note(&writer, error->system ? strerror(error->system) : error->message);
    }
    return writer.failed ? error_no_memory(error) : STATUS_OK;
}

void preview_set_note(Preview *preview, const char *note) {
    preview_free(preview);
    add_note(&(Writer){.preview = preview}, note);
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
