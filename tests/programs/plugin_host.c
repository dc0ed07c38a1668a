// plugin_host [HOW LIBRARY FUNCTION MS]...: loads each library, calls its function for MS, and unloads it.
// HOW is "dlopen", or "mmap", for which FUNCTION is an offset in the file. Prints each function's address.
#include "burn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

typedef void work_function(unsigned long rounds);

NOINLINE static void call_plugin(work_function *work, long ms) {
    CHECK(work);
    printf("%p\n", (void *)work);
    FOR_CPU_MS(ms) work(1000000);
}

static void run_loaded(const char *path, const char *function, long ms) {
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    call_plugin((work_function *)dlsym(library, function), ms);
    CHECK(dlclose(library) == 0);
}

static void run_mapped(const char *path, long offset, long ms) {
    int file = open(path, O_RDONLY);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *code = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
    CHECK(code != MAP_FAILED && close(file) == 0);
    call_plugin((work_function *)(code + offset), ms);
    CHECK(munmap(code, size) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc % 4 == 1);
    for (char **step = argv + 1; *step; step += 4) {
        if (strcmp(step[0], "mmap") == 0)
            run_mapped(step[1], number(step[2]), number(step[3]));
        else
            run_loaded(step[1], step[2], number(step[3]));
    }
}
