// Loads libtickprof-java.so into a JVM that is starting.
#include "companion.h"
#include "handler/runtime.h"
#include "handler/stack_copy.h"
#include "java/start.h"
#include "next.h"
#include "runtimes/java/wire.h"
#include "runtimes/runtimes.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/uio.h>

#define LIBRARY_NAME "libtickprof-java.so"

static void report(enum wire_java_kind problem) {
    void *payload = runtime_host.claim(RUNTIME_java, problem, 0);
    if (payload) runtime_host.publish(payload);
}

static bool read_memory(void *to, uintptr_t from, size_t size) {
    static _Atomic bool was_refused;
    struct iovec local = {to, size}, remote = {(void *)from, size};
    long copied = SYS(process_vm_readv, thread.tid, &local, 1, &remote, 1, 0);
    bool is_refused = copied == -EPERM || copied == -EACCES || copied == -ENOSYS;
    if (is_refused && !atomic_exchange(&was_refused, true)) report(WIRE_JAVA_UNREADABLE);
    return copied == (long)size;
}

// A thread that overflows its stack may have its stack pointer in the JVM's guard pages.
static uintptr_t stack_end(uintptr_t pointer) {
    return range_holds(thread.stack, pointer) && stack_copy_is_intact(pointer) &&
                   sys_probe((const void *)pointer) == -EINVAL
               ? thread.stack.end
               : 0;
}

static const struct java_host host = {JAVA_HOST_VERSION, &runtime_host, read_memory, stack_end};

static void start(void) {
    static _Atomic bool has_met_jvm;
    void *jvm = has_met_jvm ? NULL : NEXT(dlopen)("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!jvm || atomic_exchange(&has_met_jvm, true)) return;
    java_start *start_library = (java_start *)companion_load(LIBRARY_NAME, "tickprof_java_start");
    enum java_start_result result = start_library ? start_library(&host, jvm) : JAVA_WRONG_HOST;
    if (result == JAVA_STARTED) return;
    report(result == JAVA_UNKNOWN_VM ? WIRE_JAVA_UNKNOWN_VM : WIRE_JAVA_NO_LIBRARY);
    NEXT(dlclose)(jvm);
}

// A launcher looks up the first name. However it was started, HotSpot looks up the second before it parses
// its options, or up to JDK 8 the third. The look-up that follows resets dlerror.
void java_on_dlsym(const char *name) {
    if (!text_equal(name, "JNI_CreateJavaVM") && !text_equal(name, "JIMAGE_Open") &&
        !text_equal(name, "ZIP_Open"))
        return;
    int saved_errno = errno;
    start();
    errno = saved_errno;
}
