// Calls that change nothing, and are hooked only for the subscribers of host.h.
#include "base/subscribers.h"
#include "hooks/hook.h"

#include <stdlib.h>
#include <unistd.h>

HOOK char *getenv(const char *name) {
    const char *answer = subscribers_on_getenv(name);
    return answer ? (char *)answer : NEXT(getenv)(name);
}

HOOK ssize_t readlink(const char *path, char *target, size_t room) {
    ssize_t size = NEXT(readlink)(path, target, room);
    if (size >= 0 || errno == ENOENT) subscribers_after_readlink(path); // Then `path` is readable.
    return size;
}
