// The word loses its quotes, is completed as plain text, and gets quotes again where it needs them.
#include "tui/completing.h"

#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <pthread.h>
#include <pwd.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/quote.h"
#include "query/fields.h"
#include "query/query.h"

enum { MAX_CHOICES_SIZE = 512 };

// The candidates that start with `prefix`, in any case.
typedef struct {
    Completing *job;
    const char *prefix;
    Buffer common; // the start that they share
} Candidates;

static bool starts_with(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

// `ending` follows a candidate that is the only one.
static void consider(Candidates *candidates, const char *name, const char *ending) {
    if (!name || !starts_with(name, candidates->prefix))
        return;
    Completing *job = candidates->job;
    Buffer *common = &candidates->common;
    if (job->count++ == 0) {
        buffer_printf(common, "%s%s", name, ending);
    } else {
        size_t size = 0;
        while (size < common->size && name[size] && common->data[size] == name[size])
            size++;
        while (size && (name[size] & 0xc0) == 0x80)
            size--;
        common->size = size;
    }
    if (job->choices.size < MAX_CHOICES_SIZE) {
        quote_append(&job->choices, text_of(name));
        buffer_printf(&job->choices, "%s ", ending);
    }
}

static bool is_folder(DIR *listing, const struct dirent *entry) {
    struct stat facts;
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(listing), entry->d_name, &facts, 0) == 0 && S_ISDIR(facts.st_mode);
}

static void consider_paths(Candidates *candidates, bool only_folders) {
    const char *path = candidates->prefix;
    const char *slash = strrchr(path, '/');
    candidates->prefix = slash ? slash + 1 : path;
    Buffer folder = {0};
    if (path[0] != '/' && !starts_with(path, "~/"))
        buffer_append_string(&folder, candidates->job->folder);
    buffer_append(&folder, path, (size_t)(candidates->prefix - path));
    Buffer resolved = {0};
    Error ignored;
    DIR *listing = NULL;
    if (file_append_resolved(&resolved, buffer_string(&folder), &ignored) == STATUS_OK)
        listing = file_open_folder(buffer_string(&resolved));
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        bool is_wanted =
            name[0] != '.' || (candidates->prefix[0] == '.' && strcmp(name, ".") != 0 && strcmp(name, "..") != 0);
        if (!is_wanted || !starts_with(name, candidates->prefix))
            continue;
        if (is_folder(listing, entry))
            consider(candidates, name, "/");
        else if (!only_folders)
            consider(candidates, name, "");
    }
    if (listing)
        closedir(listing);
    buffer_free(&resolved);
    buffer_free(&folder);
}

// The C library has one place in each of these lists for all threads.
static void consider_owners(Candidates *candidates, bool groups) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    for (const struct group *group; groups && (group = getgrent());)
        consider(candidates, group->gr_name, "");
    for (const struct passwd *user; !groups && (user = getpwent());)
        consider(candidates, user->pw_name, "");
    endgrent();
    endpwent();
    pthread_mutex_unlock(&lock);
}

static bool skip_field_name(const char **word, const char *name) {
    bool is_there = name && starts_with(*word, name) && (*word)[strlen(name)] == ':';
    if (is_there)
        *word += strlen(name) + 1;
    return is_there;
}

// Moves past the fields that start the word, and gives the last, or NULL.
static const QueryField *skip_fields(const char **word) {
    const QueryField *last = NULL;
    for (size_t i = 0; query_field(i) && (!last || last->takes == TAKES_TEXT);) {
        const QueryField *field = query_field(i++);
        if (skip_field_name(word, field->name) || skip_field_name(word, field->alias)) {
            last = field;
            i = 0;
        }
    }
    return last;
}

