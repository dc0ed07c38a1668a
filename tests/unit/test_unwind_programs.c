// Holds the cached rules against libunwind on samples of real programs, which run until they are killed.
#include "traced_program.h"

#include <time.h>

enum { MIN_STOPS = 100, MAX_STOPS = 2000, STEPS_PER_STOP = 30, RUN_NS = 1000000, MIN_NOT_PLAIN = 3 };

struct program {
    char *const *command;
    bool is_all_plain; // It spends its time in loops that make no calls through a PLT.
};

static uint64_t cpu_time_ns(int pid) {
    clockid_t clock;
    struct timespec time;
    assert_int_equal(clock_getcpuclockid(pid, &clock), 0);
    assert_int_equal(clock_gettime(clock, &time), 0);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// Goes by the child's own clock, so that it gets as far on a busy machine. Passes on its own signals.
static void run_briefly(struct traced_program *traced) {
    int pid = traced->code.pid;
    uint64_t start_ns = cpu_time_ns(pid);
    for (long stop = 0; stop != SIGSTOP || cpu_time_ns(pid) - start_ns < RUN_NS;) {
        assert_int_equal(ptrace(PTRACE_CONT, pid, NULL, stop == SIGSTOP ? 0 : stop), 0);
        nanosleep(&(struct timespec){.tv_nsec = RUN_NS}, NULL);
        kill(pid, SIGSTOP);
        stop = traced_program_wait(traced);
        assert_int_not_equal(stop, 0);
    }
    process_code_refresh(&traced->code);
}

// A PLT entry is left after one instruction, so each stop is followed by some single steps.
static void sample_next_instructions(struct traced_program *traced) {
    for (int step = 0, stop = SIGTRAP; step < STEPS_PER_STOP; step++) {
        traced_program_unwind(traced);
        stop = traced_program_step(traced, stop == SIGTRAP ? 0 : stop);
        assert_int_not_equal(stop, 0);
    }
}

static void both_ways_agree(void **state) {
    const struct program *program = *state;
    size_t wanted = program->is_all_plain ? 0 : MIN_NOT_PLAIN;
    struct traced_program traced = traced_program_start(program->command);
    for (int stops = 0; stops < MIN_STOPS || (traced.frames_not_plain < wanted && stops < MAX_STOPS);
         stops++) {
        run_briefly(&traced);
        sample_next_instructions(&traced);
    }
    traced_program_finish(&traced);
    assert_true(traced.complete_samples >= traced.samples * 95 / 100);
    assert_true(traced.frames >= 5 * traced.samples);
    assert_true(traced.frames_not_plain >= wanted);
}

int main(void) {
    static char query[] = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
                          "SELECT sum(length(printf('%d %s', i, upper(hex(i))))) FROM n";
    static char script[] = "import json, re\n"
                           "while True: re.findall('[1-5]+', json.dumps(sorted(map(str, range(200)))))";
    struct program sqlite = {.command = (char *[]){"sqlite3", "-init", "/dev/null", ":memory:", query, NULL}};
    struct program python = {.command = (char *[]){"/usr/bin/python3", "-I", "-c", script, NULL}};
    struct program xz = {(char *[]){"xz", "-1", "-T1", "-cf", "/dev/urandom", NULL}, .is_all_plain = true};
    struct program thrower = {.command = (char *[]){FIXTURE("thrower"), NULL}};
    const struct CMUnitTest tests[] = {
        {"sqlite3", both_ways_agree, .initial_state = &sqlite},
        {"python3", both_ways_agree, .initial_state = &python},
        {"xz", both_ways_agree, .initial_state = &xz},
        {"C++ with exceptions, in a signal handler", both_ways_agree, .initial_state = &thrower},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
