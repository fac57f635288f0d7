// The numbers come first and the labels last, so that a long folder pushes nothing out of sight.
#include "cli/group_table.h"

#include <stdio.h>
#include <utf8proc.h>

#include "base/format.h"

enum {
    BAR_CELLS = 12,
    EIGHTHS = 8,
    WIDEST_PADDED = 48, // a longer label only shifts its own line
};

typedef struct {
    Output *output;
    const GroupListing *listing;
    bool by_count; // shares and bars are of the files, not of the bytes
    uint64_t longest_bar;
    int count_width;
    size_t widths[GROUP_MAX_KEYS];
} TableLayout;

static uint64_t magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static int64_t measure_of(const TableLayout *table, const GroupRow *row) {
    return table->by_count ? row->count : row->bytes;
}

static Formatted with_sign(const TableLayout *table, int64_t number, Formatted digits) {
    Formatted result;
    const char *sign = number < 0 ? "-" : "+";
    snprintf(result.text, sizeof result.text, "%s%.38s", table->listing->is_growth && number ? sign : "", digits.text);
    return result;
}

static Formatted count_of(const TableLayout *table, const GroupRow *row) {
    return with_sign(table, row->count, format_count(magnitude(row->count)));
}

// The terminal's columns that the output takes from `start` on.
static size_t width_since(const Output *output, size_t start) {
    size_t width = 0;
    while (start < output->text.size)
        width += (size_t)utf8proc_charwidth((utf8proc_int32_t)utf8_next(output->text.data, output->text.size, &start));
    return width;
}

// That of a row's label, or without a row, the heading.
static void append_label(const TableLayout *table, const GroupRow *row, uint32_t key) {
    const char *text = row ? row->labels[key]->text : NULL;
    if (!row)
        group_keys_append_name(&table->output->text, table->listing->query->keys[key]);
    else if (text && text[0])
        output_append_path(table->output, text_of(text));
    else
        buffer_append_string(&table->output->text, text ? "(none)" : "(unknown)");
}

static void measure_labels(TableLayout *table, const GroupRow *row) {
    Buffer *out = &table->output->text;
    for (uint32_t key = 0; key + 1 < table->listing->query->key_count; key++) {
        size_t start = out->size;
        append_label(table, row, key);
        table->widths[key] = max_u64(table->widths[key], min_u64(width_since(table->output, start), WIDEST_PADDED));
        out->size = start;
    }
}

static void append_labels(const TableLayout *table, const GroupRow *row) {
    Buffer *out = &table->output->text;
    for (uint32_t key = 0; key < table->listing->query->key_count; key++) {
        buffer_append_string(out, "  ");
        size_t start = out->size;
        append_label(table, row, key);
        for (size_t width = width_since(table->output, start); width < table->widths[key]; width++)
            buffer_append_byte(out, ' ');
    }
}

static void append_bar(const TableLayout *table, int64_t measure) {
    static const char *const parts[EIGHTHS + 1] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    uint64_t eighths = (uint64_t)((double)magnitude(measure) / (double)table->longest_bar * BAR_CELLS * EIGHTHS + 0.5);
    char bar[BAR_CELLS * sizeof "█"];
    char *end = bar;
    for (uint64_t cell = 0; cell < BAR_CELLS; cell++)
        end = stpcpy(end, parts[min_u64(eighths - min_u64(eighths, cell * EIGHTHS), EIGHTHS)]);
    buffer_append_string(&table->output->text, "  ");
    output_append_colored(table->output, measure < 0 ? "31" : "36", text_of(bar));
}

static void append_numbers(const TableLayout *table, const GroupRow *row) {
    buffer_printf(&table->output->text, "%*s  %6s", table->count_width, count_of(table, row).text,
                  with_sign(table, row->bytes, format_size((int64_t)min_u64(magnitude(row->bytes), INT64_MAX))).text);
}

static void append_row(const TableLayout *table, const GroupRow *row) {
    Buffer *out = &table->output->text;
    int64_t all = measure_of(table, &table->listing->report->total);
    append_numbers(table, row);
    if (!table->listing->is_growth)
        buffer_printf(out, "  %5.1f%%", all ? 100.0 * (double)measure_of(table, row) / (double)all : 0.0);
    append_bar(table, measure_of(table, row));
    append_labels(table, row);
    buffer_append_byte(out, '\n');
}

// What lies between the numbers and the labels.
static int middle_width(const TableLayout *table) {
    return (table->listing->is_growth ? 0 : (int)strlen("  100.0%")) + 2 + BAR_CELLS;
}

static void append_heading(const TableLayout *table) {
    const GroupListing *listing = table->listing;
    Buffer *out = &table->output->text;
    buffer_printf(out, "%*s  %6s", table->count_width, "files", listing->query->usage ? "used" : "size");
    if (listing->query->key_count)
        buffer_printf(out, "%-*s", middle_width(table), listing->is_growth ? "" : "   share");
    append_labels(table, NULL);
    buffer_append_byte(out, '\n');
}

Status group_table_print(Output *output, const GroupListing *listing, Error *error) {
    const GroupReport *report = listing->report;
    if (listing->offset >= report->count)
        return STATUS_OK;
    const GroupRow *rows = report->rows + listing->offset;
    const GroupRow *end = report->rows + report->count;
    TableLayout table = {output, listing, .longest_bar = 1};
    table.by_count = listing->query->order == GROUP_BY_COUNT || (!listing->is_growth && !report->total.bytes);
    table.count_width = (int)max_u64(strlen("files"), strlen(count_of(&table, &report->total).text));
    measure_labels(&table, NULL);
    for (const GroupRow *row = rows; row < end; row++) {
        table.longest_bar = max_u64(table.longest_bar, magnitude(measure_of(&table, row)));
        table.count_width = (int)max_u64(table.count_width, strlen(count_of(&table, row).text));
        measure_labels(&table, row);
    }
    append_heading(&table);
    for (const GroupRow *row = rows; listing->query->key_count && row < end; row++) {
        append_row(&table, row);
        if (output_is_full(output))
            TRY(output_flush(output, error));
    }
    append_numbers(&table, &report->total);
    if (listing->query->key_count)
        buffer_printf(&output->text, "%*s  in all", middle_width(&table), "");
    buffer_append_byte(&output->text, '\n');
    return STATUS_OK;
}
