// Every rank but the first: it walks what the leader gives it, into a journal in the shared folder.
#pragma once

// Returns when the leader says so. The leader reports all failures.
void peer_serve(int rank, int ranks);
