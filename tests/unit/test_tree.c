// The process tree, on replayed events.
#include "replay.h"

#include <signal.h>
#include <sys/wait.h>

// The names of the process's programs, in order.
static const char *programs_of(uint64_t id) {
    static char names[128];
    *names = '\0';
    VECTOR_EACH (program, &replay.programs)
        if (program->process_id == id)
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", *names ? " " : "",
                     program->name);
    return names;
}

static void send_exec(uint64_t id, const char *path, unsigned cpu_ms) {
    send_program(id, EVENT_EXEC, path, cpu_ms);
    send_program(id, EVENT_BEGIN, path, cpu_ms + 1);
}

static void a_forked_child_ends_with_its_status(void **state) {
    (void)state;
    replay_start();
    send_fork(MAIN, 2);
    pass_ms(10);
    send_exit(2, 1, 0);
    send_reaped(MAIN, 2, 2, W_EXITCODE(7, 0));
    struct seen_process child = seen_process(2);
    assert_int_equal(child.parent_id, MAIN);
    assert_int_equal(child.pid, PID(2));
    assert_int_equal(child.state, PROCESS_EXITED);
    assert_int_equal(child.status, 7);
    assert_int_equal(child.end_ns, START_NS + MS(10));
    assert_string_equal(programs_of(2), "main");
}

static void an_exec_replaces_a_forked_program_only_without_samples(void **state) {
    (void)state;
    replay_start();
    send_fork(MAIN, 2);
    send_exec(2, "/bin/first", 1);
    send_exec(2, "/bin/second", 2);
    send_fork(MAIN, 3);
    send_samples(3, 1);
    send_exec(3, "/bin/third", 5);
    assert_string_equal(programs_of(2), "first second");
    assert_string_equal(programs_of(3), "main third");
}

static void a_failed_exec_or_fork_leaves_no_trace(void **state) {
    (void)state;
    replay_start();
    send_program(MAIN, EVENT_EXEC, "/bin/missing", 1);
    send_event(MAIN, (struct event){.type = EVENT_EXEC_FAILED});
    send_event(MAIN, (struct event){EVENT_FORK, .child = {2, 0}});
    send_event(MAIN, (struct event){EVENT_CHILD, .child = {2, -1}});
    send_event(3, (struct event){EVENT_EXEC, .program = {.parent_id = MAIN, .path = "/bin/missing"}});
    send_event(3, (struct event){.type = EVENT_EXEC_FAILED});
    replay_finish();
    assert_int_equal(replay.processes.count, 1);
    assert_string_equal(programs_of(MAIN), "main");
}

static void a_spawned_static_program_is_named_with_the_reason(void **state) {
    (void)state;
    replay_start();
    struct program_event exec = {MAIN, .path = "/bin/static", .arguments = "static\0a b",
                                 .arguments_size = 11, .verdict = WIRE_STATIC};
    send_event(2, (struct event){EVENT_EXEC, .program = exec});
    send_event(MAIN, (struct event){EVENT_CHILD, .child = {2, PID(2)}});
    send_reaped(MAIN, 2, 30, 0);
    assert_string_equal(programs_of(2), "static");
    assert_string_equal(replay.programs.items[1].command, "static 'a b'");
    assert_string_equal(replay.programs.items[1].not_sampled, "is statically linked");
    assert_int_equal(seen_ns(2, LABEL_UNSAMPLED), MS(30));
}

static void a_reused_pid_is_the_newer_process(void **state) {
    (void)state;
    replay_start();
    send_fork(MAIN, 2);
    send_event(MAIN, (struct event){EVENT_FORK, .child = {3, 0}});
    send_event(MAIN, (struct event){EVENT_CHILD, .child = {3, PID(2)}});
    send_reaped(MAIN, 2, 1, SIGKILL);
    replay_finish();
    assert_int_equal(seen_process(3).state, PROCESS_KILLED);
    assert_int_equal(seen_process(2).state, PROCESS_ENDED);
    assert_int_equal(seen_note("ends_unseen"), 1);
}

static void equal_pids_in_two_namespaces_stay_apart(void **state) {
    (void)state;
    replay_start();
    send_fork(MAIN, 2);
    send_event(MAIN, (struct event){EVENT_FORK, .child = {3, 0}});
    send_event(MAIN, (struct event){EVENT_CHILD, .child = {3, PID(3)}});
    send_event(3, (struct event){EVENT_BEGIN_FORKED,
                                 .program = {.path = "", .pid = 1, .starts_pid_namespace = true}});
    send_event(3, (struct event){EVENT_FORK, .child = {4, 0}});
    send_event(3, (struct event){EVENT_CHILD, .child = {4, PID(2)}});
    send_event(3, (struct event){EVENT_REAPED, .reaped = {MS(1), PID(2), W_EXITCODE(4, 0)}});
    assert_int_equal(seen_process(4).status, 4);
    assert_int_equal(seen_process(3).pid, PID(3));
    assert_int_equal(seen_process(2).state, PROCESS_RUNNING);
}

