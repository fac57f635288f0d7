#include <stdlib.h>

#include "cli/build_options.h"
#include "cli/excludes.h"
#include "cli/index_request.h"
#include "cli/refreshing.h"
#include "cli/settings_of.h"
#include "walk/walker.h"

static const Option options[] = {
    {"exclude", 0, "GLOB", "leave out a name or a path", .repeatable = true},
    {"no-exclude", 0, NULL, "clear the remembered excludes"},
    {"exclude-caches", 0, NULL, "do not enter folders that hold a CACHEDIR.TAG"},
    {"no-exclude-caches", 0, NULL, "enter them again"},
    {"text", 0, NULL, "store the text of documents, for text:"},
    {"no-text", 0, NULL, "remove it"},
    {"archives", 0, NULL, "list the members of archives"},
    {"no-archives", 0, NULL, "stop listing them"},
    {"archive-charset", 0, "NAME", "the charset of member names that are not UTF-8"},
    {"one-file-system", 'x', NULL, "make no roots of the disks mounted below DIR"},
    {"no-one-file-system", 0, NULL, "make roots of them again"},
    {"shared", 0, NULL, "record who may see what, for `serve --share`"},
    {"no-shared", 0, NULL, "stop sharing it"},
    {"keep", 0, "DAYS", "days of history for diff (default 1; 0 for none)"},
    {"jobs", 0, "N", "requests in flight (one a core; 64 if remote)"},
    {"max-rate", 0, "N", "at most N requests a second; 0 for any"},
    {"moved-from", 0, "ROOT", "DIR is the new place of ROOT, history and all"},
    {0},
};

// Reads a flag and its opposite.
static Status read_switch(const Invocation *call, const char *on, const char *off, unsigned bit, bool *value,
                          IndexRequest *request, Error *error) {
    TRY(option_exclusive(call, (const char *const[]){on, off, NULL}, error));
    *value = option_given(call, on);
    if (*value || option_given(call, off))
        request->given |= bit;
    return STATUS_OK;
}

static Status read_number(const Invocation *call, const char *name, uint32_t most, unsigned bit, uint32_t *value,
                          IndexRequest *request, Error *error) {
    uint64_t number = *value;
    TRY(option_number(call, name, most, &number, error));
    *value = (uint32_t)number;
    if (option_given(call, name))
        request->given |= bit;
    return STATUS_OK;
}

static Status read_options(const Invocation *call, Arena *strings, IndexRequest *request, Error *error) {
    RootOptions *root = &request->options;
    request->moved_from = option_value(call, "moved-from");
    if (request->moved_from && request->count != 1)
        return error_set(error, STATUS_BAD_INPUT, "--moved-from needs one folder, the root's new place");
    TRY(read_switch(call, "text", "no-text", GIVEN_TEXT, &root->text, request, error));
    TRY(read_switch(call, "archives", "no-archives", GIVEN_ARCHIVES, &root->archives, request, error));
    TRY(read_switch(call, "one-file-system", "no-one-file-system", GIVEN_ONE_FILE_SYSTEM, &root->one_file_system,
                    request, error));
    TRY(read_switch(call, "exclude-caches", "no-exclude-caches", GIVEN_EXCLUDE_CACHES, &root->exclude_caches, request,
                    error));
    TRY(read_switch(call, "shared", "no-shared", GIVEN_SHARED, &root->shared, request, error));
    TRY(option_exclusive(call, (const char *const[]){"shared", "text", NULL}, error));
    TRY(excludes_read(call, strings, root, error));
    // A default must not bring back what a root was told to leave out.
    const GivenOption *exclude = option_find(call, "exclude");
    if (option_given(call, "no-exclude") || (exclude && !exclude->setting))
        request->given |= GIVEN_EXCLUDES;
    else if (exclude)
        request->given |= GIVEN_MORE_EXCLUDES;
    const char *charset = option_value(call, "archive-charset");
    root->archive_charset = charset && *charset ? charset : NULL;
    if (charset)
        request->given |= GIVEN_ARCHIVE_CHARSET;
    root->keep = KEEP_DEFAULT;
    TRY(read_number(call, "keep", KEEP_MAX, GIVEN_KEEP, &root->keep, request, error));
    TRY(read_number(call, "jobs", WALK_MAX_JOBS, GIVEN_JOBS, &root->jobs, request, error));
    return read_number(call, "max-rate", UINT32_MAX, GIVEN_MAX_RATE, &root->max_rate, request, error);
}

Status index_request_for_home(const Config *config, bool with_text, Arena *memory, IndexRequest *request,
                              Error *error) {
    Invocation call;
    *request = (IndexRequest){0};
    Status status = settings_of_command(&command_index, config, memory, &call, error);
    if (status == STATUS_OK)
        status = read_options(&call, memory, request, error);
    if (with_text && !(request->given & GIVEN_TEXT) && !request->options.shared) {
        request->options.text = true;
        request->given |= GIVEN_TEXT;
    }
    free(call.options);
    return status;
}

static Status run(Invocation *call, Error *error) {
    Arena strings = {0};
    IndexRequest request = {.folders = call->operands, .count = call->operand_count};
    Status status = read_options(call, &strings, &request, error);
    if (status == STATUS_OK)
        status = refreshing_run(call, &request, error);
    arena_free(&strings);
    return status;
}

const Command command_index = {
    .name = "index",
    .usage = "[DIR...]",
    .summary = "Snapshots each DIR, or the home folder, and remembers the options.",
    .examples = "warpfind index ~ --exclude node_modules --exclude '*.o'\n"
                "warpfind index /mnt/backup --archives\n",
    .options = {options, options_refreshing, options_build, options_store},
    .max_operands = OPERANDS_ANY,
    .run = run,
};
