// Once a FUSE daemon has read a request, not even SIGKILL ends the thread that made it, and its process cannot be
// waited for. So the process that the user waits for is another one, to which the child sends its exit status on its
// way out.
#include "cli/supervisor.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/portable.h"

enum { SIGNAL_OF_EXIT = SIGUSR1, PATIENCE_SECONDS = 10 }; // for a child that was told to stop

static void say_exit_status(int status, void *unused) {
    (void)unused;
    // A thread that is stuck would keep the pipes open.
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    sigqueue(getppid(), SIGNAL_OF_EXIT, (union sigval){.sival_int = status});
}

_Noreturn static void end_by(int number) {
    sigset_t all;
    sigfillset(&all);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    _exit(128 + number);
}

_Noreturn static void supervise(pid_t child, const sigset_t *awaited) {
    for (int stop = 0;;) {
        siginfo_t info;
        int number = sigtimedwait(awaited, &info, stop ? &(struct timespec){PATIENCE_SECONDS} : NULL);
        int ending = 0;
        if (number < 0 && errno == EAGAIN)
            end_by(stop);
        if (number == SIGNAL_OF_EXIT && info.si_pid == child)
            _exit(info.si_value.sival_int);
        if (number == SIGCHLD && waitpid(child, &ending, WNOHANG) == child) {
            if (WIFSIGNALED(ending))
                end_by(WTERMSIG(ending));
            _exit(WEXITSTATUS(ending));
        }
        if (number == SIGINT || number == SIGTERM || number == SIGHUP) {
            stop = number;
            if (info.si_code != SI_KERNEL) // else it is the terminal's, which the child has too
                kill(child, number);
        }
    }
}

Status supervisor_start(Error *error) {
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t awaited;
    sigset_t earlier;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        struct sigaction action;
        if (sigaction(stops[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&awaited, stops[i]);
    }
    sigaddset(&awaited, SIGNAL_OF_EXIT);
    sigaddset(&awaited, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &earlier);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child > 0)
        supervise(child, &awaited);
    int code = errno;
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    if (child < 0)
        return error_system(error, code, "cannot start a process for the crawl");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    return on_exit(say_exit_status, NULL) == 0 ? STATUS_OK : error_no_memory(error);
}
