// Runs Python twice, with native work after each. Linked with libpython, or with -DLOADED given its path.
#include "../burn.h"

#include <dlfcn.h>

// Seldom reads the CPU clock, like FOR_CPU_MS.
static const char script[] = "import time\n"
                             "def embedded():\n"
                             "    end = time.process_time() + 0.1\n"
                             "    while time.process_time() < end:\n"
                             "        until = time.monotonic() + end - time.process_time()\n"
                             "        while time.monotonic() < until: sum(range(9999))\n"
                             "embedded()\n";

NOINLINE void afterwards(void) { BURN(50); }

#ifdef LOADED
static void run(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!library) abort();
    ((void (*)(void))dlsym(library, "Py_Initialize"))();
    if (((int (*)(const char *))dlsym(library, "PyRun_SimpleString"))(script)) abort();
    ((void (*)(void))dlsym(library, "Py_Finalize"))();
    dlclose(library);
}
#else
void Py_Initialize(void), Py_Finalize(void);
int PyRun_SimpleString(const char *source);
extern char PyCode_Type[]; // This moves the variable into the executable.

static void run(const char *path) {
    Py_Initialize();
    if (path == PyCode_Type || PyRun_SimpleString(script)) abort();
    Py_Finalize();
}
#endif

int main(int count, char **arguments) {
    for (int round = 0; round < 2; round++) {
        run(arguments[count - 1]);
        afterwards();
    }
    return 0;
}
