// Puts other memory in the place of its own code, as for huge pages. It does what its arguments say, in turn.
#include "burn.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { PAGE = 4096, ROUNDS = 1000000, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };
enum { WRITE = PROT_READ | PROT_WRITE, RUN = PROT_READ | PROT_EXEC };

#define MOVED NOINLINE __attribute__((section("moved")))

MOVED __attribute__((aligned(PAGE))) void inner(long rounds) { SPIN(rounds); }

MOVED void outer(long ms) {
    FOR_CPU_MS(ms) inner(ROUNDS);
    NO_TAIL_CALL();
}

__asm__(".pushsection moved, \"ax\"\n.subsection 1\n.balign 4096\n.popsection");

static char *start = (char *)inner;
static size_t size = PAGE;
static bool is_replaced;

// As a JIT would.
static void replace_inner(char *code) {
    static const char loop[] =
        "\x48\x0f\xaf\xc0\x48\x0f\xaf\xc0\x48\xff\xcf\x75\xf3\xc3"; // imul; imul; dec; jnz; ret
    memcpy(code + ((char *)inner - start), loop, sizeof loop);
}

static char *make_copy(void) {
    char *copy = mmap(NULL, size, WRITE, ANONYMOUS, -1, 0);
    memcpy(copy, start, size);
    if (is_replaced) replace_inner(copy);
    return copy;
}

static void copy_back(const char *copy, int protection, int flags) {
    CHECK(mmap(start, size, protection, ANONYMOUS | flags, -1, 0) == start);
    memcpy(start, copy, size);
    if (protection == WRITE) CHECK(mprotect(start, size, RUN) == 0);
}

NOINLINE static void work_meanwhile(void) { BURN(20); }

static void unmap_first(const char *copy) {
    CHECK(munmap(start, size) == 0);
    work_meanwhile();
    copy_back(copy, WRITE, MAP_FIXED_NOREPLACE);
}

static void remap(char *copy) {
    CHECK(mprotect(copy, size, RUN) == 0);
    CHECK(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == start);
}

static void map_memfd(const char *copy) {
    int file = memfd_create("text", 0);
    CHECK(write(file, copy, size) == (ssize_t)size);
    CHECK(mmap(start, size, RUN, MAP_PRIVATE | MAP_FIXED, file, 0) == start);
    close(file);
}

static int take_segment(struct dl_phdr_info *module, size_t unused, void *none) {
    (void)unused, (void)none;
    for (const Elf64_Phdr *each = module->dlpi_phdr; each < module->dlpi_phdr + module->dlpi_phnum; each++) {
        size_t address = module->dlpi_addr + each->p_vaddr;
        if (each->p_type != PT_LOAD || (size_t)inner - address >= each->p_memsz) continue;
        start = (char *)(address & -PAGE);
        size = (address % PAGE + each->p_memsz + PAGE - 1) & -PAGE;
    }
    return 0;
}

NOINLINE static void work_on(void) {
    puts("ready");
    fflush(stdout);
    while (access("stop", F_OK) != 0) outer(10);
}

int main(int count, char **arguments) {
    for (char **word = arguments + 1; word < arguments + count; word++) {
#define IS(text) (strcmp(*word, text) == 0)
        if (IS("whole")) dl_iterate_phdr(take_segment, NULL);
        if (IS("other")) is_replaced = true;
        if (IS("writable")) copy_back(make_copy(), WRITE | RUN, MAP_FIXED);
        if (IS("mprotect")) copy_back(make_copy(), WRITE, MAP_FIXED);
        if (IS("munmap")) unmap_first(make_copy());
        if (IS("mremap")) remap(make_copy());
        if (IS("memfd")) map_memfd(make_copy());
        if (IS("overwrite")) replace_inner(start);
        if (IS("undumpable")) CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
        if (IS("linger")) sleep(1); // A busy runner may be that far behind.
        if (IS("until-stop")) work_on();
        if (IS("exec")) execv("/proc/self/exe", word);
        if (number(*word)) outer(number(*word));
        pid_t child = IS("fork") ? fork() : 0;
        if (child) return wait_for(child);
    }
    return 0;
}
