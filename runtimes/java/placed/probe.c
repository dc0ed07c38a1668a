// Finds a JVM for the placed sampler, which has the companion's code linked in. That JVM is running, so
// nothing is written into it.
#include "common/bare/bytes.h"
#include "runtimes/java/companion/sampler.h"
#include "runtimes/java/companion/vm_structs.h"
#include "runtimes/java/wire.h"

host_probe java_probe;

static const struct host *host;

static void *find_export(const void *module, const char *name) { return host->find_export(module, name); }

enum host_finding java_probe(const struct host *given, const struct host_module *module) {
    const struct jvm jvm = {module->exports, find_export};
    host = given;
    if (!find_export(jvm.module, "JNI_CreateJavaVM") && !text_equal(module->static_name, "java"))
        return HOST_ABSENT;
    if (find_export(jvm.module, VM_STRUCTS_EXPORT)) {
        if (!vm_structs_may_be_read(&jvm)) return HOST_ASK_AGAIN;
        if (vm_structs_read_layout(&jvm)) return sampler_start(host) ? HOST_FOUND : HOST_ASK_AGAIN;
    }
    return host_report(host, RUNTIME_java, WIRE_JAVA_UNKNOWN_VM);
}
