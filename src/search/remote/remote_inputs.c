// Starting a search on each peer, asking them, and dropping those that fail.
#include <stdlib.h>

#include "search/remote/remote_merge.h"

Buffer *remote_input_request(RemoteMerge *merge, const RemoteInput *input) {
    merge->request.size = 0;
    wire_put_number(&merge->request, input->slot);
    return &merge->request;
}

void remote_input_ask(RemoteMerge *merge, RemoteInput *input, PacketType type) {
    input->asked = !input->failed;
    if (input->asked && input->generation == input->peer->generation)
        peer_ask(input->peer, type, &merge->request);
}

static Status drop(RemoteMerge *merge, RemoteInput *input, Error *error) {
    if (!input->peer->host)
        return error_set(error, STATUS_FAILED, "the shared server at %s: %s", merge->peers->title, error->message);
    input->failed = input->progress.complete = true;
    input->progress.matches = input->next;
    merge->is_partial = true;
    buffer_printf(&merge->remarks, "%s: %s\n", input->peer->host, error->message);
    TRY(buffer_status(&merge->remarks, error));
    if (++merge->failure_count < merge->peers->count)
        return STATUS_OK;
    return error_set(error, STATUS_FAILED, "%.*s", (int)merge->remarks.size - 1, merge->remarks.data);
}

static Status read_reply(RemoteMerge *merge, RemoteInput *input, RemoteReplyReader *read, void *context, Error *error) {
    if (input->generation != input->peer->generation)
        return error_set(error, STATUS_FAILED, "it has been restarted; search again");
    WireReader reply;
    TRY(peer_reply(input->peer, &reply, error));
    TRY(read(merge, input, &reply, context, error));
    return wire_is_done(&reply) ? STATUS_OK : packet_malformed(error);
}

Status remote_inputs_collect(RemoteMerge *merge, RemoteReplyReader *read, void *context, Error *error) {
    TRY(peer_await_all(merge->peers, merge->cancel, error));
    FOR_EACH_INPUT (input, merge) {
        bool asked = input->asked;
        input->asked = false;
        if (asked && read_reply(merge, input, read, context, error) != STATUS_OK)
            TRY(drop(merge, input, error));
    }
    return STATUS_OK;
}

void remote_input_read_progress(RemoteInput *input, WireReader *reply) {
    SearchProgress progress = packet_read_progress(reply);
    const SearchProgress *known = &input->progress;
    reply->failed |= progress.matches < known->matches ||
                     (known->complete && (!progress.complete || progress.matches != known->matches));
    if (!reply->failed)
        input->progress = progress;
}

// The warnings of each input, by its index.
static Status read_start(RemoteMerge *merge, RemoteInput *input, WireReader *reply, void *context, Error *error) {
    remote_input_read_progress(input, reply);
    (void)error;
    merge->is_partial |= wire_count(reply, 1);
    ((const char **)context)[input - merge->inputs] = wire_string(reply);
    return STATUS_OK;
}

static bool has_line(const char *lines, Text line) {
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        if (text_equal((Text){lines, (size_t)(end - lines)}, line))
            return true;
    return false;
}

static bool tells_of_missing_folder(const char *line) {
    return strncmp(line, SEARCH_NOT_HELD " '", strlen(SEARCH_NOT_HELD " '")) == 0;
}

// What all hosts say is said once. That a folder is missing from only some of them is no news.
static void gather_warnings(RemoteMerge *merge, const char *const *warnings) {
    enum { MOST_LINES = 64 };
    bool is_first = true;
    for (size_t i = 0; i < merge->peers->count; i++) {
        if (merge->inputs[i].failed || !warnings[i])
            continue;
        const char *lines = warnings[i];
        const char *end;
        for (int count = 0; count < MOST_LINES && (end = strchr(lines, '\n')); count++, lines = end + 1) {
            Text line = {lines, (size_t)(end - lines)};
            bool by_all = true;
            for (size_t other = 0; other < merge->peers->count; other++)
                by_all &= merge->inputs[other].failed || has_line(warnings[other], line);
            if (by_all ? !is_first : tells_of_missing_folder(lines))
                continue;
            if (!by_all)
                buffer_printf(&merge->remarks, "%s: ", merge->inputs[i].peer->host);
            peer_append_safely(&merge->remarks, line);
            buffer_append_byte(&merge->remarks, '\n');
        }
        is_first = false;
    }
}

static Status start_all(RemoteMerge *merge, Text query, const char **warnings, Error *error) {
    peers_revive(merge->peers);
    for (size_t i = 0; i < merge->peers->count; i++)
        if (merge->peers->items[i].slots == (1U << PACKET_SLOTS) - 1)
            return error_set(error, STATUS_BUSY, "too many searches are open at once");
    FOR_EACH_INPUT (input, merge) {
        input->peer = &merge->peers->items[input - merge->inputs];
        input->slot = (uint32_t)__builtin_ctz(~input->peer->slots);
        input->peer->slots |= 1U << input->slot;
        input->generation = input->peer->generation;
        buffer_append_text(remote_input_request(merge, input), query);
        remote_input_ask(merge, input, PACKET_START);
    }
    TRY(remote_inputs_collect(merge, read_start, (void *)warnings, error));
    gather_warnings(merge, warnings);
    return buffer_status(&merge->remarks, error);
}

Status remote_merge_open(RemoteMerge *merge, Text query, Error *error) {
    merge->collators[0].plan = merge->collators[1].plan = merge->plan;
    merge->inputs = calloc(merge->peers->count, sizeof *merge->inputs);
    const char **warnings = (const char **)calloc(merge->peers->count, sizeof *warnings);
    pthread_mutex_lock(&merge->peers->lock);
    Status status = merge->inputs && warnings ? start_all(merge, query, warnings, error) : error_no_memory(error);
    pthread_mutex_unlock(&merge->peers->lock);
    free((void *)warnings);
    return status;
}

void remote_merge_close(RemoteMerge *merge) {
    pthread_mutex_lock(&merge->peers->lock);
    for (size_t i = 0; merge->inputs && i < merge->peers->count; i++) {
        RemoteInput *input = &merge->inputs[i];
        if (input->peer && input->generation == input->peer->generation)
            peer_free_slot(input->peer, input->slot);
        rows_free(&input->held);
    }
    pthread_mutex_unlock(&merge->peers->lock);
    free(merge->inputs);
    buffer_free(&merge->remarks);
    collator_free(&merge->collators[0]);
    collator_free(&merge->collators[1]);
    buffer_free(&merge->request);
    for (size_t i = 0; i < COUNT_OF(merge->scratch); i++)
        buffer_free(&merge->scratch[i]);
}

SearchProgress remote_merge_progress(const RemoteMerge *merge) {
    SearchProgress sum = {.on_server = true,
                          .complete = true,
                          .on_hosts = merge->peers->items->host != NULL,
                          .is_partial = merge->is_partial};
    FOR_EACH_INPUT (input, merge) {
        sum.on_gpu |= input->progress.on_gpu;
        sum.filtered |= input->progress.filtered;
        sum.complete &= input->progress.complete;
        sum.entries += input->progress.entries;
        sum.matches += input->progress.matches;
        sum.candidates += input->progress.candidates;
        sum.examined += input->progress.examined;
        sum.unreadable += input->progress.unreadable;
        sum.documents += input->progress.documents;
        sum.lacks_pdftotext |= input->progress.lacks_pdftotext;
    }
    return sum;
}
