#include "placed/guests.h"

#include "arch/thread_pointer.h"
#include "base/subscribers.h"
#include "handler/own_target.h"
#include "handler/runtime_frames.h"
#include "placed/arch/descriptor.h"

enum { WAIT_STEP_NS = 50 * 1000, WAIT_STEPS = 200 * 1000 };

static struct guest {
    _Atomic bool is_found; // The next two are constant meanwhile.
    host_sampler *sampler;
    struct loaded_module module;
    _Atomic int users;
} guests[RUNTIME_COUNT];

// A thread that was made past libc has its parent's thread pointer, or one that leads anywhere.
static uintptr_t thread_handle(void) {
    static const uint16_t tid_offsets[] = {DESCRIPTOR_TID_OFFSETS};
    const struct target_memory *memory = &own_target_memory;
    if (sys_is_refused(SYS_arch_prctl)) return 0;
    uintptr_t descriptor = thread_pointer_read(false);
    if (memory->compare(memory, descriptor, (uint32_t)descriptor) != TARGET_OK) return 0;
    for (size_t index = 0; index < COUNT_OF(tid_offsets); index++)
        if (memory->compare(memory, descriptor + tid_offsets[index], (uint32_t)thread.tid) == TARGET_OK)
            return descriptor;
    return 0;
}

// No hook sees holes in a stack.
static uintptr_t readable_stack_end(const struct target_thread *target) {
    uintptr_t pointer = target->registers[ARCH_REGISTER_SP];
    if (!range_holds(thread.stack, pointer)) return 0;
    for (uintptr_t page = page_start(pointer); page < thread.stack.end; page += ARCH_PAGE_BYTES)
        if (sys_probe((const void *)page) != -EINVAL) return 0;
    return thread.stack.end;
}

// The module may have gone unseen, where munmap has no hook.
static size_t sample(struct guest *guest, const struct target_thread *given, void *buffer, size_t room) {
    struct target_thread target = *given;
    target.readable_stack_end = readable_stack_end;
    guest->users++;
    bool is_ready = guest->is_found && guest->sampler;
    if (is_ready && !loaded_is_there(&guest->module)) guest->is_found = is_ready = false;
    size_t size = is_ready ? guest->sampler(&target, buffer, room) : 0;
    guest->users--;
    return size;
}

#define DEFINE_GUEST(name)                                                                                   \
    host_probe name##_probe;                                                                                 \
    static size_t sample_##name(const struct target_thread *target, void *buffer, size_t room) {             \
        return sample(&guests[RUNTIME_##name], target, buffer, room);                                        \
    }
RUNTIMES(DEFINE_GUEST)

#define ENTRIES_OF(name) {name##_probe, sample_##name},
static const struct {
    host_probe *probe;
    host_sampler *sample;
} entries[RUNTIME_COUNT] = {RUNTIMES(ENTRIES_OF)};

static void set_sampler(enum runtime_id runtime, host_sampler *sampler) {
    guests[runtime].sampler = sampler;
    runtime_frames_set_sampler(runtime, entries[runtime].sample);
}

static const struct host table = {
    .version = WIRE_VERSION,
    .settings = &self.settings,
    .subscribe = subscribers_add,
    .set_sampler = set_sampler,
    .is_borrowed = state_is_borrowed,
    .process_id = state_process_id,
    .pid = state_pid,
    .memory = &own_target_memory,
    .thread_handle = thread_handle,
    .claim_payload = runtime_frames_claim_payload,
    .publish_payload = runtime_frames_publish_payload,
    .find_export = loaded_find_export,
};

static enum host_finding ask(enum runtime_id runtime, const struct loaded_module *module,
                             const struct host_module *shown) {
    struct guest *guest = &guests[runtime];
    if (guest->is_found) return HOST_ABSENT;
    if (guest->users) return HOST_ASK_AGAIN;
    guest->sampler = NULL;
    enum host_finding finding = entries[runtime].probe(&table, shown);
    if (finding != HOST_FOUND) return finding;
    guest->module = *module;
    guest->is_found = true;
    return finding;
}

bool guests_offer(const struct loaded_module *module, const struct loaded_module *executable,
                  const char *static_name) {
    const struct host_module shown = {&module->info, &executable->info, static_name};
    bool has_none = true;
    for (enum runtime_id runtime = 0; runtime < RUNTIME_COUNT; runtime++) {
        has_none &= ask(runtime, module, &shown) == HOST_ABSENT;
        has_none &= !guests[runtime].is_found || guests[runtime].module.dynamic != module->dynamic;
    }
    return has_none;
}

bool guests_have_sampler(void) {
    for (const struct guest *guest = guests; guest < guests + RUNTIME_COUNT; guest++)
        if (guest->is_found && guest->sampler) return true;
    return false;
}

// A tick always ends, so the limit matters only in a child that we do not know to be one.
bool guests_wait_a_step(int step) {
    if (step >= WAIT_STEPS || state_is_borrowed()) return false;
    SYS(nanosleep, &(struct timespec){.tv_nsec = WAIT_STEP_NS}, NULL);
    return true;
}

void guests_drop(struct range range) {
    for (struct guest *guest = guests; guest < guests + RUNTIME_COUNT; guest++) {
        if (!guest->is_found || !range_holds(range, guest->module.dynamic)) continue;
        guest->is_found = false;
        for (int step = 0; guest->users && guests_wait_a_step(step);) step++;
    }
}

void guests_after_fork(void) {
    for (struct guest *guest = guests; guest < guests + RUNTIME_COUNT; guest++) guest->users = 0;
}
