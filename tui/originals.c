#include "tui/originals.h"

// What file managers, browsers and editors add to the name of a copy, and the folders where copies gather.
static const char *const signs_in_name[] = {"copy", "kopie", "copie", "copia", ".bak", ".orig", ".old", "~"};
static const char *const signs_in_folder[] = {"/download", "backup", "/tmp/", "/temp/", "/old/", " copy", "/copy"};

static bool holds_any(Text text, const char *const *signs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *found = strcasestr(text.data, signs[i]);
        if (found && found < text.data + text.size)
            return true;
    }
    return false;
}

// As in "report (2).pdf".
static bool is_numbered(const char *name) {
    const char *open = strrchr(name, '(');
    size_t digits = open ? strspn(open + 1, "0123456789") : 0;
    return digits > 0 && digits < 3 && open[digits + 1] == ')';
}

enum { TRAITS = 5 };

// Less is likelier, and the first trait that differs decides.
static void find_traits(const Row *row, int64_t traits[TRAITS]) {
    Text name = row_name(row);
    traits[0] = (row_flags(row) & ENTRY_CLUTTER) != 0;
    traits[1] = is_numbered(name.data) || holds_any(name, signs_in_name, COUNT_OF(signs_in_name));
    traits[2] = holds_any((Text){row->path.data, row->name_start}, signs_in_folder, COUNT_OF(signs_in_folder));
    traits[3] = row->value[COLUMN_MODIFIED];
    traits[4] = (int64_t)row->path.size;
}

static bool is_likelier(const Row *row, const Row *other) {
    int64_t ours[TRAITS], theirs[TRAITS];
    find_traits(row, ours);
    find_traits(other, theirs);
    for (size_t i = 0; i < TRAITS; i++)
        if (ours[i] != theirs[i])
            return ours[i] < theirs[i];
    return false;
}

size_t originals_choose(const Row *rows, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (rows[best].gone || (!rows[i].gone && is_likelier(&rows[i], &rows[best])))
            best = i;
    return best;
}
