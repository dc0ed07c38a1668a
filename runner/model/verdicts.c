#include "model/verdicts.h"

#include <string.h>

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

#define WITH_PTRACE                                                                                          \
    "It needs the ptrace sampler, which --sampler preload turns off, and `tickprof doctor` tests."

const char *verdict_way_out(const char *reason) {
    static const char *const ways_out[WIRE_VERDICT_COUNT] = {
        [WIRE_STATIC] = WITH_PTRACE,
        [WIRE_NO_LIBC] = WITH_PTRACE,
        [WIRE_PRIVILEGED] = "Record a copy that has no such privileges.",
        [WIRE_32_BIT] = "Build it for 64 bits.",
        [WIRE_MUSL] = WITH_PTRACE,
        [WIRE_OTHER_LOADER] = WITH_PTRACE,
        [WIRE_UNREADABLE] = "Make its file readable.",
        [WIRE_LIBRARY_UNREACHABLE] = WITH_PTRACE,
        [WIRE_OTHER_TICKPROF] = "Its samples are in the inner profile.",
        [WIRE_LOW_MEMORY_LIMIT] = "Raise that limit.",
        [WIRE_ARGUMENTS_TOO_LONG] = "Shorten its arguments or its environment.",
        [WIRE_NOT_FOLLOWED] = "Leave out that option to sample it.",
        [WIRE_EXCLUDED] = "Leave out that option to sample it.",
        [WIRE_FILTERED] = "Turn the filter off for this run.",
    };
    for (enum wire_verdict verdict = 0; reason && verdict < WIRE_VERDICT_COUNT; verdict++) {
        const char *text = verdict_text(verdict);
        if (text && strncmp(reason, text, strlen(text)) == 0) return ways_out[verdict];
    }
    return NULL;
}
