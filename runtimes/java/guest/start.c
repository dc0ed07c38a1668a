// Loads libtickprof-java.so into a JVM that is starting.
#include "runtimes/java/companion/start.h"
#include "common/bare/bytes.h"
#include "runtimes/java/wire.h"

#include <dlfcn.h>
#include <errno.h>

#define LIBRARY_NAME "libtickprof-java.so"

#define LIBC(name) ((__typeof__(&(name)))host->find_in_libc(#name))

static const struct host *host;

static void start(void) {
    static _Atomic bool has_met_jvm;
    void *jvm = has_met_jvm ? NULL : LIBC(dlopen)("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!jvm || atomic_exchange(&has_met_jvm, true)) return;
    java_start *start_library = (java_start *)host->load_companion(LIBRARY_NAME, "tickprof_java_start");
    enum java_start_result result = start_library ? start_library(host, jvm) : JAVA_WRONG_HOST;
    if (result == JAVA_STARTED) return;
    host_report(host, RUNTIME_java, result == JAVA_UNKNOWN_VM ? WIRE_JAVA_UNKNOWN_VM : WIRE_JAVA_NO_LIBRARY);
    LIBC(dlclose)(jvm);
}

// A launcher looks up the first name. However it was started, HotSpot looks up the second before it parses
// its options, or up to JDK 8 the third. The look-up that follows resets dlerror.
static void *on_dlsym(const char *name) {
    if (!text_equal(name, "JNI_CreateJavaVM") && !text_equal(name, "JIMAGE_Open") &&
        !text_equal(name, "ZIP_Open"))
        return NULL;
    int saved_errno = errno;
    host->own_allocations(true);
    if (host->is_sampled()) start();
    host->own_allocations(false);
    errno = saved_errno;
    return NULL;
}

void java_guest_start(const struct host *given) {
    static const struct host_subscriber subscriber = {.on_dlsym = on_dlsym};
    host = given;
    host->subscribe(&subscriber);
}
