// Tells the form of a list from its head, and reads the forms that hold only paths.
#include "import/list.h"

#include "base/quote.h"
#include "import/list_formats.h"
#include "import/list_signatures.h"
#include "import/list_table.h"

static size_t count_byte(Text text, char byte) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == byte;
    return count;
}

// Names may hold newlines, and a damaged text a NUL or two, so the more frequent one separates.
static char choose_separator(const ListInput *input) {
    Text head = list_input_head(input);
    ListForm form = input->options->form;
    size_t nulls = count_byte(head, '\0');
    size_t newlines = count_byte(head, '\n');
    if (form == LIST_NULL ||
        (form == LIST_AUTO && nulls && (nulls >= newlines || (input->ended && head.data[head.size - 1] == '\0'))))
        return '\0';
    return newlines == 0 && count_byte(head, '\r') ? '\r' : '\n';
}

// One valid character beyond ASCII shows that the list as a whole is in no code page.
static bool has_utf8_lines(const ListInput *input) {
    ListInput head = list_input_preview(input);
    Error too_long;
    for (Text line; list_input_next(&head, &line, &too_long) == STATUS_OK && line.data;)
        if (!text_is_ascii(line) && text_is_utf8(line))
            return true;
    return false;
}

// A name on Linux may start or end with a space or a quote, so they are dropped only where they cannot be meant.
static Text path_of_line(ListInput *input, Text line) {
    line.size -= line.size && line.data[line.size - 1] == '\r';
    Text bare = encoding_trimmed(line);
    if (bare.size == 0 || (bare.size == 1 && bare.data[0] == '\x1a'))
        return (Text){"", 0};
    if (bare.size > 2 && bare.data[0] == '"' && bare.data[bare.size - 1] == '"' &&
        list_is_absolute((Text){bare.data + 1, bare.size - 2}))
        return (Text){bare.data + 1, bare.size - 2};
    if (bare.size == line.size || list_is_windows_path(bare))
        return bare;
    if (bare.data[0] == '/')
        line = (Text){bare.data, (size_t)(line.data + line.size - bare.data)};
    if (bare.size != line.size && !list_has_guessed(input, GUESS_SPACES))
        list_warn(input, GUESS_SPACES, "the spaces around %s are kept, as names may have them", quoted_text(line).text);
    return line;
}

static Status read_paths(ListPaths *paths, Error *error) {
    ListInput *input = paths->input;
    EntryFacts facts = facts_unknown(TYPE_FILE);
    for (;;) {
        Text path;
        TRY(list_input_next(input, &path, error));
        if (!path.data)
            return STATUS_OK;
        // An editor adds a newline after the last NUL.
        bool closing_newline = input->ended && input->at == input->text.size &&
                               (text_equal(path, text_of("\n")) || text_equal(path, text_of("\r\n")));
        if (input->separator)
            path = path_of_line(input, path);
        if (path.size && !closing_newline)
            TRY(list_paths_add(paths, path, &facts, error));
    }
}

static Status read_any_form(ListPaths *paths, Error *error) {
    ListInput *input = paths->input;
    ListForm form = input->options->form;
    if (form == LIST_AUTO && !input->options->columns)
        TRY(list_signatures_read_magic(input, &form, error));
    if (form == LIST_NCDU)
        return list_ncdu_read(paths, error);
    if (form == LIST_DWALK)
        return list_dwalk_read(paths, error);
    if (form == LIST_S3)
        return list_s3_read(paths, error);
    input->separator = choose_separator(input);
    if (form == LIST_GPFS || input->options->columns)
        return list_columns_read(paths, error);
    if (!input->separator)
        return read_paths(paths, error);

    ListHeader header = {0};
    if (form != LIST_LINES)
        TRY(list_header_find(input, &header, error));
    Text head = list_input_head(input);
    bool from_windows = 2 * count_byte(head, '\r') > count_byte(head, '\n');
    paths->backslashes = from_windows || input->decoder || header.line;
    if (!input->known_encoding)
        paths->stray = (from_windows || header.line) && !has_utf8_lines(input) ? STRAY_CODE_PAGE : STRAY_DOUBT;
    if (header.line)
        return list_table_read(paths, &header, error);
    if (form == LIST_AUTO)
        TRY(list_signatures_check_lines(input, error));
    return read_paths(paths, error);
}

Status list_read(const ListOptions *options, PathTree *tree, Buffer *warnings, Error *error) {
    ListInput input;
    ListPaths paths = {.input = &input, .tree = tree, .stray = STRAY_KEEP};
    Status status = list_input_open(options, warnings, &input, error);
    if (status == STATUS_OK)
        status = read_any_form(&paths, error);
    if (status == STATUS_OK && path_tree_count(tree) == 0)
        status = error_set(error, STATUS_BAD_INPUT, "%s holds no paths, so nothing was imported", options->name);
    list_paths_free(&paths);
    list_input_close(&input);
    return status == STATUS_OK ? buffer_status(warnings, error) : status;
}
