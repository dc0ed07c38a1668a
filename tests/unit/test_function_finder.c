// Splits a library that does have unwind data, with that hidden, and compares the result with it.
#include "code/image/contents.h"
#include "code/unwind/function_finder.h"
#include "process_code.h"

#include <sqlite3.h>

static void most_functions_are_found_in_any_order(void **state) {
    (void)state;
    struct process_code process = process_code_open(getpid());
    struct image *image = address_space_find(process.space, (uintptr_t)sqlite3_open, UINT64_MAX)->image;
    struct frame_ranges *ranges = (struct frame_ranges *)&image_contents(image)->ranges;
    size_t count = ranges->sorted.count, exact = 0;
    const struct frame_range *written = ranges->sorted.items;
    struct function_finder forward = {0}, backward = {0};
    struct frame_range found, again;
    assert_false(function_finder_find(&forward, image, written[count / 2].start, &found));

    ranges->sorted.count = 0;
    for (size_t i = count; i-- > 0;)
        assert_true(function_finder_find(&backward, image, written[i].start, &found));
    for (size_t i = 0; i < count; i++) {
        assert_true(function_finder_find(&forward, image, written[i].start, &found));
        assert_in_range(written[i].start, found.start, found.end - 1);
        assert_true(function_finder_find(&backward, image, found.end - 1, &again));
        assert_true(again.start == found.start && again.end == found.end);
        exact += found.start == written[i].start && found.end >= written[i].end;
    }
    print_message("%zu of %zu functions\n", exact, count);
    assert_true(count > 1000 && exact * 10 > count * 9);
    function_finder_free(&forward);
    function_finder_free(&backward);
    process_code_close(&process);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(most_functions_are_found_in_any_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
