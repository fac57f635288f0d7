#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/archive.h"
#include "base/file.h"
#include "base/quote.h"
#include "cli/command.h"
#include "content/member_cache.h"
#include "content/members.h"
#include "content/stream.h"
#include "store/view.h"
#include "text/reader.h"

enum { CACHE_SIZE = 256 << 20 };

static const Option options[] = {
    {"text", 0, NULL, "print the words of a document, as text: sees them"},
    {"archive-charset", 0, "NAME", "of members' names; default: as for the root"},
    {0},
};

// The charset of the deepest root that holds `path`, so that a member opens by the name that a query printed.
static const char *charset_of_root(const StoreView *view, const char *path) {
    Buffer resolved = {0};
    Error ignored;
    const char *charset = NULL;
    if (view && file_append_resolved(&resolved, path, &ignored) == STATUS_OK) {
        for (const StoreRoot *root = view->roots; root < view->roots + view->count; root++) {
            if (!root->offline && file_is_within(buffer_string(&resolved), root->snapshot->root))
                charset = members_charset(root->snapshot);
        }
    }
    buffer_free(&resolved);
    return charset;
}

// Appending a file to itself would go on until the disk is full.
static bool is_the_output(const char *path) {
    struct stat input, output;
    return fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode) && stat(path, &input) == 0 &&
           input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

// A file that cannot be read is reported, and the others are still printed. A failed write ends the command.
static Status print_file(Invocation *call, const char *path, const char *charset, Error *error) {
    ContentStream *stream = NULL;
    Status read = is_the_output(path) ? error_set(error, STATUS_BAD_INPUT, "%s is also the output", quoted(path).text)
                                      : stream_open_path(path, charset, NULL, &stream, error);
    Status written = STATUS_OK;
    for (bool more = true; more && read == STATUS_OK && written == STATUS_OK;) {
        read = stream_append(stream, &call->output.text, 2 * OUTPUT_BATCH, error);
        more = call->output.text.size > 0;
        written = output_flush(&call->output, error);
    }
    stream_close(stream);
    if (read != STATUS_OK && written == STATUS_OK) {
        command_warn("%s", error->message);
        call->exit_status = EXIT_ERROR;
    }
    return written;
}

static Status print_cached(Invocation *call, const char *path, CachedMember *member, Error *error) {
    TRY(output_write(&call->output, buffer_text(&member->bytes), error));
    if (member->failure.size) {
        command_warn("cannot read %s: %s", quoted(path).text, buffer_string(&member->failure));
        call->exit_status = EXIT_ERROR;
    }
    return STATUS_OK;
}

// `charset` is NULL for that of each path's root.
static Status print_files(Invocation *call, const StoreView *view, const char *charset, Error *error) {
    MemberCache *cache = NULL;
    Status status = member_cache_open(call->operands, call->operand_count, CACHE_SIZE, &cache, error);
    for (size_t i = 0; i < call->operand_count && status == STATUS_OK; i++) {
        const char *path = call->operands[i];
        const char *its_charset = charset ? charset : charset_of_root(view, path);
        CachedMember member = {0};
        // A stream reports what the cache has failed on.
        if (member_cache_take(cache, i, its_charset, &member, error) == STATUS_OK && member.is_known)
            status = print_cached(call, path, &member, error);
        else
            status = print_file(call, path, its_charset, error);
        buffer_free(&member.bytes);
        buffer_free(&member.failure);
    }
    member_cache_close(cache);
    return status;
}

// A document that is partly readable is printed, and reported too.
static Status print_text(Invocation *call, TextReader *reader, const char *path, Document *document, Error *error) {
    TRY(text_reader_read_now(reader, path, document, error));
    TRY(file_write_all(STDOUT_FILENO, document->text.data, document->text.size, "standard output", error));
    if (document->problem.size) {
        command_warn("%s: %s", quoted(path).text, buffer_string(&document->problem));
        call->exit_status = EXIT_ERROR;
    }
    return STATUS_OK;
}

static Status print_texts(Invocation *call, const StoreView *view, Error *error) {
    TextReader *reader = NULL;
    Document document = {0};
    Status status = text_reader_open(view, NULL, &reader, error);
    for (size_t i = 0; i < call->operand_count && status == STATUS_OK; i++)
        status = print_text(call, reader, call->operands[i], &document, error);
    document_free(&document);
    text_reader_close(reader);
    return status;
}

static Status run(Invocation *call, Error *error) {
    const char *charset = option_value(call, "archive-charset");
    if (charset && archive_check_charset(charset, error) != STATUS_OK)
        return option_blame(call, "archive-charset", error);
    // The store only lends a charset, so the command works without one.
    StoreView *view = NULL;
    if (!charset && view_open_partial(call->store, NULL, &view, error) != STATUS_OK)
        view = NULL;
    Status status =
        option_given(call, "text") ? print_texts(call, view, error) : print_files(call, view, charset, error);
    view_close(view);
    return status;
}

const Command command_cat = {
    .name = "cat",
    .usage = "PATH...",
    .summary = "Prints a file, a member of an archive, or the text of a document.",
    .examples = "warpfind cat ~/backup.tar.gz/etc/fstab\n"
                "warpfind cat app.war/WEB-INF/lib/core.jar/META-INF/MANIFEST.MF\n"
                "warpfind cat --text lease.pdf\n",
    .options = {options, options_store},
    .min_operands = 1,
    .max_operands = OPERANDS_ANY,
    .run = run,
};
