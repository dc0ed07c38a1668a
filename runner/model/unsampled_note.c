#include "model/unsampled_note.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/verdicts.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    NOTEWORTHY_PART = 20, // Of the run's CPU time.
    LISTED_PART = 8,      // Of the unsampled time: a cause with less is not named...
    MAX_LISTED = 3,
    NAMED_PART = 10, // ...and of a cause's time, for a program.
};

#define FINER "An --interval below the kernel's tick, such as 0.5ms, samples between ticks."

// The words follow "who", in the singular or the plural. The way out may be NULL.
static const struct {
    const char *what, *way_out;
} wordings[CAUSE_COUNT] = {
    [CAUSE_PROGRAM] = {"could not be sampled", NULL},
    [CAUSE_STOPPED] = {"ran on after the collection had stopped",
                       "A higher --data-limit or a longer --interval covers more of the run."},
    [CAUSE_DROPPED] = {"had samples dropped, because tickprof could not keep up",
                       "A longer --interval helps."},
    [CAUSE_NO_TIMER] = {"had threads that could not get a timer or a signal stack",
                        "Raise ulimit -i, or ulimit -v."},
    [CAUSE_OWN_SIGPROF] = {"kept a SIGPROF of the program's own pending",
                           "Turn off the program's own profiler for this run."},
    [CAUSE_SECCOMP] = {"ran under a seccomp filter that forbids sampling",
                       "Turn the filter off for this run, or let it allow timers and signals."},
    [CAUSE_USER_CHANGED] = {"changed user, and then had no way to reach tickprof", "Record it as that user."},
    [CAUSE_MEMORY_LIMIT] = {"had no room for tickprof under a limit on memory", "Raise ulimit -v or -l."},
    [CAUSE_BLOCKED] = {"ran with the timer's signal blocked, by a system call made past libc",
                       "A mask that is set through pthread_sigmask or sigprocmask does not stop sampling."},
    [CAUSE_LATE_SAMPLER] = {"ran before tickprof had found the thread and given it a timer",
                            "That takes 10 to 30 ms for each thread, and matters less in a longer run."},
    [CAUSE_HIDDEN_THREADS] = {"ran in threads that were started past libc, and got no timer",
                              "Such a thread is sampled after about 10 ms, if ptrace is allowed."},
    [CAUSE_HIDDEN_CHILDREN] =
        {"ran in children that no hook announced, and that ended before they were found",
         "Such a child is sampled after about 10 ms, if ptrace is allowed."},
    [CAUSE_IO_WORKER] = {"had work done by the kernel's io_uring threads, which take no signals", NULL},
    [CAUSE_TOO_SHORT] = {"had threads or processes that ended before their first sample was due", FINER},
    [CAUSE_AFTER_LAST_SAMPLE] = {"ended before the next sample was due", FINER},
    [CAUSE_THREAD_EXITS] = {"spent it in the exits of threads, after their timers had stopped",
                            "Fewer threads that live longer avoid that cost."},
    [CAUSE_BETWEEN_TICKS] = {"ran only between kernel ticks, in turns shorter than a tick", FINER},
    [CAUSE_KERNEL_BETWEEN_TICKS] =
        {"spent it in the kernel between ticks, and the fine clock sees only user code",
         "A longer run gives ticks more chances to meet that time."},
    [CAUSE_PACED] = {"had stacks so large that samples were spaced out", "A longer --interval helps."},
    [CAUSE_TRACER] = {"ran under a tracer that discards the timer's signal",
                      "Let the tracer pass SIGPROF on."},
    [CAUSE_KILLED] = {"spent it in the kernel after a fatal signal", NULL},
    [CAUSE_SIGNAL_LOST] = {"was running at ticks, but the timer's signal did not reach tickprof's handler",
                           "Leave SIGPROF, timers and the thread pointer to libc, or try --sampler ptrace."},
};

void unsampled_note_free(struct unsampled_note *note) {
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
        for (size_t index = 0; index < UNSAMPLED_OWNERS; index++)
            free(note->causes[cause].owners[index].not_sampled);
    free(note->message);
}

static bool is_named(const char *kept, const char *name) {
    return strncmp(kept, name, UNSAMPLED_NAME_BYTES - 1) == 0;
}

static struct unsampled_owner *owner_for(struct unsampled_sum *sum, const struct thread *thread) {
    const struct program *program = thread->program;
    struct unsampled_owner *least = sum->owners;
    for (struct unsampled_owner *owner = sum->owners; owner < sum->owners + UNSAMPLED_OWNERS; owner++) {
        if (owner->cpu_ns && is_named(owner->program, program->name)) return owner;
        if (owner->rank_ns < least->rank_ns) least = owner;
    }
    free(least->not_sampled);
    *least = (struct unsampled_owner){
        .not_sampled = program->not_sampled ? memory_copy_string(program->not_sampled) : NULL,
        .rank_ns = least->rank_ns};
    snprintf(least->program, sizeof least->program, "%.*s", UNSAMPLED_NAME_BYTES - 1, program->name);
    snprintf(least->thread, sizeof least->thread, "%.*s", UNSAMPLED_NAME_BYTES - 1, thread->name.text);
    return least;
}

