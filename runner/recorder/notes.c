#include "recorder/notes.h"

#include "base/memory.h"
#include "wire/tasks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// The message is: the count, the noun, the rest.
static const struct {
    const char *name, *one, *many, *rest;
} wordings[NOTE_COUNT] = {
    [NOTE_SAMPLES_DROPPED] =
        {"samples_dropped", "sample was", "samples were",
         "dropped because tickprof could not keep up; that time is under [unsampled]. A longer "
         "--interval helps."},
    [NOTE_EVENTS_DROPPED] =
        {"events_dropped", "event was", "events were",
         "dropped because tickprof could not keep up, so processes, threads or names may be missing."},
    [NOTE_DAMAGED] =
        {"pool_damaged", "part", "parts",
         "of tickprof's shared memory arrived damaged: a process wrote over it. Samples may be missing."},
    [NOTE_STRAY_EVENTS] = {"events_without_process", "sample or event was", "samples and events were",
                           "left out because the start of the process that sent them was lost."},
    [NOTE_STACK_CUT] = {"stacks_cut", "stack is", "stacks are",
                        "incomplete because the rest was too large to copy, or on a stack of unknown size."},
    [NOTE_STACK_UNKNOWN_CODE] = {"stacks_unknown_code", "stack is", "stacks are",
                                 "incomplete because of an address outside all known code."},
    [NOTE_STACK_NO_RULE] = {"stacks_without_unwind_data", "stack is", "stacks are",
                            "incomplete because of code with neither unwind data nor frame pointers."},
    [NOTE_STACK_TOO_DEEP] = {"stacks_too_deep", "stack is", "stacks are",
                             "incomplete because of too many frames."},
    [NOTE_UNSEEN_CHILDREN] =
        {"children_unseen", "process", "processes",
         "started children without the C library, which could not be followed; their time is under "
         "[unsampled]."},
    [NOTE_UNEXPLAINED_TIME] =
        {"time_unexplained", "program", "programs",
         "used more CPU time than the samples show: on threads that were not started through "
         "pthread_create, with SIGPROF blocked, or between kernel ticks. It is under [unsampled]."},
    [NOTE_END_UNSEEN] =
        {"ends_unseen", "process", "processes",
         "ended where no profiled process saw it, so the exit status and the last CPU time are unknown."},
    [NOTE_UNNAMED_CODE] =
        {"code_unnamed", "sample is", "samples are",
         "in generated code that has no name. Have the program write /tmp/perf-PID.map or a "
         "jitdump file; most JIT compilers have an option for it."},
    [NOTE_JIT_MALFORMED] = {"jit_entries_malformed", "malformed entry was", "malformed entries were",
                            "skipped in a perf map or jitdump file."},
    [NOTE_JIT_FILE_REFUSED] = {"jit_files_ignored", "perf map or jitdump file was",
                               "perf maps or jitdump files were",
                               "ignored for being older than the process, or another user's."},
    [NOTE_TASKS_DROPPED] = {"tasks_dropped", "task was", "tasks were",
                            "not counted: too many were open at once."},
    [NOTE_TASKS_THINNED] = {"tasks_thinned", "task or counter was", "tasks and counters were",
                            "too frequent to keep each instance. Counts and totals are exact; percentiles "
                            "and the timeline rest on a random part."},
    [NOTE_TASKS_UNNAMED] = {"tasks_without_room", "instance is", "instances are",
                            "under " WIRE_OTHER_TASKS ", since there were too many different names."},
    [NOTE_TRACER_MISSED] = {"time_between_looks", "program", "programs",
                            "used CPU time that ptrace did not catch, in threads or children that had ended "
                            "or slept whenever it looked. It is under [unsampled]."},
    [NOTE_FIRST_GAP + WIRE_GAP_UNTRACEABLE] = {"processes_untraceable", "process", "processes",
                                               "could not be traced, for being another user's, undumpable, "
                                               "32-bit or under a debugger; that time is under [unsampled]."},
    [NOTE_FIRST_GAP +
        WIRE_GAP_NO_TIMER] = {"threads_without_timer", "thread", "threads",
                              "could not get a timer or a signal stack (see ulimit -i and -v); that time "
                              "is under [unsampled]."},
    [NOTE_FIRST_GAP +
        WIRE_GAP_OWN_SIGPROF] = {"threads_holding_sigprof", "thread was", "threads were",
                                 "not sampled while keeping the program's own SIGPROF pending."},
    [NOTE_FIRST_GAP + WIRE_GAP_TOO_MANY_WAITERS] =
        {"waiters_without_room", "thread had", "threads had",
         "waits that went unobserved, since too many threads were alive at once."},
    [NOTE_WAITS_MIXED] = {"waits_without_place", "wait is", "waits are",
                          "under other_waits, with no stack or lock, because tickprof could not keep up."},
    [NOTE_LOCKS_MIXED] = {"locks_without_room", "wait is", "waits are",
                          "under [other locks], since there were too many different locks."},
    [NOTE_FIRST_GAP + WIRE_GAP_SECCOMP] = {"threads_under_seccomp", "thread was", "threads were",
                                           "not sampled because the program's seccomp filter forbids it."},
    [NOTE_FIRST_GAP +
        WIRE_GAP_USER_CHANGED] = {"user_changed", "process was", "processes were",
                                  "no longer sampled after changing user, for lack of a way to reach "
                                  "tickprof."},
    [NOTE_FIRST_GAP +
        WIRE_GAP_MEMORY_LIMIT] = {"memory_limited", "process was", "processes were",
                                  "no longer sampled once a limit on memory (ulimit -v or -l) left no "
                                  "room for it."},
};

void notes_count_named(struct notes *notes, const char *name, const char *message) {
    VECTOR_EACH (note, &notes->named) {
        if (strcmp(note->name, name) != 0) continue;
        note->count++;
        return;
    }
    VECTOR_PUSH(&notes->named, (struct note_row){.name = name, .message = message, .count = 1});
}

void notes_write(struct notes *notes, struct writer *writer, uint32_t run_id) {
    suspects_write(&notes->suspects, writer, run_id);
    VECTOR_EACH (note, &notes->named) {
        note->run_id = run_id;
        writer_put_note(writer, note);
    }
    for (enum note note = 0; note < NOTE_COUNT; note++) {
        uint64_t count = notes->counts[note];
        if (count == notes->written[note]) continue;
        notes->written[note] = count;
        char *message =
            memory_format("%" PRIu64 " %s %s", count, count == 1 ? wordings[note].one : wordings[note].many,
                          wordings[note].rest);
        writer_put_note(writer, &(struct note_row){run_id, wordings[note].name, message, (int64_t)count});
        free(message);
    }
}

const char *notes_verdict_text(enum wire_verdict verdict) {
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
    };
    return texts[verdict];
}
