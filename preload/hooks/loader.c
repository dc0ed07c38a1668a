// The dynamic loader. dlopen and dlsym search on behalf of their caller, so their hooks jump to them.
#include "arch/jump_hook.h"
#include "base/subscribers.h"
#include "code/handover.h"
#include "code/modules.h"
#include "hooks/hook.h"
#include "signals/spare.h"

#include <dlfcn.h>

static void *before_load(enum next_index loader, const char *path) {
    redirect_every_symbol();
    modules_send_if_stale();
    handover_before_load(path);
    thread.modules_stale = true;
    return next_functions[loader];
}

void *choose_dlopen(const char *path) { return before_load(NEXT_dlopen, path); }
JUMP_HOOK(dlopen);

void *choose_dlmopen(Lmid_t list, const char *path) {
    if (list != LM_ID_BASE && self.owns_signals) spare_move_every_thread(); // Its libc will have no hooks.
    thread.has_called_dlmopen = true;
    return before_load(NEXT_dlmopen, path);
}
JUMP_HOOK(dlmopen);

static void *find_in_libc(void *handle, const char *name) {
    (void)handle;
    return redirect_find_unhooked(name);
}

// UCX, Open MPI and libfabric rewrite the code of what RTLD_NEXT finds under these names, to hear of the
// calls that libc makes itself. If that were a hook, they would keep memory registered after `free`.
static bool is_for_patching(const void *handle, const char *name, const void *caller) {
    static const char names[][8] = {"mmap", "munmap", "mremap", "madvise"};
    for (size_t index = 0; handle == RTLD_NEXT && index < COUNT_OF(names); index++)
        if (text_equal(name, names[index])) return redirect_is_next_in_libc(name, caller);
    return false;
}

void *choose_dlsym(void *handle, const char *name, long c, long d, long e, const void *caller) {
    (void)c, (void)d, (void)e;
    if (is_for_patching(handle, name, caller)) return (void *)find_in_libc;
    redirect_every_symbol();
    modules_send_if_stale();
    if (thread.has_called_dlmopen && handle != RTLD_DEFAULT && handle != RTLD_NEXT) {
        thread.has_called_dlmopen = false;
        modules_send_namespace(handle);
    }
    void *answer = subscribers_on_dlsym(name);
    return answer ? answer : next_functions[NEXT_dlsym];
}
JUMP_HOOK(dlsym);

void *choose_dlvsym(void) {
    redirect_every_symbol();
    return next_functions[NEXT_dlvsym];
}
JUMP_HOOK(dlvsym);

HOOK int dlclose(void *handle) {
    modules_send();
    uint32_t interested = subscribers_before_unload();
    int result = NEXT(dlclose)(handle);
    subscribers_after_unload(interested);
    modules_send();
    return result;
}
