// A library for ctypes that runs the preload's Python sampler after every instruction of the calling thread.
#include "runtimes/python/wire.h"
#include "tests/programs/python/stub_host.h"

#include <ucontext.h>

enum { TRAP_FLAG = 0x100 };

static volatile bool is_stepping;
long steps, whole_steps;

static void on_trap(int signal, siginfo_t *info, void *frame) {
    static struct wire_python_entry entries[8192];
    (void)signal, (void)info;
    ucontext_t *context = frame;
    struct target_thread target = stub_host_thread((uintptr_t)context->uc_mcontext.gregs[REG_RSP]);
    size_t count = stub_host_sampler(&target, entries, sizeof entries) / sizeof *entries;
    steps++;
    whole_steps += count && entries[count - 1].type != WIRE_PYTHON_CUT;
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    if (is_stepping) context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

void start(void) {
    stub_host_start();
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    is_stepping = true;
    (void)raise(SIGTRAP);
}

void stop(void) { is_stepping = false; }
