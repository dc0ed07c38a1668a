// V8 gives its names only to a call at a safe point, which the placed sampler never reaches. So this only
// says why they are missing.
#include "common/bare/bytes.h"
#include "common/bare/sys.h"
#include "host.h"
#include "runtimes/node/wire.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

enum { START_UP_NS = 50 * 1000 * 1000 };

host_probe node_probe;

static bool has_perf_map(const struct host *host) {
    char path[32];
    text_append(text_append_decimal(text_append(path, "/tmp/perf-"), (uint32_t)host->pid()), ".map");
    return SYS(newfstatat, AT_FDCWD, path, &(struct stat){0}, 0) == 0;
}

// V8 may have yet to open that file.
static bool is_young(void) {
    struct timespec used = {0};
    return SYS(clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &used) == 0 && !used.tv_sec &&
           used.tv_nsec < START_UP_NS;
}

enum host_finding node_probe(const struct host *host, const struct host_module *module) {
    bool has_v8 =
        host->find_export(module->exports, NODE_V8_VERSION) || text_equal(module->static_name, "node");
    if (!has_v8) return HOST_ABSENT;
    if (has_perf_map(host)) return HOST_FOUND;
    return is_young() ? HOST_ASK_AGAIN : host_report(host, RUNTIME_node, WIRE_NODE_NOT_PRELOADED);
}
