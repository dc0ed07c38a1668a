#include "process/forks.h"

#include "base/subscribers.h"
#include "base/thread_table.h"
#include "binding/redirect.h"
#include "code/modules.h"
#include "handler/stack_copy.h"
#include "process/process.h"
#include "process/thread_life.h"
#include "signals/shield.h"
#include "transport/pool.h"

#include <pthread.h>
#include <stdlib.h>

// Before Linux 4.19 a signal makes fork start again, so one that takes longer than a tick would never end.
void forks_before(void) {
    thread.forking_id = 0;
    modules_before_fork();
    thread.forking_id = process_send_fork();
    thread.fork_shield = shield_raise();
}

static void resume_parent(void) {
    shield_lower(thread.fork_shield);
    modules_after_fork_in_parent();
}

void forks_after_in_parent(long pid) {
    resume_parent();
    forks_name_child(pid);
}

void forks_name_child(long pid) {
    if (thread.forking_id) process_send_child(thread.forking_id, pid);
    thread.forking_id = 0;
}

void forks_after_in_child(void) {
    modules_after_fork_in_child();
    self.pid = thread.tid = (int)SYS(getpid, 0);
    thread.has_timer = false;
    thread.pace = (struct pace){0};
    thread.fine = (struct fine_clock){0};
    shield_lower(thread.fork_shield);
    thread_table_after_fork_in_child();
    stack_copy_after_fork_in_child();
    pool_forget_writers();
    subscribers_on_fork_in_child();
    if (!thread.forking_id) return;

    process_send_begin_forked(thread.forking_id);
    thread.forking_id = 0;
    if (self.verdict == WIRE_SAMPLED) thread_life_restart_after_fork();
}

static void on_normal_exit(int code, void *unused) {
    (void)unused;
    process_send_exit(code);
}

// Being the first to register, we are the last before a fork and the first after it, and the last at exit.
void forks_start(void) {
    pthread_atfork(forks_before, resume_parent, forks_after_in_child);
    LIBC(on_exit)(on_normal_exit, NULL);
}
