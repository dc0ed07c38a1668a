// Finds CPython for the placed sampler.
#include "common/bare/bytes.h"
#include "common/bare/sys.h"
#include "runtimes/python/guest/sampler.h"
#include "runtimes/python/wire.h"

host_probe python_probe;

// Such as "python" or "python3.11".
static bool is_named_python(const char *name) {
    const char *rest = text_after(name, "python");
    while (rest && (*rest == '.' || (*rest >= '0' && *rest <= '9'))) rest++;
    return rest && !*rest;
}

enum host_finding python_probe(const struct host *host, const struct host_module *module) {
    static const struct host_subscriber subscriber = {.before_unmap = python_before_unmapping};
    static bool has_subscribed;
    if (!host->find_export(module->exports, PYTHON_IN_EVERY_VERSION))
        return is_named_python(module->static_name) ? host_report(host, RUNTIME_python, WIRE_PYTHON_HIDDEN)
                                                    : HOST_ABSENT;
    struct python python = python_describe(host, module);
    if (sys_is_refused(SYS_arch_prctl)) python.layout.minor = 0; // No thread would have a handle.
    python_attach(&python);
    if (!has_subscribed) host->subscribe(&subscriber);
    has_subscribed = true;
    return HOST_FOUND;
}
