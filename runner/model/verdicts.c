#include "model/verdicts.h"

const char *verdict_text(enum wire_verdict verdict) {
    static const char *const texts[WIRE_VERDICT_COUNT] = {
        [WIRE_STATIC] = "is statically linked",
        [WIRE_NO_LIBC] = "does not use libc",
        [WIRE_PRIVILEGED] = "gains privileges (setuid, setgid or file capabilities)",
        [WIRE_32_BIT] = "is a 32-bit program",
        [WIRE_MUSL] = "is linked against musl",
        [WIRE_OTHER_LOADER] = "does not use this system's glibc loader",
        [WIRE_UNREADABLE] = "could not be read, to see whether it can be sampled",
        [WIRE_LIBRARY_UNREACHABLE] = "cannot reach tickprof's library (a chroot, or another user)",
        [WIRE_ONLY_LISTS_LIBRARIES] = "only lists its libraries",
        [WIRE_OTHER_TICKPROF] = "runs under another tickprof",
        [WIRE_LOW_MEMORY_LIMIT] = "has too low a limit on its address space (ulimit -v)",
        [WIRE_ARGUMENTS_TOO_LONG] = "has no room left in its environment",
        [WIRE_RUNNER_STOPPED] = "started while tickprof was stopped",
        [WIRE_NOT_FOLLOWED] = "is a child, and --no-follow-child was given",
        [WIRE_EXCLUDED] = "matches --exclude",
        [WIRE_FILTERED] =
            "cannot take the preload, and has a seccomp filter that forbids the placed sampler's calls",
    };
    return texts[verdict];
}
