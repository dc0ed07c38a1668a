// Closes plugins through a handle on libc, past hooks, and loads others that reuse the address and link_map.
// A second namespace meanwhile upsets the loader's count of removals.
// plugins: 2
// expect: plugin_one_work=120 plugin_two_work=120
// not-as: static musl - it needs dlmopen
#include "burn.h"

#if PLUGIN == 1
WORK(plugin_one_work)
#elif PLUGIN == 2
WORK(plugin_two_work)
#else
#include <dlfcn.h>

static void run(void *plugin, const char *name) {
    void *(*work)(void *) = (void *(*)(void *))dlsym(plugin, name);
    CHECK(work);
    work(NULL);
}

int main(int argc, char **argv) {
    CHECK(argc == 1);
    char one[4096], two[4096];
    snprintf(one, sizeof one, "%s.1.so", argv[0]);
    snprintf(two, sizeof two, "%s.2.so", argv[0]);
    int (*close_unseen)(void *) = (int (*)(void *))dlsym(dlopen("libc.so.6", RTLD_NOW), "dlclose");
    for (int round = 0; round < 2; round++) {
        void *plugin = dlopen(one, RTLD_NOW);
        run(plugin, "plugin_one_work");
        CHECK(close_unseen(plugin) == 0);
        plugin = dlopen(two, RTLD_NOW);
        run(plugin, "plugin_two_work");
        CHECK(close_unseen(plugin) == 0 && dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW));
    }
    say("ok");
}
#endif
