// The part of libtickprof.so by which tickprof.h and ITT find their way to libtickprof-annotations.so, and
// that library to the host.
#include "common/bare/bytes.h"
#include "host.h"

#include <errno.h>

#define LIBRARY_NAME "libtickprof-annotations.so"
#define API_NAME "tickprof_api_1"
#define ITT_GROUPS "control,thread,mark,structure,counter,frame"

static const struct host *host;

static const void *give_host(void) { return host; }

static void *give_api(void) {
    int saved_errno = errno;
    void *api = host->load_companion(LIBRARY_NAME, API_NAME);
    errno = saved_errno;
    return api;
}

static void *on_dlsym(const char *name) {
    if (!text_after(name, "tickprof_") || !host->is_sampled()) return NULL;
    if (text_equal(name, HOST_NAME)) return (void *)give_host;
    return text_equal(name, API_NAME) ? (void *)give_api : NULL;
}

// Answers for the variables by which ITT looks for a collector. The environment itself stays as it is.
// Threads that race here write the same bytes.
static const char *on_getenv(const char *name) {
    static char path[HOST_MAX_PATH];
    const char *rest = text_after(name, "INTEL_");
    if (!rest || !host->settings->supports_itt || !host->is_sampled()) return NULL;
    bool wants_library = text_equal(rest, "LIBITTNOTIFY64") || text_equal(rest, "JIT_PROFILER64");
    char found[HOST_MAX_PATH];
    if ((!wants_library && !text_equal(rest, "ITTNOTIFY_GROUPS")) ||
        !host->find_companion(LIBRARY_NAME, found))
        return NULL;
    text_append(path, found);
    return wants_library ? path : host->sync_observer() ? ITT_GROUPS ",sync,fsync" : ITT_GROUPS;
}

void annotations_guest_start(const struct host *given) {
    static const struct host_subscriber subscriber = {.on_dlsym = on_dlsym, .on_getenv = on_getenv};
    host = given;
    host->subscribe(&subscriber);
}
