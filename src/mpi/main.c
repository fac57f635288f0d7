// warpfind-mpi. Rank 0 runs the ordinary command, and only it reads the command line, uses the store and prints.
#include <signal.h>
#include <stdio.h>

#include "base/file.h"
#include "cli/command.h"
#include "cli/program.h"
#include "mpi/channel.h"
#include "mpi/leader.h"
#include "mpi/peer.h"

static const char usage[] = "Usage: mpirun ... warpfind-mpi index|refresh [OPTION...] [DIR...]\n"
                            "Crawls with all ranks of the job. The options are those of `warpfind index` and\n"
                            "`warpfind refresh`. All ranks need DIR, and the store or the --scratch folder.\n"
                            "See `man warpfind-mpi`.\n";

static bool is_either(const char *word, const char *first, const char *second) {
    return strcmp(word, first) == 0 || strcmp(word, second) == 0;
}

static int lead(int count, char **words, int ranks) {
    Leader leader;
    int exit_status = EXIT_ERROR;
    if (!leader_open(&leader, ranks))
        command_warn("out of memory");
    else if (count < 2 || !is_either(words[1], command_index.name, command_refresh.name))
        fputs(usage, stderr);
    else
        exit_status = program_run(count, words, &leader.peers);
    leader_close(&leader);
    return exit_status;
}

int main(int count, char **words) {
    if (count == 2 && is_either(words[1], "--help", "-h"))
        return fputs(usage, stdout) < 0 ? EXIT_ERROR : EXIT_DONE;
    if (count == 2 && is_either(words[1], "--version", "-V"))
        return program_run(count, words, NULL);
    int rank = 0;
    int ranks = 0;
    int exit_status = EXIT_DONE;
    signal(SIGXFSZ, SIG_IGN);
    file_raise_descriptor_limit();
    channel_open(&count, &words, &rank, &ranks);
    if (rank == LEADER_RANK)
        exit_status = lead(count, words, ranks);
    else
        peer_serve(rank, ranks);
    channel_close();
    return exit_status;
}
