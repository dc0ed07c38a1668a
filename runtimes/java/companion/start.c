#include "runtimes/java/companion/start.h"

#include "runtimes/java/companion/sampler.h"
#include "runtimes/java/companion/vm_structs.h"

#include <dlfcn.h>

HOST_EXPORT java_start tickprof_java_start;

static void *find_export(const void *handle, const char *name) { return dlsym((void *)handle, name); }

enum java_start_result tickprof_java_start(const struct host *host, void *jvm) {
    if (host->version != WIRE_VERSION) return JAVA_WRONG_HOST;
    if (!vm_structs_read_layout(&(struct jvm){jvm, find_export})) return JAVA_UNKNOWN_VM;
    // Without it, the compilers note which method they have inlined only at calls and safepoints. It does not
    // change the code, and the user's own options are parsed later.
    vm_structs_turn_on_flag("DebugNonSafepoints");
    return sampler_start(host) ? JAVA_STARTED : JAVA_WRONG_HOST;
}
