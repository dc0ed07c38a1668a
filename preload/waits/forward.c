#include "waits/forward.h"

#include "waits/sums.h"

#define DECLARE(name, kind) void hook_##name(void) __asm__(#name) HIDDEN;
WIRE_LIBC_CALLS(DECLARE)
FORWARD_LIFE_CALLS(DECLARE)
DECLARE(old_cond_wait, _)
DECLARE(old_cond_timedwait, _)
void jump_syscall(void) HIDDEN;

void *forward_functions[FORWARD_COUNT];

#define ADD_AS(index, name, hook) forward_functions[index] = host->add_hook(name, (void *)(hook));
#define ADD(name, kind) ADD_AS(FORWARD_##name, #name, hook_##name)
#define FIND(name, kind) ADD_AS(FORWARD_##name, #name, NULL)

void forward_add_hooks(void) {
    WIRE_LIBC_CALLS(ADD)
    FORWARD_LIFE_CALLS(ADD)
    FORWARD_TRIES(FIND)
    ADD_AS(FORWARD_syscall, "syscall", jump_syscall)
    ADD_AS(FORWARD_old_cond_wait, "pthread_cond_wait@", hook_old_cond_wait)
    ADD_AS(FORWARD_old_cond_timedwait, "pthread_cond_timedwait@", hook_old_cond_timedwait)
}
