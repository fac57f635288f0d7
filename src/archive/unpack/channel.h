// The helper's end of the socket. Once it has failed, the program is gone, and all work should end.
#pragma once

#include "archive/archive_protocol.h"
#include "base/buffer.h"

typedef struct {
    Buffer output;
    double last_tick;
    bool failed;
} HelperChannel;

// Greets the program, and sees to it that the helper does not outlive it.
void channel_open(HelperChannel *channel);

// Waits for a request, and appends its names. False at the end of the input.
bool channel_receive(HelperChannel *channel, UnpackRequest *request, int *fd, Buffer *names);

// Queues a frame whose payload is two parts.
void channel_send(HelperChannel *channel, FrameKind kind, Text first, Text second);

// Queues bytes of any length as FRAME_DATA.
void channel_send_data(HelperChannel *channel, Text data);

// Queues FRAME_DONE. `reason` may be NULL.
void channel_send_done(HelperChannel *channel, uint32_t flags, const char *reason);

void channel_flush(HelperChannel *channel);

// To be called whenever work makes progress. A few times a second it sends what is queued, so that a crash or a time
// limit loses little, and puts off the timer that ends a helper that is stuck. False once the channel has failed.
bool channel_tick(HelperChannel *channel);
