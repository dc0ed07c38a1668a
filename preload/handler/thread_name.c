#include "handler/thread_name.h"

#include "common/bare/kernel_name.h"
#include "transport/record.h"

#include <sys/prctl.h>

enum { MAX_RENAMES_SENT = 8 };

// Until then every thread has the program's name.
static _Atomic bool has_renamed;

// Of one thread by another, after which the runner no longer has the name that the first one sent.
static _Atomic uint32_t foreign_renames;

// No hook tells the placed sampler of a renaming.
static bool is_polled(void) { return IS_PLACED || thread.rename_count == MAX_RENAMES_SENT; }

static void send_current(enum wire_type type) {
    uint64_t name[2] = {0};
    if (thread.tid <= 0 || SYS(prctl, PR_GET_NAME, name) != 0) return;
    bool is_programs = name[0] == self.first_name[0] && name[1] == self.first_name[1];
    if (is_programs && !thread.rename_count) return;
    if (IS_PLACED) thread.rename_count = 1;

    // A name with every sample would use up the room for events while the runner is held up.
    const uint64_t context[] = {type, (uint64_t)thread.tid, foreign_renames, name[0], name[1]};
    uint32_t hash = (uint32_t)wire_hash(self.ticket.process_id, context, sizeof context);
    if (hash != thread.sent_name_hash &&
        record_send_name(type, thread.tid, is_programs ? "" : (const char *)name, KERNEL_NAME_LENGTH))
        thread.sent_name_hash = hash;
}

void thread_name_on_rename(int tid, const char *name) {
    has_renamed = true;
    bool is_own = tid == thread.tid;
    if (tid <= 0 || (is_own && is_polled() && !sys_is_refused(SYS_prctl))) return;
    if (state_is_borrowed()) return; // The child of a vfork has its parent's `thread`.
    if (is_own && !is_polled()) thread.rename_count++;
    record_send_name(WIRE_THREAD_NAME, tid, name, KERNEL_NAME_LENGTH);
    if (!is_own) foreign_renames++;
}

void thread_name_on_start(void) {
    if (has_renamed) send_current(WIRE_INHERITED_NAME);
}

void thread_name_update(void) {
    if (is_polled()) send_current(WIRE_THREAD_NAME);
}
