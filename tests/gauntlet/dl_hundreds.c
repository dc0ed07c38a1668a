// Holds hundreds of libraries. Those that come last, or take the place of one that went, are still named.
// plugins: 3
// expect: last_work successor_work
#include "burn.h"

#if PLUGIN == 1
int filler;
int fill(void) { return filler; }
#elif PLUGIN == 2
WORK(last_work)
#elif PLUGIN == 3
WORK(successor_work)
#else
#include <dlfcn.h>
#include <sys/sendfile.h>

enum { COUNT = 600 };

static char *plugin_path(const char *program, int number) {
    static char path[4096];
    snprintf(path, sizeof path, "%s.%d.so", program, number);
    return path;
}

// The loader tells libraries apart by their paths too, so each copy keeps its descriptor.
static void *load_copy(int original) {
    int copy = memfd_create("copy", 0);
    CHECK(sendfile(copy, original, &(off_t){0}, 1 << 20) > 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    return library;
}

static void run_plugin(const char *path, const char *name) {
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin);
    ((void *(*)(void *))dlsym(plugin, name))(NULL);
    CHECK(dlclose(plugin) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc == 1);
    static void *copies[COUNT];
    int original = open(plugin_path(argv[0], 1), O_RDONLY);
    for (int number = 0; number < COUNT; number++) copies[number] = load_copy(original);
    run_plugin(plugin_path(argv[0], 2), "last_work");
    for (int number = 0; number < COUNT; number += 50) CHECK(dlclose(copies[number]) == 0);
    run_plugin(plugin_path(argv[0], 3), "successor_work");
    say("ok");
}
#endif
