// Runs generated code in anonymous memory and names it in /tmp/perf-PID.map, as JITs do.
// A link to the map is left in the working directory so that it can be removed later.
// expect: generated_work=200
#include "burn.h"
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

// A loop that counts its argument down to zero.
#if defined(__x86_64__)
static const uint8_t countdown[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; // dec; jnz; ret
#elif defined(__aarch64__)
static const uint32_t countdown[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0}; // subs; b.ne; ret
#else
#error "no machine code for this architecture"
#endif

static void publish(void *code, size_t size, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    unlink(path);
    FILE *map = fopen(path, "wx");
    CHECK(map && fprintf(map, "%lx %zx %s\n", (unsigned long)code, size, name) > 0);
    CHECK(fclose(map) == 0 && symlink(path, basename(path)) == 0);
}

int main(void) {
    size_t size = sizeof countdown;
    char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, countdown, size);
    CHECK(mprotect(code, size, PROT_READ | PROT_EXEC) == 0);
    __builtin___clear_cache(code, code + size);
    publish(code, size, "generated_work");

    for (long long end = thread_cpu_us() + 200000; thread_cpu_us() < end;) ((void (*)(long))code)(2000000);
    say("ok");
}
