#include "text/extract/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>

#include "base/portable.h"

// By name, since each architecture has only some of them.
static const char *const allowed[] = {
    // Open files.
    "read",
    "readv",
    "pread64",
    "write",
    "writev",
    "lseek",
    "close",
    "close_range",
    "dup",
    "dup2",
    "dup3",
    "fcntl",
    "pipe2",
    "memfd_create",
    "poll",
    "ppoll",
    "recvfrom",
    "recvmsg",
    "fadvise64",
    // Finding libraries, charsets and fonts.
    "access",
    "faccessat",
    "faccessat2",
    "stat",
    "lstat",
    "fstat",
    "newfstatat",
    "statx",
    "statfs",
    "fstatfs",
    "readlink",
    "readlinkat",
    "getdents64",
    "getcwd",
    // Memory, time and signals.
    "brk",
    "mmap",
    "munmap",
    "mremap",
    "mprotect",
    "madvise",
    "futex",
    "clock_gettime",
    "clock_nanosleep",
    "gettimeofday",
    "time",
    "setitimer",
    "rt_sigaction",
    "rt_sigprocmask",
    "rt_sigreturn",
    "sigaltstack",
    "restart_syscall",
    // Starting and ending.
    "clone",
    "fork",
    "vfork",
    "execve",
    "wait4",
    "exit",
    "exit_group",
    "prctl",
    "arch_prctl",
    "set_tid_address",
    "set_robust_list",
    "rseq",
    "getrandom",
    "uname",
    "sysinfo",
    "sched_getaffinity",
    "sched_yield",
    "getpid",
    "getppid",
    "gettid",
    "getuid",
    "geteuid",
    "getgid",
    "getegid",
};

void system_calls_restrict(void) {
    // ENOSYS, so that the C library falls back from a newer call to an older one.
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    if (!filter)
        return;
    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(allowed[i]), 0);
    const scmp_datum_t changing = O_ACCMODE | O_CREAT | O_TRUNC;
    seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(open), 1, SCMP_A1(SCMP_CMP_MASKED_EQ, changing, O_RDONLY));
    seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1, SCMP_A2(SCMP_CMP_MASKED_EQ, changing, O_RDONLY));
    seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 1, SCMP_A0(SCMP_CMP_EQ, 0));
    seccomp_load(filter);
    seccomp_release(filter);
}
