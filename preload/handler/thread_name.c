#include "handler/thread_name.h"

#include "transport/record.h"

#include <sys/prctl.h>

enum { KERNEL_NAME_LENGTH = 15, MAX_RENAMES_SENT = 8 };

// Until then every thread has the program's name.
static _Atomic bool has_renamed;

// No hook tells the placed sampler of a renaming.
static bool is_polled(void) { return IS_PLACED || thread.rename_count == MAX_RENAMES_SENT; }

static void send_current(enum wire_type type) {
    uint64_t name[2] = {0};
    if (thread.tid <= 0 || SYS(prctl, PR_GET_NAME, name) != 0) return;
    bool is_programs = name[0] == self.first_name[0] && name[1] == self.first_name[1];
    if (is_programs && !thread.rename_count) return;
    if (IS_PLACED) thread.rename_count = 1;
    record_send_name(type, thread.tid, is_programs ? "" : (const char *)name, KERNEL_NAME_LENGTH);
}

void thread_name_on_rename(int tid, const char *name) {
    has_renamed = true;
    bool is_own = tid == thread.tid;
    if (tid <= 0 || (is_own && is_polled() && !sys_is_refused(SYS_prctl))) return;
    if (is_own && !is_polled()) thread.rename_count++;
    record_send_name(WIRE_THREAD_NAME, tid, name, KERNEL_NAME_LENGTH);
}

void thread_name_on_start(void) {
    if (has_renamed) send_current(WIRE_INHERITED_NAME);
}

void thread_name_update(void) {
    if (is_polled()) send_current(WIRE_THREAD_NAME);
}