static void consider_values(Candidates *candidates, const QueryField *field) {
    if (field->takes == TAKES_FOLDER || field->takes == TAKES_PATH) {
        consider_paths(candidates, field->takes == TAKES_FOLDER);
        return;
    }
    const char *comma = strrchr(candidates->prefix, ',');
    if (comma)
        candidates->prefix = comma + 1;
    if (field->takes == TAKES_USER || field->takes == TAKES_GROUP)
        consider_owners(candidates, field->takes == TAKES_GROUP);
    for (size_t i = 0; field->takes == TAKES_SAVED && query_saved_name(candidates->job->config, i); i++)
        consider(candidates, query_saved_name(candidates->job->config, i), "");
    for (size_t i = 0; field->value && field->value(i); i++)
        consider(candidates, field->value(i), "");
}

// Appends the last word of a query without its quotes, and gives where it starts.
static size_t take_last_word(const char *query, Buffer *word) {
    size_t start = 0;
    bool in_quotes = false;
    for (size_t at = 0; query[at]; at++) {
        if (in_quotes && query[at] == '"' && query[at + 1] == '"') {
            buffer_append_byte(word, query[at++]);
        } else if (query[at] == '"') {
            in_quotes = !in_quotes;
        } else if (!in_quotes && strchr(at == start ? " |!(" : " |", query[at])) {
            start = at + 1;
            word->size = 0;
        } else {
            buffer_append_byte(word, query[at]);
        }
    }
    return start;
}

// A leading ~/ stays outside the quotes, which would make it plain text.
static void append_value(Buffer *out, const char *value) {
    size_t bare = strpbrk(value, " \"|()*?") ? (starts_with(value, "~/") ? 2 : 0) : strlen(value);
    buffer_append(out, value, bare);
    if (value[bare])
        query_join(out, (const char *[]){value + bare}, 1, true);
}

// Appends `value`, of which the candidates' prefix is the end, with what they share.
static void append_completed(Buffer *out, const char *value, const Candidates *candidates) {
    size_t typed = strlen(candidates->prefix);
    buffer_append(out, value, (size_t)(candidates->prefix - value));
    buffer_append_text(out, candidates->common.size >= typed ? buffer_text(&candidates->common)
                                                             : text_of(candidates->prefix));
}

static void complete_query(Completing *job, Candidates *candidates) {
    Buffer word = {0};
    Buffer completed = {0};
    size_t start = take_last_word(job->typed, &word);
    const char *value = buffer_string(&word);
    const QueryField *field = skip_fields(&value);
    candidates->prefix = value;
    if (field && (field->takes != TAKES_TEXT || field->value))
        consider_values(candidates, field);
    else if (value[0] == '/' || starts_with(value, "~/") || starts_with(value, "./") || starts_with(value, "../"))
        consider_paths(candidates, true);
    else if (!field || value[0])
        for (size_t i = 0; query_field(i); i++)
            consider(candidates, query_field(i)->name, ":");
    buffer_append(&job->completed, job->typed, start);
    buffer_append(&job->completed, word.data, (size_t)(value - buffer_string(&word)));
    append_completed(&completed, value, candidates);
    append_value(&job->completed, buffer_string(&completed));
    job->completed.failed |= word.failed || completed.failed;
    buffer_free(&completed);
    buffer_free(&word);
}

static Status run(Task *task, void *context, Error *error) {
    (void)task;
    Completing *job = context;
    Candidates candidates = {job, job->typed};
    if (!job->folder[0]) {
        complete_query(job, &candidates);
    } else {
        consider_paths(&candidates, false);
        append_completed(&job->completed, job->typed, &candidates);
    }
    buffer_free(&candidates.common);
    return buffer_status(&job->completed, error);
}

static void release(void *context) {
    Completing *job = context;
    free(job->folder);
    free(job->typed);
    buffer_free(&job->completed);
    buffer_free(&job->choices);
    free(job);
}

Status completing_start(Tasks *tasks, const Config *config, Text folder, Text typed, Task **task, Error *error) {
    static const TaskType type = {run, release};
    Completing *job = calloc(1, sizeof *job);
    if (!job)
        return error_no_memory(error);
    *job = (Completing){config, strndup(folder.data, folder.size), strndup(typed.data, typed.size)};
    if (job->folder && job->typed)
        return task_start(tasks, &type, job, task, error);
    release(job);
    return error_no_memory(error);
}
