#include "tests/reference/question.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "tests/reference/naive.h"
#include "tests/reference/term.h"
#include "tests/reference/words.h"
#include "tests/support/testing.h"

static uint32_t below(const Term *term, uint64_t limit) {
    return test_below(term->random, limit);
}

const ModelEntry *term_any_entry(const Term *term) {
    return &term->world->entries[below(term, term->world->count)];
}

const char *term_text(const Term *term, const char *source) {
    Buffer text = {0};
    size_t size = strlen(source);
    if (size && below(term, 2)) {
        size_t start = below(term, size);
        size_t end = min_u64(size, start + 1 + below(term, below(term, 10) ? 12 : 200));
        for (; start && (source[start] & 0xc0) == 0x80; start--) {
        }
        for (; (source[end] & 0xc0) == 0x80; end++) {
        }
        buffer_append(&text, source + start, end - start);
    }
    while (!*naive_key(term->strings, buffer_string(&text)) || below(term, 8) == 0)
        buffer_append_string(&text, words_piece(term->random));
    const char *copy = arena_copy(term->strings, buffer_text(&text));
    buffer_free(&text);
    return copy;
}

void term_append_quoted(const Term *term, const char *text) {
    buffer_append_byte(&term->question->text, '"');
    for (; *text; text++)
        buffer_append(&term->question->text, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    buffer_append_byte(&term->question->text, '"');
}

static void term_contains(const Term *term) {
    bool on_path = below(term, 3) == 0;
    bool exact_case = below(term, 5) == 0;
    const char *text = term_text(term, on_path ? term_any_entry(term)->path : term_any_entry(term)->name);
    // These would be expanded.
    text += strspn(text, ".") == strcspn(text, "/") && strchr(text, '/') ? strspn(text, ".") : 0;
    buffer_printf(&term->question->text, "%s%s", exact_case ? "case:" : "",
                  on_path && (!strchr(text, '/') || below(term, 2)) ? "path:" : "");
    term_append_quoted(term, text);
    const char *wanted = exact_case ? text : naive_key(term->strings, text);
    EACH_ENTRY (term, entry) {
        const char *subjects[2][2] = {{entry->name_key, entry->name}, {entry->path_key, entry->path}};
        VERDICT(term, entry) = strstr(subjects[on_path][exact_case], wanted) != NULL;
    }
}

static void term_exact(const Term *term) {
    const ModelEntry *model = term_any_entry(term);
    const char *name = *model->name_key ? model->name : "a";
    const char *key = naive_key(term->strings, name);
    buffer_append_string(&term->question->text, "exact:");
    term_append_quoted(term, name);
    EACH_ENTRY (term, entry)
        VERDICT(term, entry) = strcmp(entry->name_key, key) == 0;
}

static void term_extension(const Term *term) {
    for (uint32_t i = 0, count = 1 + below(term, 3); i < count; i++) {
        const char *extension = words_extension(term->random);
        buffer_printf(&term->question->text, "%s%s", i ? "," : "ext:", extension);
        const char *key = naive_key(term->strings, extension);
        size_t size = strlen(key);
        EACH_ENTRY (term, entry) {
            size_t length = strlen(entry->name_key);
            VERDICT(term, entry) |= entry->facts.value[COLUMN_FLAGS] != TYPE_DIR && length > size + 1 &&
                                    entry->name_key[length - size - 1] == '.' &&
                                    strcmp(entry->name_key + length - size, key) == 0;
        }
    }
}

static void term_type(const Term *term) {
    static const char *const words[] = {"file", "dir", "link", "fifo", "socket", "block", "char"};
    for (uint32_t i = 0, count = 1 + below(term, 2); i < count; i++) {
        uint32_t type = below(term, below(term, 2) ? 2 : TYPE_COUNT);
        buffer_printf(&term->question->text, "%s%s", i ? "," : "type:", words[type]);
        EACH_ENTRY (term, entry)
            VERDICT(term, entry) |= entry->facts.value[COLUMN_FLAGS] == type;
    }
}

static void term_place(const Term *term) {
    const ModelEntry *model = term_any_entry(term);
    bool direct = below(term, 2);
    size_t size = model->windows ? 0 : strlen(model->path);
    for (uint32_t levels = below(term, 4); levels && size; levels--)
        size = (size_t)((const char *)memrchr(model->path, '/', size) - model->path);
    size *= size > 1;
    buffer_append_string(&term->question->text, direct ? "parent:" : "in:");
    term_append_quoted(term, size ? arena_copy(term->strings, (Text){model->path, size}) : "/");
    EACH_ENTRY (term, entry) {
        // A Windows drive stands at the top.
        const char *rest = entry->windows ? (size ? "" : entry->path)
                                          : (strncmp(entry->path, model->path, size) == 0 && entry->path[size] == '/'
                                                 ? entry->path + size + 1
                                                 : "");
        VERDICT(term, entry) = *rest && !(direct && strchr(rest, '/'));
    }
}

// A few or many entries, and paths beside them that do not exist.
static void term_listed(const Term *term) {
    Question *question = term->question;
    int fd = memfd_create("list", MFD_CLOEXEC);
    REQUIRE(fd >= 0);
    buffer_append(&question->lists, &fd, sizeof fd);
    buffer_printf(&question->text, "inlist:/proc/self/fd/%d", fd);
    uint32_t least_depth = below(term, 4);
    for (uint32_t count = 1 + below(term, below(term, 2) ? 4 : 100); count; count--) {
        const ModelEntry *model = term_any_entry(term);
        size_t size = strlen(model->path);
        if (model->windows || model->depth < least_depth || size < 2)
            continue;
        REQUIRE(dprintf(fd, "%s%c%s no such name%c", model->path, 0, model->path, 0) > 0);
        EACH_ENTRY (term, entry)
            VERDICT(term, entry) |= strncmp(entry->path, model->path, size) == 0 && strchr("/", entry->path[size]);
    }
}

static int64_t value_of(const ModelEntry *entry, Column column) {
    return column == COLUMN_DEPTH ? entry->depth : entry->facts.value[column];
}

static void append_value(const Term *term, Column column, int64_t value) {
    char text[32];
    struct tm date;
    if (column < COLUMN_MODIFIED || column > COLUMN_ACCESSED)
        buffer_printf(&term->question->text, "%ld", (long)value);
    else
        buffer_append(&term->question->text, text,
                      strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&(time_t){value}, &date)));
}

