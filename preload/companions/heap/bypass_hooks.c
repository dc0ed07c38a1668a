#include "companions/heap/bypass_hooks.h"

#include "arch/jump_hook.h"
#include "common/bare/bytes.h"
#include "companions/heap/allocators.h"
#include "companions/heap/unseen.h"

#include <dlfcn.h>
#include <link.h>

static const struct host *host;
static void *next_sbrk, *next_brk, *next_dlmopen;

static void on_break(const void *caller) {
    if (!allocators_own_code(caller)) unseen_report(WIRE_UNSEEN_BREAK, caller);
}

void *choose_sbrk(long increment, long b, long c, long d, long e, const void *caller) {
    (void)b, (void)c, (void)d, (void)e;
    if (increment > 0) on_break(caller);
    return next_sbrk;
}
JUMP_HOOK(sbrk);

void *choose_brk(long end, long b, long c, long d, long e, const void *caller) {
    (void)b, (void)c, (void)d, (void)e;
    if (end) on_break(caller);
    return next_brk;
}
JUMP_HOOK(brk);

void *choose_dlmopen(Lmid_t list) {
    if (list != LM_ID_BASE) unseen_report(WIRE_UNSEEN_DLMOPEN, NULL);
    return next_dlmopen;
}
JUMP_HOOK(dlmopen);

// Not at the start, when the runner knows nothing of the program yet.
static void on_module(const struct dl_phdr_info *module) {
    struct allocator allocator = allocators_in_effect();
    bool has_hooks = allocator.kind != ALLOCATOR_IN_EXECUTABLE && allocator.kind != ALLOCATOR_IN_LIBRARY;
    const void *code = !has_hooks && text_equal(module->dlpi_name, allocator.path)
                           ? host->find_export(module, "malloc")
                           : NULL;
    if (code) unseen_report(WIRE_UNSEEN_OWN_MALLOC, code);
}

__attribute__((visibility("hidden"))) void jump_sbrk(void), jump_brk(void), jump_dlmopen(void);

void bypass_hooks_start(const struct host *given) {
    static const struct host_subscriber subscriber = {.on_module = on_module};
    host = given;
    unseen_start(host);
    host->subscribe(&subscriber);
    next_sbrk = host->add_hook("sbrk", (void *)jump_sbrk);
    next_brk = host->add_hook("brk", (void *)jump_brk);
    next_dlmopen = host->add_hook("dlmopen", (void *)jump_dlmopen);
}
