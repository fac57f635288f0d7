// Messages between ranks, which is all that the program asks of MPI. An error of MPI's ends the job.
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"

enum { LEADER_RANK = 0 };

// Starts MPI, for the calling thread only.
void channel_open(int *count, char ***words, int *rank, int *ranks);
void channel_close(void);

// Both sleep while they wait, and fail only with STATUS_CANCELLED, after which the channel is of no more use.
Status channel_send(int rank, const Buffer *message, const Cancel *cancel, Error *error);
Status channel_receive(int rank, Buffer *message, const Cancel *cancel, Error *error);

bool channel_has_message(int rank);
