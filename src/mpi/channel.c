// MPI's blocking calls spin, and would take a core from the walk's threads. So these poll, and sleep in between.
#include "mpi/channel.h"

#include <limits.h>
#include <mpi.h>
#include <time.h>

#include "base/clock.h"
#include "cli/command.h"

enum { LEAST_SLEEP_US = 200, MOST_SLEEP_US = 50000 };

void channel_open(int *count, char ***words, int *rank, int *ranks) {
    int provided = 0;
    MPI_Init_thread(count, words, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, ranks);
}

void channel_close(void) {
    MPI_Finalize();
}

// The other side would wait for ever for a message that cannot be passed.
static void end_job(void) {
    command_warn("out of memory for a message between ranks");
    MPI_Abort(MPI_COMM_WORLD, EXIT_ERROR);
}

// Sleeps for a tenth of the wait so far.
static Status sleep_since(double start_ms, const Cancel *cancel, Error *error) {
    uint64_t microseconds = min_u64(MOST_SLEEP_US, max_u64(LEAST_SLEEP_US, (uint64_t)((clock_ms() - start_ms) * 100)));
    nanosleep(&(struct timespec){0, (long)microseconds * 1000}, NULL);
    return cancel_status(cancel, error);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that MPI_Test() completes a request
static Status await(MPI_Request *request, const Cancel *cancel, Error *error) {
    double start = clock_ms();
    for (int done = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
        TRY(sleep_since(start, cancel, error));
    return STATUS_OK;
}

Status channel_send(int rank, const Buffer *message, const Cancel *cancel, Error *error) {
    if (message->failed || message->size > INT_MAX)
        end_job();
    MPI_Request request;
    MPI_Isend(message->data, (int)message->size, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &request);
    return await(&request, cancel, error);
}

// A probe may first look and only then take in what has arrived, so it takes two to be sure.
static bool probe(int rank, MPI_Status *status) {
    int found = 0;
    for (int tries = 0; tries < 2 && !found; tries++)
        MPI_Iprobe(rank, 0, MPI_COMM_WORLD, &found, status);
    return found;
}

bool channel_has_message(int rank) {
    return probe(rank, MPI_STATUS_IGNORE);
}

Status channel_receive(int rank, Buffer *message, const Cancel *cancel, Error *error) {
    MPI_Status status;
    for (double start = clock_ms(); !probe(rank, &status);)
        TRY(sleep_since(start, cancel, error));
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    message->size = 0;
    if (!buffer_reserve(message, (size_t)size))
        end_job();
    message->size = (size_t)size;
    MPI_Request request;
    MPI_Irecv(message->data, size, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &request);
    return await(&request, cancel, error);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