void unsampled_note_add(struct unsampled_note *note, const struct thread *thread, enum unsampled_cause cause,
                        uint64_t cpu_ns) {
    struct unsampled_owner *owner = owner_for(&note->causes[cause], thread);

    // A name stays while it has most of the time.
    if (!is_named(owner->thread, thread->name.text)) {
        owner->other_threads_ns += cpu_ns;
        if (cpu_ns / NAMED_PART > owner->cpu_ns) {
            snprintf(owner->thread, sizeof owner->thread, "%.*s", UNSAMPLED_NAME_BYTES - 1,
                     thread->name.text);
            owner->other_threads_ns = owner->cpu_ns;
        }
    }
    owner->cpu_ns += cpu_ns;
    owner->rank_ns += cpu_ns;
    note->causes[cause].cpu_ns += cpu_ns;
}

void unsampled_note_take_back(struct unsampled_note *note, const struct thread *thread, uint64_t cpu_ns) {
    static const enum unsampled_cause causes[] = {CAUSE_BETWEEN_TICKS, CAUSE_SIGNAL_LOST,
                                                  CAUSE_AFTER_LAST_SAMPLE, CAUSE_TOO_SHORT,
                                                  CAUSE_KERNEL_BETWEEN_TICKS};
    for (size_t index = 0; index < sizeof causes / sizeof *causes; index++) {
        struct unsampled_sum *sum = &note->causes[causes[index]];
        for (struct unsampled_owner *owner = sum->owners; owner < sum->owners + UNSAMPLED_OWNERS; owner++) {
            uint64_t part_ns =
                is_named(owner->program, thread->program->name) ? MIN(cpu_ns, owner->cpu_ns) : 0;
            owner->cpu_ns -= part_ns;
            sum->cpu_ns -= part_ns;
            cpu_ns -= part_ns;
        }
    }
}

static int compare_most_first(const void *left, const void *right) {
    return COMPARE(((const struct unsampled_owner *)right)->cpu_ns,
                   ((const struct unsampled_owner *)left)->cpu_ns);
}

static void print_owners(FILE *out, const struct unsampled_sum *sum, bool with_reasons) {
    size_t count = 0;
    uint64_t others_ns = sum->cpu_ns;
    do others_ns -= sum->owners[count++].cpu_ns;
    while (count < MAX_LISTED && sum->owners[count].cpu_ns > sum->cpu_ns / NAMED_PART);
    bool has_others = others_ns > sum->cpu_ns / NAMED_PART;
    for (size_t index = 0; index < count; index++) {
        const struct unsampled_owner *owner = &sum->owners[index];
        fprintf(out, "%s%s", !index ? "" : index + 1 < count || has_others ? ", " : " and ", owner->program);
        if (with_reasons && owner->not_sampled)
            fprintf(out, " (it %s)", owner->not_sampled);
        else if (*owner->thread && owner->other_threads_ns <= owner->cpu_ns / NAMED_PART)
            fprintf(out, " (thread %s)", owner->thread);
    }
    if (has_others) fputs(" and others", out);
}

static void print_cause(FILE *out, struct unsampled_sum *sum, enum unsampled_cause cause) {
    qsort(sum->owners, UNSAMPLED_OWNERS, sizeof *sum->owners, compare_most_first);
    print_owners(out, sum, cause == CAUSE_PROGRAM);
    fprintf(out, " %s.", wordings[cause].what);
    const char *way_out =
        cause == CAUSE_PROGRAM ? verdict_way_out(sum->owners->not_sampled) : wordings[cause].way_out;
    if (way_out) fprintf(out, " %s", way_out);
}

static char *word(struct unsampled_note *note, uint64_t unsampled_ns, uint64_t total_ns) {
    enum unsampled_cause listed[MAX_LISTED];
    bool is_listed[CAUSE_COUNT] = {0};
    size_t count = 0;
    for (; count < MAX_LISTED; count++) {
        enum unsampled_cause most = CAUSE_UNKNOWN;
        for (enum unsampled_cause cause = 0; cause < CAUSE_COUNT; cause++)
            if (!is_listed[cause] && note->causes[cause].cpu_ns > note->causes[most].cpu_ns) most = cause;
        if (count && note->causes[most].cpu_ns <= unsampled_ns / LISTED_PART) break;
        is_listed[listed[count] = most] = true;
    }
    struct memory_stream stream;
    memory_stream_open(&stream);
    fprintf(stream.file, "%s (%s of the CPU time) is under [unsampled]",
            text_duration((int64_t)unsampled_ns).text,
            text_percent((int64_t)unsampled_ns, (int64_t)total_ns).text);
    for (size_t index = 0; index < count; index++) {
        struct unsampled_sum *sum = &note->causes[listed[index]];
        if (count == 1 && sum->cpu_ns >= unsampled_ns - unsampled_ns / LISTED_PART)
            fputs(": ", stream.file);
        else
            fprintf(stream.file, "%s For %s of it, ", index ? "" : ".",
                    text_duration((int64_t)sum->cpu_ns).text);
        print_cause(stream.file, sum, listed[index]);
    }
    return memory_stream_close(&stream);
}

void unsampled_note_update(struct unsampled_note *note, struct notes *notes, uint64_t total_ns) {
    uint64_t unsampled_ns = 0;
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++) unsampled_ns += note->causes[cause].cpu_ns;
    bool is_wanted = note->message || note->unexplained_programs || unsampled_ns > total_ns / NOTEWORTHY_PART;
    if (!is_wanted || !unsampled_ns) return;
    char *old = note->message;
    note->message = word(note, unsampled_ns, total_ns);
    struct note_wording wording = {note->unexplained_programs ? "time_unexplained" : "time_unsampled",
                                   .rest = note->message};
    notes_replace(notes, old, &wording, MAX(note->unexplained_programs, 1));
    free(old);
}
