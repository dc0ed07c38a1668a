// As much of host.h as the guest for Python needs, for a library that drives its sampler without the preload.
#ifndef TICKPROF_TESTS_PROGRAMS_PYTHON_STUB_HOST_H
#define TICKPROF_TESTS_PROGRAMS_PYTHON_STUB_HOST_H

#include "base/state.h"
#include "binding/exports.h"
#include "handler/own_target.h"
#include "host.h"

#include <pthread.h>
#include <unistd.h>

host_guest_start python_guest_start;

static host_sampler *stub_host_sampler;
static const struct host_subscriber *stub_subscriber;

static void stub_subscribe(const struct host_subscriber *given) { stub_subscriber = given; }

static void stub_set_sampler(enum runtime_id runtime, host_sampler *chosen) {
    (void)runtime;
    stub_host_sampler = chosen;
}

static void *stub_claim(enum runtime_id runtime, uint32_t kind, size_t size) {
    static uint64_t payload[WIRE_MAX_RUNTIME_PAYLOAD / 8];
    (void)runtime, (void)kind, (void)size;
    return payload;
}

static void stub_publish(void *payload) { (void)payload; }

static int stub_on_module(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    stub_subscriber->on_module(module);
    return 0;
}

// For the calling thread. It sets stub_host_sampler.
static void stub_host_start(void) {
    static const struct host_lock_finder *_Atomic lock_finders[RUNTIME_COUNT];
    static host_place_finder *_Atomic place_finder;
    static const struct host host = {.subscribe = stub_subscribe,
                                     .set_sampler = stub_set_sampler,
                                     .lock_finders = lock_finders,
                                     .place_finder = &place_finder,
                                     .process_id = state_process_id,
                                     .pid = state_pid,
                                     .thread_handle = state_thread_handle,
                                     .claim_payload = stub_claim,
                                     .publish_payload = stub_publish,
                                     .find_export = exports_find};
    pthread_attr_t attributes;
    stack_t stack;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &stack.ss_sp, &stack.ss_size);
    pthread_attr_destroy(&attributes);
    thread.stack = range_of_stack(&stack);
    thread.tid = gettid();
    self.pid = getpid();
    self.ticket.process_id = 2;
    python_guest_start(&host);
    dl_iterate_phdr(stub_on_module, NULL);
}

// The calling thread, as if it had been interrupted with this stack pointer. It lasts until the next call.
static struct target_thread stub_host_thread(uintptr_t stack_pointer) {
    static struct sample_origin origin;
    origin.registers[ARCH_REGISTER_SP] = stack_pointer;
    return own_target_thread(&origin);
}

#endif
