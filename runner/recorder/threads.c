#include "recorder/threads.h"

#include "base/clock.h"
#include "base/memory.h"
#include "recorder/locks.h"
#include "recorder/thread_states.h"
#include "recorder/waits.h"

#include <stdio.h>
#include <string.h>

struct thread *threads_get(struct recorder *recorder, struct program *program, int tid) {
    struct thread *thread = map_get_pointer(&program->threads, MAP_KEY(tid, 0));
    if (thread) return thread;
    thread = memory_zeroed(1, sizeof *thread);
    thread->row = (struct thread_row){.tid = tid,
                                      .start_ns = model_run_time(recorder, recorder->now_ns),
                                      .end_ns = ROW_UNKNOWN,
                                      .cpu_ns = ROW_UNKNOWN};
    map_put_pointer(&program->threads, MAP_KEY(tid, 0), thread);
    program->thread_count++;
    return thread;
}

void threads_write(struct recorder *recorder, struct program *program, struct thread *thread) {
    thread->row.program_id = program->row.id;
    thread->row.name = *thread->name ? thread->name : program->row.name;
    writer_put_thread(recorder->writer, &thread->row);
    program->has_thread_rows = true;
}

uint32_t threads_row_id(struct recorder *recorder, struct program *program, struct thread *thread) {
    if (!thread->row.id) threads_write(recorder, program, thread);
    return thread->row.id;
}

void threads_on_name(struct recorder *recorder, struct process *process,
                     const struct wire_thread_name *named) {
    struct thread *thread = threads_get(recorder, &process->program, named->record.tid);
    if (strcmp(thread->name, named->name) == 0) return;
    snprintf(thread->name, sizeof thread->name, "%s", named->name);
    if (thread->row.id) threads_write(recorder, &process->program, thread);
}

void threads_on_run_queue(struct recorder *recorder, struct process *process,
                          const struct event_run_queue *reading) {
    struct thread *thread = process && !process->pid_namespace
                                ? map_get_pointer(&process->program.threads, MAP_KEY(reading->record.tid, 0))
                                : NULL;
    if (!thread) return;
    recorder->knows_run_queue = true;

    // A first reading may reach back before the run, or before the last exec.
    uint64_t more_ns = model_excess(reading->delay_ns, thread->run_queue_ns);
    bool is_older = !thread->run_queue_ns &&
                    (recorder->is_attached ||
                     more_ns > model_excess(recorder->now_ns,
                                            recorder->start_ns + (uint64_t)process->program.row.start_ns));
    thread->run_queue_ns = reading->delay_ns ? reading->delay_ns : 1;
    if (is_older || recorder->last_switch.is_paused) return;
    thread->ready_ns += more_ns;
    recorder->run_queue_ns += more_ns;
}

void threads_write_run_queue(struct recorder *recorder) {
    if (!recorder->knows_run_queue) return;
    writer_put_figure(recorder->writer,
                      &(struct figure_row){recorder->run.id, "run_queue_seconds",
                                           (double)recorder->run_queue_ns / NS_PER_SECOND, true});
}

static void end_thread(struct recorder *recorder, struct program *program, struct thread *thread,
                       uint64_t time_ns) {
    if (time_ns) thread_states_close(recorder, program, thread, time_ns);
    if (thread->row.id && time_ns) {
        thread->row.end_ns = model_end_time(recorder, thread->row.start_ns, time_ns);
        threads_write(recorder, program, thread);
    }
    waits_free(recorder, thread);
    free(thread);
}

void threads_on_end(struct recorder *recorder, struct process *process, const struct wire_thread_end *end) {
    struct program *program = &process->program;
    struct thread *thread = map_get_pointer(&program->threads, MAP_KEY(end->record.tid, 0));
    if (!thread) return;
    if (end->cpu_ns) thread->row.cpu_ns = (int64_t)end->cpu_ns;

    // The first thread stays, to carry the process's start-up and teardown.
    if (end->record.tid == process->own_pid) return;
    thread->has_own_clock = end->cpu_ns;

    // Its samples may be waiting for a look at the process's mappings.
    if (program->observation.samples.count) {
        thread->ended_ns = end->record.time_ns;
        VECTOR_PUSH(&program->observation.ended_tids, end->record.tid);
        return;
    }
    map_remove(&program->threads, MAP_KEY(end->record.tid, 0));
    end_thread(recorder, program, thread, end->record.time_ns);
}

void threads_end_waiting(struct recorder *recorder, struct program *program) {
    VECTOR_EACH (tid, &program->observation.ended_tids) {
        struct thread *thread = map_get_pointer(&program->threads, MAP_KEY(*tid, 0));
        map_remove(&program->threads, MAP_KEY(*tid, 0));
        if (thread) end_thread(recorder, program, thread, thread->ended_ns);
    }
    VECTOR_FREE(&program->observation.ended_tids);
}

void threads_end_all(struct recorder *recorder, struct program *program, uint64_t time_ns) {
    MAP_EACH (entry, &program->threads) end_thread(recorder, program, entry->pointer, time_ns);
    map_free(&program->threads);
    locks_free(program);
}
