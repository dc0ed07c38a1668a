#include "code/symbols/debuginfod.h"

#include "base/clock.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

// Loaded only when needed, as libdw does it: it brings thirty libraries with it.
#define LIBRARY "libdebuginfod.so.1"

#define GRACE_NS (2 * NS_PER_SECOND) // For the client to give up by itself, and remove its partial file.
enum { MAX_BUDGET_SECONDS = 1000000, FOUND = '+', FAILED = '-' };

static uint64_t deadline_ns;

uint64_t debuginfod_budget_ns(uint64_t default_ns) {
    const char *urls = getenv("DEBUGINFOD_URLS"), *limit = getenv("DEBUGINFOD_MAXTIME");
    if (!urls || !urls[strspn(urls, " ")]) return 0;
    long seconds = limit ? strtol(limit, NULL, 10) : 0;
    return seconds > 0 && seconds <= MAX_BUDGET_SECONDS ? (uint64_t)seconds * NS_PER_SECOND : default_ns;
}

static int is_overdue(void *client, long done, long total) {
    (void)client, (void)done, (void)total;
    return clock_now_ns() > deadline_ns;
}

static void download(const void *build_id, FILE *out) {
    void *library = dlopen(LIBRARY, RTLD_LAZY);
    if (!library) {
        fprintf(out, "%cneeds " LIBRARY ", which is not installed", FAILED);
        return;
    }
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    void (*watch)(void *, int (*)(void *, long, long)) = dlsym(library, "debuginfod_set_progressfn");
    int (*find)(void *, const void *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
    void *client = begin && watch && find ? begin() : NULL;
    char *path = NULL;
    if (client) watch(client, is_overdue);
    int result = client ? find(client, build_id, 0, &path) : -ENOSYS; // A length of 0 stands for hex.
    if (result >= 0)
        fprintf(out, "%c%s", FOUND, path);
    else if (result == -ETIME || clock_now_ns() > deadline_ns)
        fprintf(out, "%cran out of time", FAILED);
    else if (result != -ENOENT)
        fprintf(out, "%cfailed: %s", FAILED, strerror(-result));
}

bool debuginfod_fetch(const struct isolation *isolation, const char *build_id, char **path,
                      struct error *error) {
    *path = NULL;
    if (build_id[strspn(build_id, "0123456789abcdef")]) return true; // It becomes part of a URL and a path.
    deadline_ns = clock_now_ns() + isolation->limit_ns;
    struct isolation lenient = *isolation;
    lenient.limit_ns += GRACE_NS;
    struct isolated_output output;
    if (!isolated_run(&lenient, download, build_id, &output, error)) return false;
    if (output.bytes[0] == FOUND) *path = memory_copy_string(output.bytes + 1);
    bool answered = output.bytes[0] != FAILED || error_set(error, "%s", output.bytes + 1);
    free(output.bytes);
    return answered;
}
