// Runs generated code, and names it in the way that its argument says. Prints its pid.
#include "burn.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

// push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
static const uint8_t countdown[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};

static char *code, map_path[64];

NOINLINE void run_code(const char *entry, long ms) {
    void (*count_down)(long) = (void (*)(long))entry;
    FOR_CPU_MS(ms) count_down(1000000);
}

static void name_in_map(const char *name) {
    FILE *map = fopen(map_path, "a");
    CHECK(map && fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof countdown, name) > 0 &&
          fclose(map) == 0);
}

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void dump_load(int dump, const char *name) {
    uint64_t record[10] = {
        (uint64_t)sizeof record << 32, now_ns(), 0, (uintptr_t)code, (uintptr_t)code, sizeof countdown};
    memcpy(&record[7], name, strlen(name) + 1);
    CHECK(write(dump, record, sizeof record) == sizeof record);
}

static void use_jitdump(void) {
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    int dump = open(path, O_RDWR | O_CREAT, 0600);
    uint32_t header[10] = {0x4A695444, 1, sizeof header};
    CHECK(write(dump, header, sizeof header) == sizeof header);
    CHECK(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) != MAP_FAILED);
    dump_load(dump, "first");
    run_code(code, 100);

    char *moved = memcpy(code + 64, countdown, sizeof countdown);
    uint64_t move[8] = {1 | (uint64_t)sizeof move << 32,
                        now_ns(),
                        0,
                        (uintptr_t)moved,
                        (uintptr_t)code,
                        (uintptr_t)moved,
                        sizeof countdown};
    CHECK(write(dump, move, sizeof move) == sizeof move);
    dump_load(dump, "second");
    run_code(moved, 100);
    run_code(code, 400);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    const char *way = argv[1];
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    snprintf(map_path, sizeof map_path, "/tmp/perf-%d.map", getpid());
    code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, countdown, sizeof countdown);

    if (strcmp(way, "jitdump") == 0) {
        use_jitdump();
        return 0;
    }
    if (strcmp(way, "late") == 0 || strcmp(way, "never") == 0) run_code(code, 200);
    if (strcmp(way, "never") == 0) return 0;
    name_in_map("first\nnonsense");
    if (strcmp(way, "late") == 0) return 0;
    if (strcmp(way, "stale") == 0)
        CHECK(utimensat(AT_FDCWD, map_path, (struct timespec[]){{1, 0}, {1, 0}}, 0) == 0);
    if (strcmp(way, "foreign") == 0) CHECK(chown(map_path, 4321, 4321) == 0);
    pid_t child = strcmp(way, "fork") == 0 ? fork() : 0;
    if (child) return wait_for(child);
    run_code(code, 200);
    if (strcmp(way, "replace") != 0) return 0;
    name_in_map("second");
    run_code(code, 400);
}
