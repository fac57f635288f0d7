// The helper's seccomp filter, which pdftotext inherits.
#pragma once

// From now on the process can compute, read files, use the descriptors that it has, and start a program. It cannot
// open a socket, create or change a file, or signal or trace another process. On a kernel without seccomp, nothing
// changes.
void system_calls_restrict(void);
