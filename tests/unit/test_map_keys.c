// Keys that stand for bytes must differ when the bytes or the scope do.
#include "base/map.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SCOPES = 64, VALUES = 64, MAX_SIZE = 24 };

// Scopes are often small numbers, and so is what differs between two inputs.
static void near_scopes_and_near_bytes_do_not_cancel(void **state) {
    (void)state;
    for (size_t size = 1; size <= MAX_SIZE; size++) {
        for (size_t changed = 0; changed < size; changed++) {
            struct map seen = {0};
            for (unsigned number = 0; number < SCOPES * VALUES; number++) {
                unsigned char bytes[MAX_SIZE] = {0};
                bytes[changed] = number % VALUES;
                map_put(&seen, map_key_of_bytes(number / VALUES, bytes, size), 1);
            }
            size_t count = seen.count;
            map_free(&seen);
            assert_int_equal(count, SCOPES * VALUES);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(near_scopes_and_near_bytes_do_not_cancel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
