// The whole command line program, for the main() of warpfind and that of warpfind-mpi.
#pragma once

struct CrawlPeers; // refresh/peers.h

// Gives the exit status. `peers`, which may be NULL, share the crawls.
int program_run(int count, char **words, struct CrawlPeers *peers);
