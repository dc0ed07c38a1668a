// The way of replayed samples through the resolver and the metrics, and into more than one profile.
#include "replay.h"

#include "store/read/profile_read.h"
#include "store/sink/profile_sink.h"

#include <unistd.h>

#define KERNEL UINT64_C(0xffff800000001000) // No kernel has code there.

enum { OUTER = 0x1000, INNER = 0x2000, CODE_BYTES = 0x100, FAULTS = 1 };

extern const struct metric_ops cpu_ops, tasks_ops;
static const struct metric_ops faults_ops = {.metric = {"faults", "Faults", METRIC_EVENTS, METRIC_SUM}};
static const struct metric_ops *const with_faults[] = {&cpu_ops, &faults_ops, &tasks_ops, NULL};

static void send_code(uint64_t id) {
    send_event(id, (struct event){EVENT_CODE_ADD, .code = {OUTER, INNER + CODE_BYTES, .path = "",
                                                           .kind = WIRE_CODE_ANONYMOUS}});
    send_event(id, (struct event){EVENT_JIT_CODE, .jit_code = {OUTER, "outer", "", .size = CODE_BYTES}});
    send_event(id, (struct event){EVENT_JIT_CODE, .jit_code = {INNER, "inner", "", .size = CODE_BYTES}});
}

// The return address lies just past its caller.
static void send_chain(uint64_t id, uint8_t metric, int64_t value, bool is_in_kernel) {
    static const uint64_t chain[] = {KERNEL, INNER, OUTER + CODE_BYTES}, task = 7;
    pass_ms(INTERVAL_MS);
    send_event(id, (struct event){EVENT_SAMPLE, .sample = {.value = value,
                                                           .metric = metric,
                                                           .call_chain = chain + !is_in_kernel,
                                                           .call_chain_count = 2 + is_in_kernel,
                                                           .kernel_frame_count = is_in_kernel,
                                                           .tasks = &task,
                                                           .task_count = 1}});
}

static void a_sample_needs_no_registers(void **state) {
    (void)state;
    replay_start();
    send_code(MAIN);
    send_chain(MAIN, WIRE_METRIC_cpu, MS(4), false);
    send_chain(MAIN, WIRE_METRIC_cpu, MS(3), true);
    send_event(MAIN, (struct event){EVENT_SAMPLE, .sample.value = MS(2)});
    assert_int_equal(seen_ns(MAIN, "inner<outer"), MS(4));
    assert_int_equal(seen_ns(MAIN, "[kernel code]<inner<outer"), MS(3));
    assert_int_equal(seen_ns(MAIN, "[no stack]"), MS(2));
}

static void a_plain_metric_goes_through_and_leaves_the_accounts_alone(void **state) {
    (void)state;
    struct recorder_options options = replay_options();
    options.metrics = with_faults;
    replay_open(NULL, options);
    send_program(MAIN, EVENT_BEGIN, "/bin/main", 0);
    send_code(MAIN);
    send_chain(MAIN, FAULTS, 123, false);
    send_end(EVENT_FROM_RUNNER, MAIN, 0, 0);
    replay_finish();
    assert_int_equal(replay.samples.count, 1);
    assert_ptr_equal(replay.samples.items[0].metric, &faults_ops.metric);
    assert_int_equal(seen_ns(MAIN, "inner<outer"), 123);
    assert_int_equal(replay.periods.items[0].cpu_ns, 0);
}

struct output {
    char path[64];
    struct writer *writer;
    struct profile_sink *sink;
};

static struct sink *open_file(struct output *file, int number) {
    struct error error;
    snprintf(file->path, sizeof file->path, "/tmp/tickprof-recorder-%d-%d.db", getpid(), number);
    assert_non_null(file->writer = writer_create(file->path, true, &error));
    return profile_sink_interface(file->sink = profile_sink_create(file->writer));
}

static void skip_sample(void *context, const struct sample_row *sample) { (void)context, (void)sample; }

static struct profile close_and_read(struct output *file) {
    struct error error;
    struct profile profile = {0};
    bool is_closed = writer_close(file->writer, &error);
    profile_sink_free(file->sink);
    writer_free(file->writer);
    bool is_read = is_closed && profile_read(&profile, file->path,
                                             (struct profile_visitor){.on_sample = skip_sample}, &error);
    unlink(file->path);
    if (!is_read) {
        fail_msg("%s", error.text);
        abort();
    }
    return profile;
}

static bool has_function(const struct profile *profile, const char *name) {
    PROFILE_EACH (function, profile, functions)
        if (strcmp(function->name, name) == 0) return true;
    return false;
}

static void assert_whole(const struct profile *profile, unsigned cpu_ms, int64_t faults) {
    assert_true(profile->runs.items[0].finished);
    assert_int_equal(profile->runs.items[0].cpu_ns, MS(cpu_ms));
    assert_int_equal(profile_total(profile, METRIC_NAME_CPU), MS(cpu_ms));
    assert_int_equal(profile_total(profile, "faults"), faults);
    assert_true(has_function(profile, "inner") && has_function(profile, "outer"));
    assert_int_equal(profile->scopes.count, 1);
}

static void a_sink_attached_in_mid_run_writes_a_whole_profile(void **state) {
    (void)state;
    struct output first, second;
    struct recorder_options options = replay_options();
    options.metrics = with_faults;
    replay_open(open_file(&first, 1), options);
    send_program(MAIN, EVENT_BEGIN, "/bin/main", 1);
    send_fork(MAIN, 2);
    send_end(MAIN, 2, 1, 0);
    send_fork(MAIN, 3);
    send_fork(3, 4);
    send_program(4, EVENT_BEGIN, "/bin/worker", 2);
    send_code(4);
    send_event(4, (struct event){EVENT_THREAD_NAME, .name = "busy"});
    send_chain(4, WIRE_METRIC_cpu, MS(4), false);
    profile_sink_expect_end(first.sink);
    recorder_end_period(replay.recorder);
    recorder_set_sink(replay.recorder, open_file(&second, 2));
    struct profile profile = close_and_read(&first);
    assert_whole(&profile, 1 + 1 + 2 + 4, 0);
    assert_int_equal(profile.processes.count, 4);
    profile_free(&profile);

    send_chain(4, WIRE_METRIC_cpu, MS(4), false);
    send_chain(4, FAULTS, 5, false);
    send_end(3, 4, 10, 0);
    send_end(MAIN, 3, 1, 10);
    send_end(EVENT_FROM_RUNNER, MAIN, 1, 12);
    profile_sink_expect_end(second.sink);
    replay_finish();
    recorder_free(replay.recorder);
    replay.recorder = NULL;
    profile = close_and_read(&second);
    assert_whole(&profile, 1 + 4, 5);
    assert_int_equal(profile.processes.count, 3);
    const struct thread_row *thread = PROFILE_ROW(&profile, threads, 1);
    const struct program_row *program = PROFILE_ROW(&profile, programs, thread->program_id);
    const struct process_row *parent =
        PROFILE_ROW(&profile, processes, PROFILE_ROW(&profile, processes, program->process_id)->parent_id);
    assert_string_equal(thread->name, "busy");
    assert_string_equal(program->name, "worker");
    assert_int_equal(parent->pid, PID(3));
    assert_int_equal(PROFILE_ROW(&profile, processes, parent->parent_id)->pid, PID(MAIN));
    profile_free(&profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        REPLAY_TEST(a_sample_needs_no_registers),
        REPLAY_TEST(a_plain_metric_goes_through_and_leaves_the_accounts_alone),
        REPLAY_TEST(a_sink_attached_in_mid_run_writes_a_whole_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
