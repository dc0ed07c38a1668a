// A linked library has variables and functions of its own with names that libc has too.
// build: -L. -l:name_own_symbols.1.so -Wl,-rpath,'$ORIGIN'
// plugins: 1
// expect: library_work
// not-as: static - it is linked with a shared library
#ifdef PLUGIN
double signal[64];
long wait, poll = 3, fork[2];

int system(int left, int right) { return left * right; }

int sleep(int value) { return value + 1; }

int use_own_names(void) {
    for (int index = 0; index < 64; index++) signal[index] = index;
    fork[1] = wait = poll;
    int (*volatile multiply)(int, int) = system;
    return (int)signal[9] + system(2, 3) + multiply(2, 5) + sleep(100) + (int)fork[1];
}
#else
#include "burn.h"
#include <dlfcn.h>

WORK(library_work)

int use_own_names(void);

int main(void) {
    CHECK(use_own_names() == 9 + 6 + 10 + 101 + 3);
    CHECK(((double *)dlsym(RTLD_DEFAULT, "signal"))[9] == 9);
    library_work(NULL);
    say("ok");
}
#endif
