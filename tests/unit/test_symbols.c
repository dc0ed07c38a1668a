#include "process_code.h"

#include <dlfcn.h>

enum { SLOT_BYTES = 16, BARE_SLOT = 5, CALLS_SLOT = 15, CALL_BYTES = 5 }; // See fixtures/named.s.

static struct process_code code;

static const uint8_t *load(const char *path) {
    void *library = dlopen(path, RTLD_LAZY);
    assert_non_null(library);
    process_code_refresh(&code);
    return dlsym(library, "first");
}

// NULL stands for the name that is made from the slot's address.
static void assert_names(const uint8_t *first, const char *const *names, size_t count) {
    uint64_t bias = address_space_find(code.space, (uintptr_t)first, UINT64_MAX)->bias;
    for (size_t slot = 0; slot < count; slot++) {
        uint64_t start = (uintptr_t)first + slot * SLOT_BYTES;
        char *name =
            names[slot] ? memory_copy_string(names[slot]) : memory_format("func@0x%lx", start - bias);
        assert_string_equal(process_code_name(&code, start + 1), name);
        assert_string_equal(process_code_name(&code, start + SLOT_BYTES - 1), name);
        free(name);
    }
}

static void symbols_name_their_own_code_only(void **state) {
    (void)state;
    const char *const names[] = {"first",
                                 "hidden",
                                 "open",
                                 "unsized",
                                 NULL,
                                 "unsized_bare",
                                 "outer",
                                 "inner",
                                 "outer",
                                 NULL,
                                 "shape::area(int) [clone .cold]",
                                 "core::fmt::write",
                                 "crate::work",
                                 "work.isra.0",
                                 "versioned"};
    assert_names(load(FIXTURE("named-plain.so")), names, COUNT_OF(names));
}

static void stripped_code_has_one_function_for_each_fde(void **state) {
    (void)state;
    const char *const names[] = {"first", NULL, "open", "unsized", NULL};
    assert_names(load(FIXTURE("named-stripped.so")), names, COUNT_OF(names));
}

static void code_without_an_fde_lies_between_its_neighbours(void **state) {
    (void)state;
    uint64_t bare = (uintptr_t)load(FIXTURE("named-stripped.so")) + BARE_SLOT * SLOT_BYTES;
    const struct mapping *mapping = address_space_find(code.space, bare, UINT64_MAX);
    uint64_t address = bare - mapping->bias + SLOT_BYTES;
    struct symbol_frame frame = symbolizer_lookup(code.symbolizer, mapping->image, address);
    assert_false(frame.named);
    assert_in_range(frame.function_address, bare - mapping->bias + 1, address); // After the symbol there.
    assert_true(frame.function_end > address);
}

static void plt_stubs_are_named_after_their_targets(void **state) {
    (void)state;
    const char *const libraries[] = {FIXTURE("named-stripped.so"), FIXTURE("named-split-plt.so")};
    const char *const names[] = {"puts@plt", "operator new(unsigned long)@plt", "getpid@plt"};
    for (size_t library = 0; library < COUNT_OF(libraries); library++) {
        const uint8_t *call = load(libraries[library]) + CALLS_SLOT * SLOT_BYTES;
        for (size_t i = 0; i < COUNT_OF(names); i++, call += CALL_BYTES) {
            int32_t displacement;
            memcpy(&displacement, call + 1, sizeof displacement);
            assert_string_equal(process_code_name(&code, (uintptr_t)call + CALL_BYTES + displacement),
                                names[i]);
        }
    }
}

static void the_vdso_has_names(void **state) {
    (void)state;
    const uint8_t *entry = dlsym(dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD), "__vdso_clock_gettime");
    assert_non_null(entry);
    assert_string_equal(process_code_name(&code, (uintptr_t)entry), "clock_gettime");
    int32_t displacement;
    memcpy(&displacement, entry + 1, sizeof displacement);
    if (entry[0] == 0xe9) // On some kernels it only jumps to the real function.
        assert_string_equal(process_code_name(&code, (uintptr_t)entry + 5 + displacement), "clock_gettime");
}

static void an_unreadable_image_is_one_function(void **state) {
    (void)state;
    struct image *image =
        image_cache_get(code.images, &(struct image_request){FIXTURE("absent"), .descriptor = -1});
    for (uint64_t address = 0; address < 0x3000; address += 0x1000) {
        struct symbol_frame frame = symbolizer_lookup(code.symbolizer, image, address);
        assert_string_equal(frame.function, "[unnamed code]");
        assert_false(frame.named || frame.function_address);
    }
    image_release(image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_name_their_own_code_only),
        cmocka_unit_test(stripped_code_has_one_function_for_each_fde),
        cmocka_unit_test(code_without_an_fde_lies_between_its_neighbours),
        cmocka_unit_test(plt_stubs_are_named_after_their_targets),
        cmocka_unit_test(the_vdso_has_names),
        cmocka_unit_test(an_unreadable_image_is_one_function),
    };
    code = process_code_open(getpid());
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    process_code_close(&code);
    return failures;
}
