// No request harms a shared server, or makes it send a hidden name.
#include "fuzzing.h"
#include "tests/support/conversation.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    conversation_run((Text){(const char *)data, size}, &(ConversationOptions){.damages_requests = true});
    return 0;
}
