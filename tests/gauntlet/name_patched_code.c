// As MPI libraries do, it rewrites the code of libc's munmap, to hear of the calls that libc makes itself.
// expect: patched_work
#include "burn.h"
#include <dlfcn.h>

WORK(patched_work)

static volatile int calls;

static int count_and_unmap(void *address, size_t size) {
    calls++;
    return (int)syscall(SYS_munmap, address, size);
}

int main(void) {
#ifdef STATIC
    unsigned char *volatile code = (unsigned char *)munmap;
#else
    unsigned char *code = dlsym(RTLD_NEXT, "munmap");
#endif
    unsigned char *page = code - (size_t)code % 4096;
    void *replacement = (void *)count_and_unmap;
    CHECK(mprotect(page, 2 * 4096, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    memcpy(code, "\x48\xb8........\xff\xe0", 12); // movabs $replacement, %rax; jmp *%rax
    memcpy(code + 2, &replacement, 8);

    void *volatile large = malloc(1 << 20);
    free(large);
    CHECK(calls == 1 && munmap(map_memory(4096), 4096) == 0 && calls == 2);
    patched_work(NULL);
    say("ok");
}
