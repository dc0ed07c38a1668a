// Calls a library in a namespace of its own, and one that binds to libc first.
// expect: isolated_work deep_work
// plugins: 2
// not-as: static musl - it needs dlmopen
#include "burn.h"
#include <dlfcn.h>

#if PLUGIN == 1
WORK(isolated_work)
#elif PLUGIN == 2
WORK(deep_work)
#else
static void call(void *library, const char *name) {
    CHECK(library);
    void *(*work)(void *) = dlsym(library, name);
    CHECK(work);
    work(NULL);
    CHECK(dlclose(library) == 0);
}

int main(void) {
    call(dlmopen(LM_ID_NEWLM, "./dl_namespace.1.so", RTLD_NOW), "isolated_work");
    call(dlopen("./dl_namespace.2.so", RTLD_NOW | RTLD_DEEPBIND), "deep_work");
    say("ok");
}
#endif
