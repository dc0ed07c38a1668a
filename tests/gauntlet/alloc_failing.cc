// Allocations fail under each allocator: for their size, their alignment, an overflow, and a full address
// space. The output has each result and errno, and how often the new-handler ran.
// build: -std=c++17 -fno-builtin
// expect: main_work
// not-as: static musl - the allocators are glibc's shared libraries
#include "burn.h"

#include "allocators.h"
#include <cstdint>
#include <initializer_list>
#include <malloc.h>
#include <new>

extern "C" {
WORK(main_work)
}

static volatile size_t huge = SIZE_MAX / 2 - 4095;

#define SHOW(call) (errno = EDOM, show(#call, (long)(call)))

static void show(const char *call, long result) {
    int error = errno;
    printf("%s: %ld, errno %d\n", call, result, error);
}

static void fail_in_c() {
    void *aligned = nullptr;
    char *kept = strcpy((char *)malloc(1 << 22), "kept");
    SHOW(!malloc(huge));
    SHOW(!malloc(2 * huge));
    SHOW(!calloc(huge, 4));
    SHOW(!realloc(opaque(kept), huge));
    SHOW(!reallocarray(opaque(kept), huge + 4096, 2));
    SHOW(!aligned_alloc(4096, huge));
    SHOW(!valloc(huge));
    SHOW(posix_memalign(&aligned, 24, 48));
    SHOW(posix_memalign(&aligned, 64, huge));
    CHECK(!aligned && strcmp(kept, "kept") == 0);
    SHOW((free(nullptr), 0));
    SHOW(!realloc(kept, 0));
    SHOW(posix_memalign(&aligned, 1 << 16, 1 << 22) || (uintptr_t)aligned % (1 << 16));
    SHOW((free(aligned), 0));
}

static int handler_calls;

static void give_up_in_the_end() {
    churn(25);
    if (++handler_calls % 3 == 0) std::set_new_handler(nullptr);
}

template <typename Call> static bool throws(Call call) {
    std::set_new_handler(give_up_in_the_end);
    try {
        opaque(call());
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

static void fail_in_cxx() {
    CHECK(throws([] { return operator new(huge); }));
    CHECK(throws([] { return operator new[](huge, std::align_val_t{64}); }));
    CHECK(!throws([] { return operator new(huge, std::nothrow); }));
    printf("the handler ran %d times\n", handler_calls);
}

// Small blocks fail too. Afterwards all is as before.
static void fill_address_space() {
    long pages;
    FILE *usage = fopen("/proc/self/statm", "r");
    CHECK(usage && fscanf(usage, "%ld", &pages) == 1 && fclose(usage) == 0);
    set_limit(RLIMIT_AS, pages * getpagesize() + (64 << 20));
    void **list = nullptr;
    for (size_t size = 1 << 24; size >= 16; size /= 4)
        for (void **block; (block = (void **)malloc(size)); list = block) *block = list;
    CHECK(list && errno == ENOMEM);
    for (void **next; list; list = next) next = (void **)*list, free(list);
    churn(20);
}

int main(int count, char **) {
    if (count > 1) {
        fail_in_c();
        if (!strstr(getenv("LD_PRELOAD"), "mimalloc")) fail_in_cxx(); // Built as C, it aborts.
        if (!*getenv("LD_PRELOAD")) fill_address_space();
        return 0;
    }
    CHECK(setenv("TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD", "0", 1) == 0); // The report has addresses.
    for (const char *preload : {"", "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"})
        CHECK(run_preloaded(preload) == 0);
    main_work(nullptr);
    say("ok");
}
