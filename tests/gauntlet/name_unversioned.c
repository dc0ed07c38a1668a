// A library that was linked without libc, so that its references have no versions, resets every signal.
// build: -L. -l:name_unversioned.1.so -Wl,-rpath,'$ORIGIN'
// plugins: 1
// plugin-build: -nostdlib
// expect: reset_work
// not-as: static - it is linked with a shared library
#include "burn.h"

#ifdef PLUGIN
void reset_signals(void) {
    for (int number = 1; number < 32; number++) signal(number, SIG_DFL);
}
#else
WORK(reset_work)

void reset_signals(void);

int main(void) {
    reset_signals();
    reset_work(NULL);
    say("ok");
}
#endif
