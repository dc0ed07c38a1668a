#include "waits/contests.h"
#include "waits/forward.h"
#include "waits/sums.h"
#include "waits/wait.h"

static void on_fork_in_child(void) {
    contests_on_fork_in_child();
    sums_on_fork_in_child();
    wait_on_fork_in_child();
}

__attribute__((visibility("default"))) const struct waits_guest *
tickprof_waits_start(const struct waits_host *given) {
    static const struct waits_guest guest = {
        sums_on_thread_end, on_fork_in_child, {wait_on_itt_prepare, wait_on_itt_finish, wait_on_itt_release}};
    if (given->version != WIRE_VERSION) return NULL;
    host = given;
    forward_add_hooks();
    return &guest;
}
