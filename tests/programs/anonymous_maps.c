// Anonymous mappings in each of their forms. Every function prints its name, and the bytes that it has
// allocated and has left mapped.
//
// With the argument "kill" it ends by SIGKILL, and with "many N" it only leaves N pages, each mapped alone.
#include "burn.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define MB (1L << 20)
#define TERABYTE (1L << 40)
#define WRITABLE (PROT_READ | PROT_WRITE)
#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS)

#define CHECKED(call)                                                                                        \
    ({                                                                                                       \
        char *result_ = (char *)(call);                                                                      \
        CHECK(result_ != MAP_FAILED);                                                                        \
        result_;                                                                                             \
    })
#define MAP_AT(address, size, protection, flags) CHECKED(mmap(address, size, protection, flags, -1, 0))
#define MAP(size) MAP_AT(NULL, size, WRITABLE, PRIVATE)
#define UNMAP(address, size) CHECK(munmap(address, size) == 0)
#define PROTECT(address, size, protection) CHECK(mprotect(address, size, protection) == 0)
#define EXPECT(allocated, leaked) tell(__func__, allocated, leaked)

static NOINLINE void tell(const char *function, long allocated, long leaked) {
    dprintf(STDOUT_FILENO, "%s %ld %ld\n", function, allocated, leaked);
    NO_TAIL_CALL();
}

static NOINLINE void each_way_in(void) {
    int zero = open("/dev/zero", O_RDWR);
    MAP(MB + 1);
    MAP_AT(NULL, 2 * MB, WRITABLE, MAP_SHARED | MAP_ANONYMOUS);
    CHECKED(mmap64(NULL, 4 * MB, WRITABLE, PRIVATE | MAP_NORESERVE, -1, 0));
    CHECKED(syscall(SYS_mmap, NULL, 8 * MB, WRITABLE, PRIVATE, -1, 0));
    CHECKED(mmap(NULL, 16 * MB, WRITABLE, MAP_PRIVATE, zero, 0));
    EXPECT(31 * MB + 1, 31 * MB + 1);
}

static NOINLINE void each_way_out(void) {
    UNMAP(MAP(MB + 1), MB + 1);
    CHECK(syscall(SYS_munmap, MAP(2 * MB), 2 * MB) == 0);
    int file = open("/proc/self/exe", O_RDONLY);
    CHECKED(mmap(MAP(4 * MB), 4 * MB, WRITABLE, MAP_PRIVATE | MAP_FIXED, file, 0));
    EXPECT(7 * MB + 1, 0);
}

