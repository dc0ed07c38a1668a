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

// Stands for what print_way_out says of the run's interval.
static const char finer[] = "";

// The way out may be NULL.
static const struct {
    const char *why, *way_out;
} wordings[CAUSE_COUNT] = {
    [CAUSE_PROGRAM] = {"programs could not be sampled", NULL},
    [CAUSE_STOPPED] = {"the collection had stopped",
                       "A higher --data-limit or a longer --interval covers more of the run."},
    [CAUSE_DROPPED] = {"samples were dropped because tickprof could not keep up",
                       "A longer --interval helps."},
    [CAUSE_NO_TIMER] = {"threads could not get a timer or a signal stack", "Raise ulimit -i, or ulimit -v."},
    [CAUSE_OWN_SIGPROF] = {"threads kept the program's own SIGPROF pending",
                           "Turn off the program's own profiler for this run."},
    [CAUSE_SECCOMP] = {"a seccomp filter, or syscall user dispatch, forbids sampling",
                       "Turn the filter off for this run, or let it allow timers and signals."},
    [CAUSE_USER_CHANGED] = {"it changed user, and then had no way to reach tickprof",
                            "Record it as that user."},
    [CAUSE_MEMORY_LIMIT] = {"a limit on memory left no room for tickprof", "Raise ulimit -v or -l."},
    [CAUSE_BLOCKED] = {"the timer's signal was blocked, by a system call made past libc",
                       "A mask that is set through pthread_sigmask does not stop sampling."},
    [CAUSE_IGNORED] = {"SIGPROF was set to be ignored, by a system call made past libc",
                       "An action that is set through sigaction does not stop sampling."},
    [CAUSE_LATE_SAMPLER] = {"threads ran before tickprof had found them and given them a timer",
                            "That takes 10 to 30 ms for each, and matters less in a longer run."},
    [CAUSE_HIDDEN_THREADS] =
        {"threads were started past libc, and had no timer",
         "The ptrace sampler gives them one after about 10 ms, and pthread_create at once."},
    [CAUSE_HIDDEN_CHILDREN] =
        {"children were started past libc, and ended before they were found",
         "The ptrace sampler finds them after about 10 ms; fork and posix_spawn are followed at once."},
    [CAUSE_IO_WORKER] = {"it was spent by the kernel's io_uring threads, which take no signals", NULL},
    [CAUSE_SHORT_THREAD] = {"threads ended before their first sample", finer},
    [CAUSE_SHORT_PROGRAM] = {"processes ended before their first sample", finer},
    [CAUSE_AFTER_LAST_SAMPLE] = {"threads ran on after their last sample, and ended before the next", finer},
    [CAUSE_THREAD_EXITS] = {"it was spent in the exits of threads, after their timers had stopped",
                            "Fewer threads that live longer avoid that cost."},
    [CAUSE_BETWEEN_TICKS] = {"threads ran in turns shorter than a kernel tick, and no tick met them", finer},
    [CAUSE_KERNEL_BETWEEN_TICKS] =
        {"it was spent in the kernel, which the fine clock does not see, and no tick met it",
         "A longer run, or --repeat, gives ticks more chances."},
    [CAUSE_PACED] = {"stacks were so large that samples were spaced out", "A longer --interval helps."},
    [CAUSE_TRACER] = {"a tracer discarded the timer's signal", "Let the tracer pass SIGPROF on."},
    [CAUSE_SIGNAL_LOST] =
        {"threads were running at ticks, but the timer's signal did not reach tickprof's handler",
         "Sampling needs the program to set SIGPROF's action and its thread pointer through libc."},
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
    static const enum unsampled_cause causes[] = {CAUSE_BETWEEN_TICKS,     CAUSE_SIGNAL_LOST,
                                                  CAUSE_AFTER_LAST_SAMPLE, CAUSE_SHORT_THREAD,
                                                  CAUSE_SHORT_PROGRAM,     CAUSE_KERNEL_BETWEEN_TICKS};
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

static void print_way_out(FILE *out, const char *way_out, const struct run *run) {
    if (way_out == finer && run->interval_ns > run->tick_ns)
        way_out = "A shorter --interval helps.";
    else if (way_out == finer && run->interval_ns == run->tick_ns)
        way_out = "Where perf_event_open is allowed, an --interval below the tick, such as 0.5, samples "
                  "between ticks.";
    else if (way_out == finer)
        way_out = "On the fine clock, a shorter --interval helps, down to 0.1.";
    if (way_out) fprintf(out, " %s", way_out);
}

// Returns the way out.
static const char *print_cause(FILE *out, struct unsampled_sum *sum, enum unsampled_cause cause) {
    qsort(sum->owners, UNSAMPLED_OWNERS, sizeof *sum->owners, compare_most_first);
    const char *reason = cause == CAUSE_PROGRAM ? sum->owners->not_sampled : NULL;
    bool is_of_one = sum->cpu_ns - sum->owners->cpu_ns <= sum->cpu_ns / NAMED_PART;
    print_owners(out, sum, reason && !is_of_one);
    if (reason && is_of_one)
        fprintf(out, ": it is not sampled, since it %s.", reason);
    else
        fprintf(out, ": %s.", wordings[cause].why);
    return reason ? verdict_way_out(reason) : wordings[cause].way_out;
}

static char *word(struct unsampled_note *note, const struct run *run, uint64_t unsampled_ns,
                  uint64_t total_ns) {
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
            fputs(", in ", stream.file);
        else
            fprintf(stream.file, "%s %s of it is in ", index ? "" : ".",
                    text_duration((int64_t)sum->cpu_ns).text);
        const char *way_out = print_cause(stream.file, sum, listed[index]);
        bool is_said_later = false;
        for (size_t later = index + 1; later < count; later++)
            is_said_later |= wordings[listed[later]].way_out == way_out;
        if (!is_said_later) print_way_out(stream.file, way_out, run);
    }
    return memory_stream_close(&stream);
}

void unsampled_note_update(struct unsampled_note *note, struct notes *notes, const struct run *run,
                           uint64_t total_ns) {
    uint64_t unsampled_ns = 0;
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++) unsampled_ns += note->causes[cause].cpu_ns;
    bool is_wanted = note->message || note->unexplained_programs || unsampled_ns > total_ns / NOTEWORTHY_PART;
    if (!is_wanted || !unsampled_ns) return;
    char *old = note->message;
    note->message = word(note, run, unsampled_ns, total_ns);
    struct note_wording wording = {note->unexplained_programs ? "time_unexplained" : "time_unsampled",
                                   .rest = note->message};
    notes_replace(notes, old, &wording, MAX(note->unexplained_programs, 1));
    free(old);
}
