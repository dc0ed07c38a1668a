#include "sources/pool/pinning.h"

#include "base/clock.h"
#include "os/files/file.h"

#include <string.h>

#define MAX_PINNING_NS (5 * NS_PER_MS)

static bool stays(const struct wire_settings *settings, const char *path) {
    for (size_t index = 0; index < WIRE_COMPANION_COUNT; index++)
        if (strcmp(path, settings->companions[index]) == 0) return true;
    return file_is_of_system(path) || strcmp(path, settings->library) == 0;
}

static int pin_file(struct proxy *proxy, const char *path, uint64_t deadline_ns) {
    int location = file_locate_cached(path, 0);
    return location < 0 && errno == EAGAIN ? proxy_locate_before(proxy, path, deadline_ns) : location;
}

void pinning_pin_files(struct proxy *proxy, const struct wire_settings *settings, struct batch *batch,
                       size_t most) {
    uint64_t deadline_ns = clock_now_ns() + MAX_PINNING_NS;
    for (size_t index = 0; index < batch->events.count && batch->pinned_files < most; index++) {
        struct event *event = &batch->events.items[index];
        if (event->type != EVENT_CODE_ADD) continue;
        const char *path = event->code.runner_path;
        if (path[0] == '/' && !stays(settings, path)) event->descriptor = pin_file(proxy, path, deadline_ns);
        batch->pinned_files += event->descriptor >= 0;
    }
}