static NOINLINE void failures(void) {
    char *block = MAP(MB);
    CHECK(munmap(block + 1, MB) == -1 && mremap(block, MB, 2 * MB, -1) == MAP_FAILED);
    CHECK(mmap(block, MB, WRITABLE, PRIVATE | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED);
    EXPECT(MB, MB);
}

static NOINLINE void cut_in_pieces(void) {
    char *block = MAP(16 * MB);
    UNMAP(block, MB);
    UNMAP(block + 14 * MB, 2 * MB);
    UNMAP(block + 4 * MB, MB);
    UNMAP(block + 8 * MB, MB);
    UNMAP(block + 3 * MB, 7 * MB); // Over both holes, and the piece between them.
    EXPECT(16 * MB, 6 * MB);
}

static NOINLINE void map_over(char *address) {
    MAP_AT(address, 2 * MB, WRITABLE, PRIVATE | MAP_FIXED);
    EXPECT(2 * MB, 2 * MB);
}

static NOINLINE void mapped_over(void) {
    map_over(MAP(8 * MB) + MB);
    EXPECT(8 * MB, 6 * MB);
}

static NOINLINE void grow(char *block) {
    block = CHECKED(mremap(block, MB, 8 * MB, MREMAP_MAYMOVE));
    char *place = MAP_AT(NULL, 16 * MB, PROT_NONE, PRIVATE);
    block = CHECKED(syscall(SYS_mremap, block, 8 * MB, 16 * MB, MREMAP_MAYMOVE | MREMAP_FIXED, place));
    CHECK(mremap(block, 16 * MB, 3 * MB, 0) == block);
    EXPECT(24 * MB, 3 * MB);
}

static NOINLINE void grown(void) {
    grow(MAP(MB));
    EXPECT(MB, 0);
}

static NOINLINE void commit(char *space) {
    PROTECT(space + MB, 2 * MB, WRITABLE);
    PROTECT(space, 4 * MB, WRITABLE); // Only half of this is new.
    MAP_AT(space + 8 * MB, 8 * MB, WRITABLE, PRIVATE | MAP_FIXED);
    PROTECT(space, MB, PROT_READ); // It keeps its contents.
    PROTECT(space + 3 * MB, MB, PROT_NONE);
    MAP_AT(space + 8 * MB, 2 * MB, PROT_NONE, PRIVATE | MAP_FIXED | MAP_NORESERVE);
    EXPECT(12 * MB, 9 * MB);
}

static NOINLINE void reserve(void) {
    commit(MAP_AT(NULL, TERABYTE, PROT_NONE, PRIVATE | MAP_NORESERVE));
    MAP_AT(NULL, 64 * MB, PROT_NONE, PRIVATE);
    MAP_AT(NULL, TERABYTE, WRITABLE, PRIVATE | MAP_NORESERVE)[0] = 1;
    PROTECT(MAP_AT(NULL, TERABYTE, PROT_NONE, PRIVATE | MAP_NORESERVE), TERABYTE, WRITABLE);
    PROTECT(MAP_AT(NULL, 128 * MB, PROT_NONE, PRIVATE), 128 * MB, WRITABLE | PROT_EXEC);
    EXPECT(0, 0);
}

static NOINLINE void guarded(void) {
    PROTECT(MAP(2 * MB), MB, PROT_NONE);
    EXPECT(2 * MB, 2 * MB);
}

static NOINLINE void through_malloc(void) {
    void *volatile block = malloc(200 * MB);
    CHECK(block);
    EXPECT(200 * MB, 200 * MB);
}

static NOINLINE void in_child(char *inherited, char *space) {
    UNMAP(inherited, MB);
    PROTECT(space, 2 * MB, WRITABLE);
    EXPECT(2 * MB, 2 * MB);
}

static NOINLINE void before_fork(void) {
    char *block = MAP(MB), *space = MAP_AT(NULL, 4 * MB, PROT_NONE, PRIVATE);
    pid_t child = fork();
    if (!child) {
        in_child(block, space);
        _exit(0);
    }
    CHECK(wait_for(child) == 0);
    EXPECT(MB, MB);
}

enum { THREADS = 4, ROUNDS = 200 };

// One thread's munmap hands its addresses to another's mmap.
static NOINLINE void *race(void *unused) {
    for (int round = 1; round <= ROUNDS; round++) {
        char *block = MAP(MB);
        if (round % 10) UNMAP(block, MB);
    }
    EXPECT(ROUNDS * MB, ROUNDS / 10 * MB);
    return unused;
}

static void unmap_unseen(char *address, long size) {
    long result = SYS_munmap;
    __asm__ volatile("syscall" : "+a"(result) : "D"(address), "S"(size) : "rcx", "r11", "memory");
    CHECK(result == 0);
}

static NOINLINE void behind_our_back(void) {
    char *whole = MAP(4 * MB), *holed = MAP(8 * MB);
    unmap_unseen(whole, 4 * MB);
    unmap_unseen(holed + MB, 2 * MB);
    EXPECT(12 * MB, 6 * MB);
}

static NOINLINE void reused_by_malloc(void) {
    unmap_unseen(MAP(96 * MB), 96 * MB);
    void *volatile block = malloc(64 * MB);
    CHECK(block);
    EXPECT(160 * MB, 64 * MB);
}

static NOINLINE void many(long count) {
    long page = sysconf(_SC_PAGESIZE);
    for (long index = 0; index < count; index++) MAP(page);
    EXPECT(count * page, count * page);
}

int main(int count, char **arguments) {
    if (count > 2) return many(number(arguments[2])), 0;
    each_way_in();
    each_way_out();
    failures();
    cut_in_pieces();
    mapped_over();
    grown();
    reserve();
    guarded();
    through_malloc();
    before_fork();
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++)
        CHECK(pthread_create(&threads[index], NULL, race, NULL) == 0);
    for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
    reused_by_malloc();
    behind_our_back();
    if (count == 1) return 0;
    BURN(150);
    raise(SIGKILL);
}
