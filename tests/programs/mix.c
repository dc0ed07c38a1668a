// mix MS: does four kinds of work, in turns and for about MS milliseconds in all, and prints the CPU time of
// each in seconds.
#include "burn.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { TURNS = 5, AREA_BYTES = 4 << 20, PAGE_BYTES = 4096 };

static char buffer[1 << 20];

NOINLINE static void heavy(long ms) { BURN(ms); }
NOINLINE static void light(long ms) { BURN(ms); }

NOINLINE static void read_zeroes(long ms) {
    int zeroes = open("/dev/zero", O_RDONLY);
    FOR_CPU_MS(ms) CHECK(read(zeroes, buffer, sizeof buffer) > 0);
    close(zeroes);
}

NOINLINE static void touch_pages(char *area) {
    for (size_t offset = 0; offset < AREA_BYTES; offset += PAGE_BYTES) ((volatile char *)area)[offset] = 1;
}

NOINLINE static void fault(long ms) {
    FOR_CPU_MS(ms) {
        char *area = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(area != MAP_FAILED);
        madvise(area, AREA_BYTES, MADV_NOHUGEPAGE);
        touch_pages(area);
        munmap(area, AREA_BYTES);
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    struct {
        const char *name;
        void (*work)(long ms);
        long percent, used_us;
    } parts[] = {{"heavy", heavy, 50, 0},
                 {"light", light, 10, 0},
                 {"read_zeroes", read_zeroes, 20, 0},
                 {"fault", fault, 20, 0}};
    size_t count = sizeof parts / sizeof *parts;
    for (size_t step = 0; step < TURNS * count; step++) {
        long before_us = thread_cpu_us();
        parts[step % count].work(number(argv[1]) * parts[step % count].percent / 100 / TURNS);
        parts[step % count].used_us += thread_cpu_us() - before_us;
    }
    for (size_t index = 0; index < count; index++)
        printf("%s\"%s\": %f", index ? ", " : "{", parts[index].name, (double)parts[index].used_us / 1e6);
    puts("}");
}