static void term_range(const Term *term) {
    static const struct {
        const char *field;
        Column column;
    } fields[] = {{"size", COLUMN_SIZE},         {"size", COLUMN_SIZE},           {"modified", COLUMN_MODIFIED},
                  {"changed", COLUMN_CHANGED},   {"created", COLUMN_CREATED},     {"depth", COLUMN_DEPTH},
                  {"accessed", COLUMN_ACCESSED}, {"allocated", COLUMN_ALLOCATED}, {"entries", COLUMN_ENTRIES},
                  {"links", COLUMN_LINKS},       {"inode", COLUMN_INODE}};
    static const char *const operators[] = {"<", "<=", ">", ">=", "=", ""};
    uint32_t field = below(term, COUNT_OF(fields));
    uint32_t form = below(term, COUNT_OF(operators));
    Column column = fields[field].column;
    int64_t ends[2];
    for (int i = 0; i < 2; i++) {
        int64_t value = value_of(term_any_entry(term), column);
        ends[i] = (value == VALUE_UNKNOWN ? 0 : value) + (below(term, 4) == 0);
    }
    int64_t low = ends[ends[1] < ends[0]];
    int64_t high = ends[ends[1] >= ends[0]];
    buffer_printf(&term->question->text, "%s:%s", fields[field].field, operators[form]);
    append_value(term, column, low);
    if (!*operators[form]) {
        buffer_append_string(&term->question->text, "..");
        append_value(term, column, high);
    }
    EACH_ENTRY (term, entry) {
        int64_t value = value_of(entry, column);
        const bool verdicts[] = {(value < low), value <= low, (value > low),
                                 value >= low,  value == low, value >= low && value <= high};
        VERDICT(term, entry) = value != VALUE_UNKNOWN && verdicts[form];
    }
}

