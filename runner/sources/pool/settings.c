#include "sources/pool/settings.h"

#include "common/arch/cpu.h"
#include "common/launch/inspect.h"
#include "os/tick_probe.h"
#include "sources/pool/fine_clock.h"
#include "sources/pool/heap_table.h"
#include "sources/pool/library.h"
#include "sources/pool/shared_pool.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// Its other arguments are zero, with which it does nothing.
static bool is_call_refused(long number, long first, long second) {
    return syscall(number, first, second, 0L, 0L, 0L, 0L) < 0 &&
           (errno == EPERM || errno == ENOSYS || errno == EINVAL);
}

// A filter that the runner inherited cannot be read, and may kill, so under one a child tries the call.
static void try_call(long number, long first, long second, struct wire_ticket *ticket) {
    bool is_filtered = prctl(PR_GET_SECCOMP) != 0;
    pid_t child = is_filtered ? fork() : -1;
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        _exit(is_call_refused(number, first, second));
    }
    int status;
    if (is_filtered ? child < 0 || waitpid(child, &status, 0) != child || status != 0
                    : is_call_refused(number, first, second))
        ticket->refused_syscalls[number / 64] |= UINT64_C(1) << (number % 64);
}

static bool pack_globs(char *const *globs, struct wire_settings *settings, struct error *error) {
    size_t used = 0;
    for (; globs && *globs; globs++) {
        size_t size = strlen(*globs) + 1;
        if (used + size >= sizeof settings->excluded)
            return error_set(error, "the --exclude patterns are longer than %zu bytes together",
                             sizeof settings->excluded - 2);
        memcpy(settings->excluded + used, *globs, size);
        used += size;
    }
    return true;
}

// Where there can be none, nobody would answer a thread that waits for its own to be closed.
static bool wants_escorts(const struct source_request *request) {
    return request->supports_runtimes && counter_list_has_escort(request->counters) &&
           fine_clock_is_allowed(&(struct error){""});
}

static bool find_companions(analysis_set analyses, struct wire_settings *settings, struct error *error) {
    static const struct {
        const char *file;
        analysis_set analyses;
    } companions[WIRE_COMPANION_COUNT] = {
        [WIRE_COMPANION_waits] = {"libtickprof-waits.so", ANALYSIS_THREADING},
        [WIRE_COMPANION_heap] = {"libtickprof-heap.so", ANALYSES_OF_HEAP},
    };
    for (size_t index = 0; index < WIRE_COMPANION_COUNT; index++)
        if (analyses & companions[index].analyses &&
            !library_find(companions[index].file, settings->companions[index], sizeof *settings->companions,
                          error))
            return false;
    return true;
}

bool settings_prepare(const struct source_request *request, struct wire_settings *settings,
                      struct wire_ticket *ticket, struct error *error) {
    uint64_t random[4];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return error_set(error, "cannot get random bytes: %m");
    *ticket = (struct wire_ticket){.run_id = random[0],
                                   .secret = {random[1], random[2]},
                                   .proof = random[3],
                                   .process_id = request->main_id};
    try_call(SYS_process_vm_readv, 0, 0, ticket);
    try_call(SYS_io_uring_enter, -1, 0, ticket);
    try_call(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP_SIZE, ticket);
    if (request->analyses & ANALYSES_OF_HEAP) try_call(SYS_msync, 0, 0, ticket);

    *settings = (struct wire_settings){
        .proof = ticket->proof,
        .version = WIRE_VERSION,
        .follow_children = request->follows_children,
        .supports_runtimes = request->supports_runtimes,
        .supports_itt = request->supports_itt,
        .placing = request->placing,
        .is_attached = request->main_process == MAIN_FOREIGN,
        .tick_ns = (uint32_t)request->tick_ns,
        .interval_ticks = (uint32_t)MAX(request->interval_ns / request->tick_ns, 1),
        .fine_label = fine_clock_choose_label(),
        .pool_size = shared_pool_suggested_size(MAX(request->tick_ns / request->interval_ns, 1)),
        .wants_escorts = wants_escorts(request),
        .memory_interval = request->has_memory_interval ? request->memory_interval : WIRE_INTERVAL_AUTOMATIC,
        .names_blocks = (request->analyses & ANALYSIS_ACCESS) != 0,
        .root = inspect_root()};
    if (request->interval_ns < request->tick_ns)
        settings->fine_period_ns = fine_clock_period_for_interval(request->interval_ns);
    if (!inspect_identify(ARCH_LOADER_PATH, &settings->loader))
        return error_set(error, "cannot find glibc's loader, " ARCH_LOADER_PATH);
    if (!pack_globs(request->excluded, settings, error) ||
        !library_find("libtickprof.so", settings->library, sizeof settings->library, error))
        return false;
    if (!find_companions(request->analyses, settings, error)) return false;
    settings->frees_size = heap_table_suggested_frees_size(settings);
    settings->shields_calls = tick_probe_interrupts_calls(request->tick_ns);
    settings->least_expiry_ns = (uint64_t)tick_probe_least_expiry_ns(request->tick_ns);
    settings->checksum = wire_settings_checksum(settings);
    return true;
}
