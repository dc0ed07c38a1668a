// A library for ctypes that runs the preload's Python sampler after every instruction of the calling thread.
#include "handler/runtime.h"
#include "runtimes/python/wire.h"
#include "runtimes/runtimes.h"

#include <pthread.h>
#include <unistd.h>

enum { TRAP_FLAG = 0x100 };

static runtime_sampler *sampler;
static volatile bool is_stepping;
long steps, whole_steps;

static void set_sampler(enum runtime_id runtime, runtime_sampler *chosen) {
    (void)runtime;
    sampler = chosen;
}

static void *claim(enum runtime_id runtime, uint32_t kind, size_t size) {
    static uint64_t payload[WIRE_MAX_RUNTIME_PAYLOAD / 8];
    (void)runtime, (void)kind, (void)size;
    return payload;
}

static void publish(void *payload) { (void)payload; }

static uint64_t process_id(void) { return 2; }

const struct runtime_host runtime_host = {
    .set_sampler = set_sampler, .claim = claim, .publish = publish, .process_id = process_id};

static void on_trap(int signal, siginfo_t *info, void *frame) {
    static struct wire_python_entry entries[8192];
    (void)signal, (void)info;
    ucontext_t *context = frame;
    size_t count = sampler(context, entries, sizeof entries) / sizeof *entries;
    steps++;
    whole_steps += count && entries[count - 1].type != WIRE_PYTHON_CUT;
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    if (is_stepping) context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

static int on_module(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    python_on_module(module);
    return 0;
}

void start(void) {
    pthread_attr_t attributes;
    stack_t stack;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &stack.ss_sp, &stack.ss_size);
    thread.stack = range_of_stack(&stack);
    self.pid = getpid();
    thread.tid = gettid();
    dl_iterate_phdr(on_module, NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    is_stepping = true;
    (void)raise(SIGTRAP);
}

void stop(void) { is_stepping = false; }
