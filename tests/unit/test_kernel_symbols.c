#include "code/symbols/kernel.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static struct kernel_symbols read_text(const char *text) {
    char path[32];
    int descriptor = memfd_create("kallsyms", 0);
    dprintf(descriptor, "%s", text);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    struct kernel_symbols table = {0};
    kernel_symbols_read_file(&table, path);
    close(descriptor);
    return table;
}

static void functions_of_the_kernel_and_its_modules_are_found(void **state) {
    (void)state;
    struct kernel_symbols table = read_text("ffffffffc0001000 t ext4_read.cold\t[ext4]\n"
                                            "ffffffff81000000 T _stext\n"
                                            "ffffffff81000000 T startup_64\n"
                                            "ffffffff81000000 T _text\n"
                                            "ffffffff81000100 t copy.isra.0\n"
                                            "ffffffff81000200 D jiffies\n"
                                            "nonsense\n");
    uint64_t start;
    assert_string_equal(kernel_symbols_find(&table, 0xffffffff810000ff, &start), "startup_64");
    assert_string_equal(kernel_symbols_find(&table, 0xffffffffc0001010, &start), "ext4_read [ext4]");
    assert_string_equal(kernel_symbols_find(&table, 0xffffffff81000108, &start), "copy");
    assert_int_equal(start, 0xffffffff81000100);
    assert_null(kernel_symbols_find(&table, 0xffffffff80ffffff, &start));
    assert_null(kernel_symbols_find(&table, 0xffffffff81000200, &start));
    assert_null(kernel_symbols_find(&table, 0xffffffffc0101000, &start));
    assert_int_equal(kernel_symbols_address_of(&table, "_text"), 0xffffffff81000000);
    kernel_symbols_free(&table);
}

static void hidden_addresses_leave_it_empty(void **state) {
    (void)state;
    struct kernel_symbols table = read_text("0000000000000000 T _stext\n0000000000000000 T vfs_read\n");
    assert_int_equal(table.symbols.count, 0);
    kernel_symbols_free(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_of_the_kernel_and_its_modules_are_found),
        cmocka_unit_test(hidden_addresses_leave_it_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
