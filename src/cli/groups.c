#include "cli/groups.h"

#include <time.h>

#include "base/base64.h"
#include "base/format.h"
#include "base/quote.h"
#include "cli/group_table.h"
#include "cli/json.h"
#include "cli/record.h"

// The words of --group-sort are in the order of GroupOrder.
const Option options_groups[] = {
    {"group-by", 0, "KEY[,KEY]", "totals by ext, user, folder:N, size, age, ...", .repeatable = true},
    {"total", 0, NULL, "one total of all files"},
    {"usage", 0, NULL, "count the space taken, and hard links once"},
    {"group-sort", 0, "bytes|count|label", "the order of groups"},
    {0},
};

static bool is_typed(const Invocation *call, const char *name) {
    const GivenOption *given = option_find(call, name);
    return given && !given->setting;
}

bool groups_are_wanted(const Invocation *call) {
    return option_given(call, "group-by") || option_given(call, "total") || is_typed(call, "usage");
}

Status groups_read_options(const Invocation *call, uint64_t offset, uint64_t limit, GroupQuery *query, Error *error) {
    *query = (GroupQuery){
        .order = (GroupOrder)option_choice(call, "group-sort", GROUP_BY_BYTES),
        .usage = option_given(call, "usage"),
        .with_total = call->output.terminal,
        .now = time(NULL),
        .limit = limit > UINT64_MAX - offset ? UINT64_MAX : offset + limit,
    };
    TRY(option_exclusive(call, (const char *const[]){"group-by", "total", NULL}, error));
    size_t position = 0;
    for (const char *keys; (keys = option_next(call, "group-by", &position));)
        if (group_keys_parse(keys, query, error) != STATUS_OK)
            return option_blame(call, "group-by", error);
    if (!groups_are_wanted(call) && is_typed(call, "group-sort"))
        command_warn("--group-sort does nothing without --group-by");
    if (groups_are_wanted(call) && is_typed(call, "sort"))
        command_warn("--sort does not order groups; --group-sort does");
    if (groups_are_wanted(call) && is_typed(call, "long"))
        command_warn("--long does nothing for groups");
    return STATUS_OK;
}

static Text text_of_label(const GroupLabel *label) {
    return text_of(label->text ? label->text : "");
}

// The exact bytes of all labels follow if one is not UTF-8.
static void append_json_labels(Buffer *out, const GroupRow *row, uint32_t count) {
    bool is_utf8 = true;
    json_open(out, "group", '[');
    for (uint32_t i = 0; i < count; i++) {
        json_string(out, NULL, row->labels[i]->text);
        is_utf8 &= text_is_utf8(text_of_label(row->labels[i]));
    }
    json_close(out, ']');
    if (is_utf8)
        return;
    json_open(out, "group_base64", '[');
    for (uint32_t i = 0; i < count; i++) {
        json_literal(out, NULL, "\"");
        base64_append_encoded(out, text_of_label(row->labels[i]));
        buffer_append_byte(out, '"');
    }
    json_close(out, ']');
}

static void append_json(Buffer *out, const GroupListing *listing, const GroupRow *row) {
    uint32_t count = listing->query->key_count;
    json_open(out, NULL, '{');
    if (count > 1)
        append_json_labels(out, row, count);
    else if (count && row->labels[0]->text)
        json_path(out, "group", text_of_label(row->labels[0]));
    else
        json_string(out, "group", NULL);
    json_number(out, listing->is_growth ? "count_delta" : "count", row->count);
    json_number(out, listing->is_growth ? "size_delta" : "size", row->bytes);
    json_close(out, '}');
}

static void append_csv_header(Buffer *out, const GroupListing *listing) {
    const GroupQuery *query = listing->query;
    for (uint32_t i = 0; i < query->key_count; i++) {
        if (query->key_count == 1)
            buffer_append_string(out, "group");
        else if (query->keys[i].field == GROUP_SIZE)
            buffer_append_string(out, "size_class");
        else
            group_keys_append_name(out, query->keys[i]);
        buffer_append_byte(out, ',');
    }
    buffer_append_string(out, listing->is_growth ? "count_delta,size_delta\n" : "count,size\n");
}

static void append_csv(Output *output, const GroupListing *listing, const GroupRow *row) {
    Buffer *out = &output->text;
    for (uint32_t i = 0; i < listing->query->key_count; i++) {
        Text label = text_of_label(row->labels[i]);
        if (output->terminal && quote_needed(label))
            output_append_path(output, label);
        else
            record_append_csv_cell(out, label);
        buffer_append_byte(out, ',');
    }
    format_append_number(out, row->count);
    buffer_append_byte(out, ',');
    format_append_number(out, row->bytes);
}

static void append_plain(Buffer *out, const GroupListing *listing, const GroupRow *row) {
    format_append_number(out, row->count);
    buffer_append_byte(out, '\t');
    format_append_number(out, row->bytes);
    for (uint32_t i = 0; i < listing->query->key_count; i++) {
        buffer_append_byte(out, '\t');
        buffer_append_text(out, text_of_label(row->labels[i]));
    }
}

Status groups_print(Invocation *call, const GroupListing *listing, Error *error) {
    Output *output = &call->output;
    bool json = option_given(call, "json");
    bool csv = option_given(call, "csv") && !json;
    bool null = option_given(call, "null") && !json && !csv;
    if (output->terminal && !json && !csv && !null)
        return group_table_print(output, listing, error);
    if (csv)
        append_csv_header(&output->text, listing);
    for (size_t i = listing->offset; i < listing->report->count; i++) {
        const GroupRow *row = &listing->report->rows[i];
        if (json)
            append_json(&output->text, listing, row);
        else if (csv)
            append_csv(output, listing, row);
        else
            append_plain(&output->text, listing, row);
        buffer_append_byte(&output->text, null ? '\0' : '\n');
        if (output_is_full(output))
            TRY(output_flush(output, error));
    }
    return STATUS_OK;
}
