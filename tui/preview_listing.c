// Previews of what holds other files: folders, links to them, and archives.
#include <dirent.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "archive/archive_listing.h"
#include "base/file.h"
#include "base/format.h"
#include "base/quote.h"
#include "fs/opener.h"
#include "tui/following.h"
#include "tui/preview_parts.h"

enum { LISTING_MS = 3000 };

static void add_remarks(PreviewWriter *writer, uint32_t flags) {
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
            preview_add_note(writer, remarks[i].remark);
}

static Status list_children(Preview *preview, Search *search, Error *error) {
    size_t count = 0;
    TRY(search_fetch(search, 0, PREVIEW_MAX_LINES, &count, error));
    return search_rows(search, 0, count, &preview->children, error);
}

// From the snapshots, so it works for archives and for absent drives too.
Status preview_add_children(PreviewWriter *writer, const Row *row, Error *error) {
    const PreviewSubject *subject = writer->subject;
    char *folder = row_stored_path(row);
    if (!folder)
        return error_no_memory(error);
    Plan *plan = NULL;
    Search *search = NULL;
    QueryOptions options = {.now = time(NULL), .within = folder, .children_only = true};
    Status status = query_compile(text_of(""), &options, &plan, NULL, error);
    if (status == STATUS_OK)
        status = search_start(subject->searcher, subject->snapshots, plan, &(SearchOptions){.cancel = writer->cancel},
                              &search, error);
    if (status == STATUS_OK)
        status = list_children(writer->preview, search, error);
    if (status == STATUS_OK) {
        uint64_t count = search_progress(search).matches;
        preview_add_formatted(writer, LINE_RULE, "", "%s item%s", format_count(count).text, count == 1 ? "" : "s");
        add_remarks(writer, row_flags(row));
    }
    search_close(search);
    free(plan);
    free(folder);
    return status;
}

static void add_name(PreviewWriter *writer, const char *label, Text name, bool is_folder) {
    Buffer text = {0};
    quote_append(&text, name);
    buffer_append_string(&text, is_folder ? "/" : "");
    preview_add(writer, LINE_DETAIL, label, buffer_text(&text));
    buffer_free(&text);
}

static void add_unindexed_folder(PreviewWriter *writer, const char *path) {
    preview_add(writer, LINE_RULE, "", text_of("A folder that is not indexed"));
    DIR *listing = file_open_folder(path);
    for (const struct dirent *entry;
         listing && writer->preview->count < PREVIEW_MAX_LINES && (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            add_name(writer, "", text_of(entry->d_name), entry->d_type == DT_DIR);
    if (listing)
        closedir(listing);
}

Status preview_add_link(PreviewWriter *writer, bool *is_folder, Error *error) {
    const char *link = writer->subject->row.path.data;
    char text[MAX_NAME_SIZE];
    ssize_t size = readlink(link, text, sizeof text);
    if (size > 0)
        preview_add_quoted(writer, "Target", (Text){text, (size_t)size});
    LinkTarget target = {0};
    Status status = following_find(writer->subject->snapshots, link, &target, error);
    *is_folder = target.is_folder;
    if (status == STATUS_OK && target.is_folder && target.row.path.data)
        status = preview_add_children(writer, &target.row, error);
    else if (status == STATUS_OK && target.is_folder)
        add_unindexed_folder(writer, target.path);
    following_free(&target);
    return status;
}

static void add_listing(PreviewWriter *writer, ArchiveListing *listing) {
    bool has_more = listing->count == listing->max_members;
    preview_add_formatted(writer, LINE_RULE, "", "%s%s member%s", has_more ? "The first " : "",
                          format_count(listing->count).text, listing->count == 1 ? "" : "s");
    if (listing->reason.size && !has_more)
        preview_add_note(writer, buffer_string(&listing->reason));
    for (size_t i = 0; i < listing->count;) {
        EntryFacts facts;
        Text name = listing_next_member(listing, &i, &facts);
        bool is_folder = (facts.value[COLUMN_FLAGS] & ENTRY_TYPE_MASK) == TYPE_DIR;
        add_name(writer, is_folder ? "" : format_size(facts.value[COLUMN_SIZE]).text, name, is_folder);
    }
}

Status preview_add_members(PreviewWriter *writer, Error *error) {
    Opener opener = {0};
    Helper helper = {0};
    ArchiveListing listing = {.max_members = PREVIEW_MAX_LINES};
    HelperRequest request = {.action = UNPACK_LIST, .max_milliseconds = LISTING_MS, .cancel = writer->cancel};
    Status status = STATUS_OK;
    if (opener_open(&opener, writer->subject->row.path, &(struct stat){0}, &request.fd) != 0)
        goto done;
    status = helper_send(&helper, &request, error);
    close(request.fd);
    if (status == STATUS_OK && (status = listing_receive(&listing, &helper, error)) == STATUS_OK && listing.count)
        add_listing(writer, &listing);
done:
    listing_free(&listing);
    helper_stop(&helper);
    opener_close(&opener);
    return status;
}
