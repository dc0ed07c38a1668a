// With over a thousand events, one of them has the number that another's signals are to carry.
#include "os/perf_signal.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

static int open_clock(int label) {
    struct perf_event_attr clock = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK, .sample_period = 1000000};
    int event = perf_signal_open(&clock, gettid(), SIGPROF, label);
    assert_true(event >= 0 && fcntl(event, F_GETFL) & O_ASYNC);
    return event;
}

static void a_descriptor_with_the_labels_number_stays(void **state) {
    (void)state;
    int label = open("/dev/null", O_WRONLY);
    close(open_clock(label));
    assert_int_equal(write(label, "", 1), 1);
    close(label);
}

static void the_event_may_get_that_number(void **state) {
    (void)state;
    int label = open("/dev/null", O_WRONLY);
    close(label);
    close(open_clock(label));
    assert_int_equal(fcntl(label, F_GETFD), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_descriptor_with_the_labels_number_stays),
                                       cmocka_unit_test(the_event_may_get_that_number)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
