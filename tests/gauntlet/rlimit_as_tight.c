// Limits its address space to 64 MB, uses most of it, and execs.
// expect: limited_work new_work
#include "burn.h"

WORK(limited_work)
WORK(new_work)

// Linux maps a stack as it grows, and gVisor all 8 MB at once.
static size_t whole_megabytes_of_stack(void) {
    char line[4096];
    size_t start = 0, end = 0;
    FILE *maps = fopen("/proc/self/maps", "re");
    while (maps && fgets(line, sizeof line, maps))
        if (strstr(line, "[stack]")) CHECK(sscanf(line, "%zx-%zx", &start, &end) == 2);
    return (end - start) >> 20;
}

int main(int argc, char **argv) {
    if (argc == 1) set_limit(RLIMIT_AS, 64 << 20);
    map_memory((52 - whole_megabytes_of_stack()) << 20);
    if (argc == 1) {
        limited_work(NULL);
        return execl(argv[0], argv[0], "again", NULL);
    }
    new_work(NULL);
    say("ok");
}
