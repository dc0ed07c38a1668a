#include "host/companion.h"

#include "base/state.h"
#include "base/subscribers.h"
#include "binding/next.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>

// The loader would die of SIGBUS in a file that was cut short. The section table comes last.
static bool is_whole(const char *path) {
    long descriptor = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    Elf64_Ehdr header = {0};
    char last;
    bool whole = SYS(pread64, descriptor, &header, sizeof header, 0) == sizeof header &&
                 SYS(pread64, descriptor, &last, 1, header.e_shoff) == 1;
    SYS(close, descriptor);
    return whole;
}

bool companion_find(const char *file_name, char path[HOST_MAX_PATH]) {
    const char *own = self.settings.library;
    text_append(bytes_copy(path, own, (size_t)(text_base_name(own) - own)), file_name);
    return is_whole(path);
}

void *companion_load(const char *file_name, const char *symbol) {
    char path[HOST_MAX_PATH];
    subscribers_on_own_allocations(true);
    void *library = companion_find(file_name, path) ? NEXT(dlopen)(path, RTLD_NOW) : NULL;
    void *found = library ? NEXT(dlsym)(library, symbol) : NULL;
    subscribers_on_own_allocations(false);
    return found;
}
