// With -DPLUGIN and -z initfirst, a library whose constructor leaks a block and remembers `free`. It protects
// the pages around that variable. main frees a block through it. With -DLATE, tickprof cannot start before
// it.
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef PLUGIN
enum { PAGE = 65536 };

static struct {
    _Alignas(PAGE) char guard[PAGE];
    _Alignas(PAGE) void (*read_only)(void *);
    _Alignas(PAGE) void (*volatile release)(void *);
} variables;

static void *volatile leaked;

__attribute__((constructor)) static void remember(void) {
    leaked = malloc(4321);
    variables.read_only = variables.release = free;
    if (mprotect(variables.guard, PAGE, PROT_NONE) || mprotect(&variables.read_only, PAGE, PROT_READ))
        abort();
}

void release(void *block) { variables.release(block); }
#else
void release(void *block);

int main(void) {
#ifdef LATE
    if (!_r_debug.r_version) abort(); // So the executable has a copy of it.
#endif
    release(malloc(1234));
    return 0;
}
#endif
