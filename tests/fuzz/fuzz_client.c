// No reply of a shared server or a host harms the client, or drives its terminal.
#include "cli/row_writer.h"
#include "fuzzing.h"
#include "tests/support/conversation.h"
#include "tests/support/testing.h"

static void print_rows(const Plan *plan, const RowList *fetched) {
    for (PrintFormat format = 0; format <= (fetched->paths_only ? PRINT_PATHS : PRINT_EFU); format++) {
        Error error;
        RowWriter *writer = NULL;
        Buffer out = {0};
        RowStyle style = {format, .quote = true, .plan = plan};
        REQUIRE_OK(row_writer_open(&style, &writer, &error));
        row_writer_append(writer, &out, fetched->rows, fetched->count);
        REQUIRE(format > PRINT_JSON || !out.size || !memchr(out.data, '\033', out.size));
        row_writer_close(writer);
        buffer_free(&out);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    conversation_run((Text){(const char *)data, size}, &(ConversationOptions){.show = print_rows});
    return 0;
}
