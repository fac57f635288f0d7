#include "import/list_paths.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/quote.h"

bool list_is_windows_path(Text path) {
    const char *at = path.data;
    if (path.size >= 2 && at[1] == ':' && (uint8_t)(ascii_fold((uint8_t)at[0]) - 'a') < 26)
        return path.size == 2 || at[2] == '\\' || at[2] == '/';
    return path.size > 2 && at[0] == '\\' && at[1] == '\\' && at[2] != '\\' && at[2] != '/';
}

bool list_is_absolute(Text path) {
    return (path.size && path.data[0] == '/') || list_is_windows_path(path);
}

bool list_append_percent_decoded(Buffer *out, Text text, bool plus_is_space) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '%') {
            buffer_append_byte(out, plus_is_space && text.data[i] == '+' ? ' ' : text.data[i]);
            continue;
        }
        if (i + 2 >= text.size || !isxdigit((uint8_t)text.data[i + 1]) || !isxdigit((uint8_t)text.data[i + 2]))
            return false;
        buffer_append_byte(out, (char)strtol((char[]){text.data[i + 1], text.data[i + 2], '\0'}, NULL, 16));
        i += 2;
    }
    return true;
}

static Text decode_stray_bytes(ListPaths *paths, Text path) {
    if (paths->stray == STRAY_KEEP || text_is_utf8(path))
        return path;
    if (paths->stray == STRAY_DOUBT && !list_is_windows_path(path)) {
        list_warn(paths->input, GUESS_RAW_BYTES,
                  "%s is not UTF-8, and such paths keep their bytes; for a list from Windows, add "
                  "--encoding windows-1252",
                  quoted_text(path).text);
        return path;
    }
    paths->decoded.size = 0;
    encoding_append_windows_1252(&paths->decoded, path);
    list_warn(paths->input, GUESS_CODE_PAGE,
              "this is not UTF-8, and is read as Windows-1252: %s; if that is wrong, name the --encoding",
              quoted_text(buffer_text(&paths->decoded)).text);
    return buffer_text(&paths->decoded);
}

// Appends the components of `path` to `whole`, each after a slash. A `..` takes one away, but none of the first
// `floor` bytes.
static void append_components(Buffer *whole, size_t floor, Text path, bool backslashes) {
    for (size_t at = 0; at < path.size; at++) {
        Text name = {path.data + at, 0};
        for (; at < path.size && path.data[at] != '/' && !(backslashes && path.data[at] == '\\'); at++)
            name.size++;
        if (text_equal(name, text_of(".."))) {
            while (whole->size > floor && whole->data[--whole->size] != '/') {
            }
        } else if (name.size && !text_equal(name, text_of("."))) {
            buffer_append_byte(whole, '/');
            buffer_append_text(whole, name);
        }
    }
}

// Starts `whole` with an absolute path, and gives the size of its drive or server, which is 0 for a Unix path.
static size_t start_with(Buffer *whole, Text path) {
    size_t top = list_is_windows_path(path) ? 2 : 0;
    while (top && top < path.size && path.data[top] != '\\' && path.data[top] != '/')
        top++;
    whole->size = 0;
    buffer_append(whole, path.data, top);
    append_components(whole, top, (Text){path.data + top, path.size - top}, top != 0);
    return top;
}

// On text this short, memmem() takes longer to set up than the rest of a path's way into the tree.
static bool has_two_dots(Text path) {
    const char *last = path.data + path.size - 1;
    for (const char *dot = path.data; (dot = memchr(dot, '.', (size_t)(last - dot))); dot++)
        if (dot[1] == '.')
            return true;
    return false;
}

// A title, a total or a message among the paths would pass for a relative one.
static void count_path(ListPaths *paths, bool absolute) {
    ListInput *input = paths->input;
    paths->absolute_count += absolute;
    if (!absolute && !paths->relative_line)
        paths->relative_line = input->line;
    if (paths->absolute_count && paths->relative_line && !list_has_guessed(input, GUESS_RELATIVE)) {
        uint64_t line = input->line;
        input->line = paths->relative_line;
        list_warn(input, GUESS_RELATIVE, "unlike others, this is not an absolute path, and is taken to be in %s",
                  quoted(input->options->base).text);
        input->line = line;
    }
}

Status list_paths_add(ListPaths *paths, Text path, const EntryFacts *facts, Error *error) {
    if (paths->input->separator && memchr(path.data, '\0', path.size))
        return list_error(paths->input, error, "the path holds a NUL; if NULs separate the paths, add --format null");
    char last = path.data[path.size - 1];
    path = decode_stray_bytes(paths, path);
    TRY(buffer_status(&paths->decoded, error));
    bool absolute = list_is_absolute(path);
    count_path(paths, absolute);

    bool windows = false;
    bool slashes = absolute && !memchr(path.data, '\\', path.size);
    bool backslashes = false;
    if (path.data[0] != '/' || has_two_dots(path)) {
        size_t top = start_with(&paths->whole, absolute ? path : text_of(paths->input->options->base));
        windows = top != 0;
        backslashes = windows || (paths->backslashes && !memchr(path.data, '/', path.size));
        if (!absolute)
            append_components(&paths->whole, top, path, backslashes);
        TRY(buffer_status(&paths->whole, error));
        path = buffer_text(&paths->whole);
    }

    EntryFacts given = *facts;
    int64_t *flags = &given.value[COLUMN_FLAGS];
    *flags |= windows ? ENTRY_WINDOWS | (slashes ? ENTRY_SLASHES : 0) : 0;
    if (last == '/' || (backslashes && last == '\\') || (windows && !memchr(path.data, '/', path.size)))
        *flags = (*flags & ~(int64_t)ENTRY_TYPE_MASK) | TYPE_DIR;
    Status status = path_tree_add(paths->tree, path, &given, NULL, error);
    return status == STATUS_BAD_INPUT ? list_error(paths->input, error, "%s", error->message) : status;
}

void list_paths_free(ListPaths *paths) {
    buffer_free(&paths->decoded);
    buffer_free(&paths->whole);
}
