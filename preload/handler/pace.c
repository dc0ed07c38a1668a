#include "handler/pace.h"

// Smaller samples take a small part of a tick, and are spared the system calls that read the clock. A
// runtime's frames are small, but cost far more to read than to copy.
enum { LARGE_SAMPLE_SIZE = 128 * 1024, LARGE_RUNTIME_SIZE = 4 * 1024 };

// On the fine clock any sample may cost too much. They are timed while they take this part of a period.
enum { COSTLY_PART = 3 };

enum { LEAST_SKIPPED_NS = 500 * 1000 };

// An escort's sample that is too early is left out, and the next stands for its faults.
static struct pace_turn begin_escort(void) {
    uint64_t now_ns = thread.pace.is_timed ? state_cpu_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    return (struct pace_turn){.began_ns = now_ns,
                              .is_escort = !now_ns || now_ns >= thread.pace.next_sample_ns};
}

// The few ticks beside a fine clock are never put off, or the kernel's time would go to user code.
struct pace_turn pace_begin(struct weight weight) {
    if (weight.is_escort) return begin_escort();
    if (!weight.cpu_ns || (thread.fine.is_running && !weight.is_fine))
        return (struct pace_turn){.cpu_ns = weight.cpu_ns};
    uint64_t cpu_ns = thread.pace.deferred_ns + weight.cpu_ns;
    uint64_t now_ns = thread.pace.is_timed ? state_cpu_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    bool is_early = now_ns && now_ns < thread.pace.next_sample_ns;
    thread.pace.deferred_ns = is_early ? cpu_ns : 0;
    return (struct pace_turn){is_early ? 0 : cpu_ns, now_ns, weight.is_fine && !is_early ? state_now_ns() : 0,
                              false};
}

void pace_end(struct pace_turn turn, size_t size, size_t runtime_size) {
    bool is_large = size >= LARGE_SAMPLE_SIZE || runtime_size >= LARGE_RUNTIME_SIZE;
    if (turn.began_wall_ns && !self.avoids_cycle_counter) {
        uint64_t wall_ns = state_now_ns() - turn.began_wall_ns;
        thread.pace.is_timed = wall_ns > thread.fine.period_ns / COSTLY_PART;
        // A longer time may hold a wait for the CPU.
        if (!turn.began_ns && !thread.pace.is_timed) thread.pace.cost_ns += wall_ns;
    } else if (is_large) {
        thread.pace.is_timed = true;
    }
    if (!turn.began_ns) return;
    uint64_t now_ns = state_cpu_ns(CLOCK_THREAD_CPUTIME_ID), cost_ns = now_ns - turn.began_ns;
    thread.pace.next_sample_ns = now_ns + cost_ns;
    thread.pace.cost_ns += cost_ns;
    thread.pace.deferred_ns += weight_take_merged(cost_ns);
}

bool pace_take_cost(struct pace_turn turn) {
    if (thread.pace.cost_ns < turn.cpu_ns) return false;
    thread.pace.cost_ns -= turn.cpu_ns;
    return true;
}

uint64_t pace_skip(struct weight weight) {
    uint64_t cpu_ns = (thread.pace.is_paused ? thread.pace.deferred_ns : 0) + weight.cpu_ns;
    thread.pace.is_paused = true;
    thread.pace.deferred_ns = cpu_ns < LEAST_SKIPPED_NS ? cpu_ns : 0;
    return cpu_ns - thread.pace.deferred_ns;
}

uint64_t pace_resume(void) {
    if (!thread.pace.is_paused) return 0;
    uint64_t cpu_ns = thread.pace.deferred_ns;
    thread.pace.is_paused = false;
    thread.pace.deferred_ns = 0;
    return cpu_ns;
}
