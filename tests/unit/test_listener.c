#include "base/memory.h"
#include "os/listener.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include <cmocka.h>

static const uint64_t secret[2] = {0x5ec2e7, 0x7e2ce5};
static struct listener *listener;
static char *name;
static int heard, copy_of_connection;

static void count_call(void *context, struct call *call) {
    (void)context;
    heard++;
    if (copy_of_connection >= 0) close(copy_of_connection);
    copy_of_connection = dup(call->connection); // As a forked helper would have.
}

static int set_up(void **state) {
    (void)state;
    heard = 0;
    copy_of_connection = -1;
    name = memory_format("tickprof-test-listener-%d", (int)getpid());
    listener = listener_create(&(struct listener_options){name, false, 8, secret, count_call, NULL});
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    if (copy_of_connection >= 0) close(copy_of_connection);
    listener_free(listener);
    free(name);
    return 0;
}

// The listener accepts it before it has said anything.
static int silent_caller(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, name, strlen(name));
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
    int caller = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    assert_int_equal(connect(caller, (struct sockaddr *)&address, size), 0);
    assert_true(listener_serve(listener));
    return caller;
}

static void speak_and_hang_up(int caller) {
    assert_int_equal(send(caller, secret, sizeof secret, MSG_NOSIGNAL), sizeof secret);
    close(caller);
    assert_true(listener_serve(listener));
}

static void a_slow_caller_is_heard_after_many_others(void **state) {
    (void)state;
    int slow = silent_caller();
    for (int other = 0; other < 200; other++) speak_and_hang_up(silent_caller());

    speak_and_hang_up(slow);

    assert_int_equal(heard, 201);
}

static void a_copy_of_a_connection_leaves_no_work(void **state) {
    (void)state;
    speak_and_hang_up(silent_caller());

    assert_int_equal(heard, 1);
    assert_false(listener_serve(listener));
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_slow_caller_is_heard_after_many_others),
        TEST(a_copy_of_a_connection_leaves_no_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