static void term_owner(const Term *term) {
    Column column = below(term, 2) ? COLUMN_USER : COLUMN_GROUP;
    int64_t id = MODEL_FIRST_USER + below(term, 4);
    buffer_printf(&term->question->text, "%s:%ld", column == COLUMN_USER ? "user" : "group", (long)id);
    EACH_ENTRY (term, entry)
        VERDICT(term, entry) = entry->facts.value[column] == id;
}

static void term_permission(const Term *term) {
    static const int64_t masks[] = {0644, 0755, 04000, 022, 0111, 0600};
    static const char *const forms[] = {"", "-", "/"};
    int64_t mask = masks[below(term, COUNT_OF(masks))];
    uint32_t form = below(term, COUNT_OF(forms));
    buffer_printf(&term->question->text, "perm:%s%03lo", forms[form], (long)mask);
    EACH_ENTRY (term, entry) {
        int64_t mode = entry->facts.value[COLUMN_MODE];
        const bool verdicts[] = {mode == mask, (mode & mask) == mask, (mode & mask) != 0};
        VERDICT(term, entry) = mode != VALUE_UNKNOWN && verdicts[form];
    }
}

static void term_property(const Term *term) {
    static const char *const words[] = {"empty", "exec", "hidden", "offline"};
    uint32_t word = below(term, COUNT_OF(words));
    buffer_printf(&term->question->text, "is:%s", words[word]);
    EACH_ENTRY (term, entry) {
        const int64_t *facts = entry->facts.value;
        bool file = facts[COLUMN_FLAGS] == TYPE_FILE;
        const bool verdicts[] = {
            file ? facts[COLUMN_SIZE] == 0 : facts[COLUMN_FLAGS] == TYPE_DIR && !entry->has_children,
            file && facts[COLUMN_MODE] != VALUE_UNKNOWN && facts[COLUMN_MODE] & 0111,
            entry->hidden,
            entry->offline,
        };
        VERDICT(term, entry) = verdicts[word];
    }
}

// Appends a term, or a group of up to `levels` levels, and gives its verdicts to free().
static bool *add_expression(Term term, unsigned levels) {
    static void (*const kinds[])(const Term *) = {
        term_contains, term_contains, term_contains, term_contains, term_contains, term_exact, term_extension,
        term_type,     term_place,    term_range,    term_range,    term_range,    term_owner, term_permission,
        term_property, term_glob,     term_glob,     term_regex,    term_regex,    term_fuzzy, term_listed,
    };
    Buffer *text = &term.question->text;
    size_t count = term.world->count;
    bool negated = below(&term, 6) == 0;
    if (negated)
        buffer_append_string(text, below(&term, 2) ? "!" : "NOT ");
    if (levels && below(&term, 2)) {
        bool both = below(&term, 2);
        buffer_append_string(text, "( ");
        term.matches = add_expression(term, levels - 1);
        for (uint32_t more = 1 + below(&term, 2); more; more--) {
            static const char *const joints[2][2] = {{" | ", " OR "}, {" ", " AND "}};
            buffer_append_string(text, joints[both][below(&term, 2)]);
            bool *other = add_expression(term, levels - 1);
            for (size_t i = 0; i < count; i++)
                term.matches[i] = both ? term.matches[i] && other[i] : term.matches[i] || other[i];
            free(other);
        }
        buffer_append_string(text, " )");
    } else {
        term.matches = calloc(count, sizeof(bool));
        REQUIRE(term.matches);
        kinds[below(&term, COUNT_OF(kinds))](&term);
    }
    for (size_t i = 0; i < count; i++)
        term.matches[i] ^= negated;
    return term.matches;
}

void question_make(Question *question, const World *world, uint64_t *random) {
    *question = (Question){0};
    if (test_below(random, 10) == 0) {
        question->matches = malloc(world->count);
        REQUIRE(question->matches);
        memset(question->matches, true, world->count);
        return;
    }
    Arena strings = {0};
    question->matches = add_expression((Term){world, random, question, NULL, &strings}, test_below(random, 4));
    arena_free(&strings);
}

void question_free(Question *question) {
    buffer_free(&question->text);
    for (size_t at = 0; at < question->lists.size; at += sizeof(int))
        close(*(const int *)(const void *)(question->lists.data + at));
    buffer_free(&question->lists);
    free(question->matches);
    free(question->edits);
}
