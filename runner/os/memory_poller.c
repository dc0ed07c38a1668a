#include "os/memory_poller.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "os/process_status.h"

#include <pthread.h>
#include <string.h>
#include <sys/param.h>

#define PERIOD_NS (10 * NS_PER_MS)
#define STEADY_PERIOD_NS (25 * NS_PER_MS) // Waking up costs more than a reading.
#define STEADY_AFTER_NS (500 * NS_PER_MS)

// The budget, as the time that must pass for each reading. Processes that change and steady ones have one
// each, so hundreds of these take nothing from one of those.
#define PER_READING_NS (2 * NS_PER_MS)
#define PER_PROCESS_NS (20 * NS_PER_US) // For going through them.

// A change is noticeable once it is above both.
enum { LEAST_CHANGE_BYTES = 32 << 10, LEAST_CHANGE_PARTS = 128 };

struct polled_process {
    pid_t pid;
    bool has_ended; // Its pid may be another's by now.
    uint64_t read_ns;
    uint64_t changed_ns; // Zero until its second noticeable reading.
    uint64_t bytes;      // At the last of those.
    memory_reading_list readings;
};

struct memory_poller {
    pthread_t thread;
    pthread_mutex_t lock; // Guards the rest, and the processes.
    pthread_cond_t end_requested;
    bool is_ending;
    struct map processes; // By their address.
};

static void read_process(struct polled_process *process) {
    struct memory_reading reading = {0};
    bool is_known = process_memory_read(process->pid, &reading.memory);
    process->has_ended = !is_known && !process_status_is_running(process->pid);
    process->read_ns = reading.time_ns = clock_now_ns();
    uint64_t bytes = reading.memory.resident_bytes, last = process->bytes;
    if (!is_known && !process->has_ended) return;
    if (MAX(bytes, last) - MIN(bytes, last) <= MAX(LEAST_CHANGE_BYTES, last / LEAST_CHANGE_PARTS)) return;
    if (last) process->changed_ns = reading.time_ns;
    process->bytes = bytes;
    VECTOR_PUSH(&process->readings, reading);
}

static bool is_changing(const struct polled_process *process, uint64_t now_ns) {
    return !process->has_ended && process->changed_ns && now_ns < process->changed_ns + STEADY_AFTER_NS;
}

// Returns how long to sleep.
static uint64_t read_due_locked(struct memory_poller *poller) {
    uint64_t now_ns = clock_now_ns();
    size_t changing = 0;
    MAP_EACH (entry, &poller->processes) changing += is_changing(entry->pointer, now_ns);
    MAP_EACH (entry, &poller->processes) {
        struct polled_process *process = entry->pointer;
        size_t sharers = is_changing(process, now_ns) ? changing : poller->processes.count;
        if (!process->has_ended && now_ns >= process->read_ns + sharers * PER_READING_NS)
            read_process(process);
    }
    return MAX(changing ? PERIOD_NS : STEADY_PERIOD_NS, poller->processes.count * PER_PROCESS_NS);
}

static void *run_rounds(void *argument) {
    struct memory_poller *poller = argument;
    pthread_mutex_lock(&poller->lock);
    while (!poller->is_ending) {
        uint64_t sleep_ns = read_due_locked(poller), wake_ns = clock_now_ns() + sleep_ns;
        struct timespec wake = {(time_t)(wake_ns / NS_PER_SECOND), (long)(wake_ns % NS_PER_SECOND)};
        pthread_cond_clockwait(&poller->end_requested, &poller->lock, CLOCK_MONOTONIC, &wake);
    }
    pthread_mutex_unlock(&poller->lock);
    return NULL;
}

struct memory_poller *memory_poller_create(void) {
    struct memory_poller *poller = memory_zeroed(1, sizeof *poller);
    pthread_mutex_init(&poller->lock, NULL);
    pthread_cond_init(&poller->end_requested, NULL);
    if (pthread_create(&poller->thread, NULL, run_rounds, poller) == 0) return poller;
    free(poller);
    return NULL;
}

void memory_poller_free(struct memory_poller *poller) {
    if (!poller) return;
    pthread_mutex_lock(&poller->lock);
    poller->is_ending = true;
    pthread_cond_signal(&poller->end_requested);
    pthread_mutex_unlock(&poller->lock);
    pthread_join(poller->thread, NULL);
    map_free(&poller->processes);
    free(poller);
}

struct polled_process *memory_poller_add(struct memory_poller *poller, pid_t pid) {
    struct polled_process *process = memory_zeroed(1, sizeof *process);
    process->pid = pid;
    read_process(process);
    pthread_mutex_lock(&poller->lock);
    map_put_pointer(&poller->processes, MAP_KEY(process, 0), process);
    pthread_mutex_unlock(&poller->lock);
    return process;
}

void memory_poller_remove(struct memory_poller *poller, struct polled_process *process) {
    pthread_mutex_lock(&poller->lock);
    map_remove(&poller->processes, MAP_KEY(process, 0));
    pthread_mutex_unlock(&poller->lock);
    VECTOR_FREE(&process->readings);
    free(process);
}

memory_reading_list memory_poller_take(struct memory_poller *poller, struct polled_process *process,
                                       uint64_t until_ns) {
    memory_reading_list taken = {0}, *readings = &process->readings;
    pthread_mutex_lock(&poller->lock);
    VECTOR_EACH (reading, readings) {
        if (reading->time_ns > until_ns) break;
        VECTOR_PUSH(&taken, *reading);
    }
    readings->count -= taken.count;
    if (taken.count)
        memmove(readings->items, readings->items + taken.count, readings->count * sizeof *readings->items);
    pthread_mutex_unlock(&poller->lock);
    return taken;
}
