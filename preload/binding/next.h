// The functions of libc that have a hook, and what each hook calls through to. hooks/table.c fills this in.
#ifndef TICKPROF_BINDING_NEXT_H
#define TICKPROF_BINDING_NEXT_H

// clang-format off
#define NEXT_HOOKS(X)                                                                                        \
    X(execve) X(execv) X(execvp) X(execvpe) X(execveat) X(fexecve) X(execl) X(execle) X(execlp)              \
    X(posix_spawn) X(posix_spawnp) X(pidfd_spawn) X(pidfd_spawnp) X(popen) X(pclose) X(system)               \
    X(fork) X(_Fork) X(clone) X(_exit) X(wait) X(waitpid) X(wait3) X(wait4) X(waitid)                        \
    X(pthread_create) X(thrd_create) X(pthread_setname_np) X(timer_create) X(mq_notify)                      \
    X(aio_read) X(aio_write) X(aio_fsync) X(lio_listio) X(getaddrinfo_a)                                     \
    X(sigaction) X(signal) X(sysv_signal) X(sigignore) X(sigset) X(siginterrupt) X(sigaltstack)              \
    X(pthread_sigmask) X(sigprocmask) X(sighold) X(sigrelse) X(sigblock) X(sigsetmask) X(siggetmask)         \
    X(sigpending) X(sigtimedwait) X(sigwaitinfo) X(sigwait) X(sigsuspend) X(__sigpause) X(__xpg_sigpause)    \
    X(ppoll) X(__ppoll_chk) X(pselect) X(epoll_pwait) X(epoll_pwait2) X(signalfd) X(pthread_kill) X(tgkill)  \
    X(monstartup) X(moncontrol) X(profil) X(sprofil) X(readlink) X(getenv) X(dlclose)                        \
    X(mmap) X(munmap) X(mremap) X(mprotect) X(pkey_mprotect) X(madvise) X(mlockall)                          \
    X(setuid) X(setreuid) X(setresuid) X(setrlimit) X(prlimit) X(prctl) X(setns) X(raise)

// Those whose hook is a JUMP_HOOK of arch/jump_hook.h.
#define NEXT_JUMP_HOOKS(X)                                                                                   \
    X(dlopen) X(dlmopen) X(dlsym) X(dlvsym) X(syscall)                              \
    X(swapcontext) X(setcontext) X(__longjmp_chk)

// For libc's earlier version of a function, named old_NAME.
#define NEXT_OLD_HOOKS(X) X(posix_spawn) X(posix_spawnp)
// clang-format on

#define NEXT_ENUMERATOR(name) NEXT_##name,
#define NEXT_OLD_ENUMERATOR(name) NEXT_old_##name,
enum next_index {
    NEXT_HOOKS(NEXT_ENUMERATOR) NEXT_JUMP_HOOKS(NEXT_ENUMERATOR) NEXT_OLD_HOOKS(NEXT_OLD_ENUMERATOR)
        NEXT_COUNT
};

// What a hook calls through to: libc's function, or its shield. NULL where libc has none.
#define NEXT(name) ((__typeof__(&(name)))next_functions[NEXT_##name])
extern __attribute__((visibility("hidden"))) void *next_functions[NEXT_COUNT];

#endif