static void lost_events_are_noted_or_made_up_for(void **state) {
    (void)state;
    replay_start();
    send_samples(2, 3);
    send_event(3, (struct event){EVENT_BEGIN, .program = {MAIN, .path = "/bin/unannounced", .pid = PID(3)}});
    replay_finish();
    assert_int_equal(seen_note("events_without_process"), 3);
    assert_int_equal(seen_process(3).parent_id, MAIN);
    assert_string_equal(programs_of(3), "unannounced");
}

static void an_orphan_goes_to_whoever_reaps_it_but_a_child_to_its_parent(void **state) {
    (void)state;
    replay_start();
    send_fork(MAIN, 2);
    send_fork(2, 3);
    send_event(MAIN,
               (struct event){EVENT_REAPED, .reaped = {MS(1), PID(3), SIGTERM}}); // As a debugger would.
    assert_int_equal(seen_process(3).state, PROCESS_RUNNING);
    send_end(MAIN, 2, 1, 0);
    send_reaped(MAIN, 3, 1, SIGTERM);
    assert_int_equal(seen_process(3).state, PROCESS_KILLED);
    assert_int_equal(seen_process(3).parent_id, 2);
}

static void a_vanished_process_ends_after_a_grace_period(void **state) {
    (void)state;
    replay_start();
    send_fork(MAIN, 2);
    replay.is_gone[2] = true;
    pass_ms(1000);
    pass_ms(2000);
    assert_int_equal(seen_process(2).state, PROCESS_RUNNING);
    pass_ms(1000);
    assert_int_equal(seen_process(2).state, PROCESS_ENDED);
    assert_int_equal(seen_process(2).end_ns, START_NS + MS(1000));
}

static void a_run_needs_no_main_process(void **state) {
    (void)state;
    struct recorder_options options = replay_options();
    options.main_id = options.main_pid = 0;
    options.capabilities.main_process = MAIN_NONE;
    replay_open(NULL, options);
    send_program(2, EVENT_BEGIN, "/bin/server", 0);
    send_samples(2, 5);
    replay.clocks_ns[2] = MS(22);
    recorder_finish(replay.recorder, replay.now_ns, RECORDER_STILL_RUNNING);
    assert_int_equal(replay.processes.count, 1);
    assert_int_equal(seen_process(2).state, PROCESS_RUNNING);
    assert_int_equal(replay.periods.items[0].cpu_ns, MS(22));
    assert_int_equal(seen_ns(2, NULL), MS(22));
}

static size_t read_other_command(pid_t pid, char *words, size_t room) {
    return pid == PID(MAIN) ? 0 : (size_t)snprintf(words, room, "other");
}

static void an_ended_process_takes_no_title_from_the_heir_of_its_pid(void **state) {
    (void)state;
    struct recorder_options options = replay_options();
    struct process_probe probe = *options.probe;
    probe.read_command_line = read_other_command;
    options.probe = &probe;
    replay_open(NULL, options);
    send_event(MAIN, (struct event){EVENT_BEGIN, .program = {.path = "/bin/main",
                                                             .pid = PID(MAIN),
                                                             .arguments = "main",
                                                             .arguments_size = sizeof "main"}});
    send_fork(MAIN, 2);
    send_fork(MAIN, 3);
    send_exit(2, 1, 0);
    pass_ms(1000);
    replay_finish();
    assert_int_equal(replay.programs.count, 3);
    VECTOR_EACH (program, &replay.programs) assert_int_equal(program->has_title, program->process_id == 3);
}

static void what_has_ended_is_forgotten(void **state) {
    (void)state;
    replay_start();
    send_samples(MAIN, 1);
    size_t held = replay.held.count;
    for (int round = 0; round < 20; round++) {
        replay.is_gone[2] = false;
        send_fork(MAIN, 2);
        send_samples(2, 1);
        send_exec(2, "/bin/child", 5);
        send_end(MAIN, 2, 6, 0);
        send_event(MAIN, (struct event){EVENT_SAMPLE, .tid = 100 + round, .sample.value = MS(4)});
        send_event(MAIN, (struct event){.type = EVENT_THREAD_END, .tid = 100 + round});
    }
    assert_int_equal(replay.processes.count, 21);
    assert_int_equal(replay.held.count, held);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        REPLAY_TEST(a_forked_child_ends_with_its_status),
        REPLAY_TEST(an_exec_replaces_a_forked_program_only_without_samples),
        REPLAY_TEST(a_failed_exec_or_fork_leaves_no_trace),
        REPLAY_TEST(a_spawned_static_program_is_named_with_the_reason),
        REPLAY_TEST(a_reused_pid_is_the_newer_process),
        REPLAY_TEST(equal_pids_in_two_namespaces_stay_apart),
        REPLAY_TEST(lost_events_are_noted_or_made_up_for),
        REPLAY_TEST(an_orphan_goes_to_whoever_reaps_it_but_a_child_to_its_parent),
        REPLAY_TEST(a_vanished_process_ends_after_a_grace_period),
        REPLAY_TEST(a_run_needs_no_main_process),
        REPLAY_TEST(an_ended_process_takes_no_title_from_the_heir_of_its_pid),
        REPLAY_TEST(what_has_ended_is_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
