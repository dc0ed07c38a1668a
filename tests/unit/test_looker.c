#include "common/arch/cpu.h"
#include "metrics/step/looker.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum { PAGES = 2, PART_WORDS = 16, MARK = 42 };

// A look that comes late is dropped.
static struct series await_row(struct looker *looker, struct watch *watch) {
    struct series series = {0};
    for (int tries = 0; !series.row_count && tries < 1000; tries++) {
        looker_ask(looker, watch, 1);
        while (!looker_get(looker, watch, &series)) usleep(1000);
    }
    assert_int_equal(series.row_count, 1);
    return series;
}

static void look_across_pages(size_t touched) {
    size_t size = (size_t)PAGES * ARCH_PAGE_BYTES;
    uint64_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    uint64_t *part = memory + ARCH_PAGE_BYTES / sizeof *memory - PART_WORDS / 2;
    size_t marked = touched ? PART_WORDS - 1 : 0;
    part[marked] = MARK;

    struct looker *looker = looker_create();
    struct watch *watch = looker_begin_watch(
        looker, &(struct watch_target){getpid(), gettid(),
                                       .stack = {1, {{(uintptr_t)part, PART_WORDS * sizeof *part}}}});
    assert_int_equal(await_row(looker, watch).symbols[PART_WORDS - marked], symbol_of(MARK));
    looker_end_watch(looker, watch);
    looker_free(looker);

    unsigned char is_present[PAGES];
    assert_int_equal(mincore(memory, size, is_present), 0);
    assert_false(is_present[1 - touched] & 1);
    munmap(memory, size);
}

static void a_look_faults_no_page_in(void **state) {
    (void)state;
    for (size_t touched = 0; touched < PAGES; touched++) look_across_pages(touched);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_look_faults_no_page_in)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
