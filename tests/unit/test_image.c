#include "code/image/contents.h"
#include "code/unwind/rule_cache.h"
#include "process_code.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define SCRATCH BUILD_DIR "/tests/image-scratch"

static const uint8_t rebuilt_id[] = {0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef};
static struct image_cache *cache;

static int set_up(void **state) {
    (void)state;
    unlink(SCRATCH);
    cache = image_cache_create();
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    image_cache_free(cache);
    return 0;
}

// In place, as cp does it.
static void write_scratch(const char *source) {
    int from = open(source, O_RDONLY), to = open(SCRATCH, O_WRONLY | O_CREAT | O_TRUNC, 0700);
    assert_true(sendfile(to, from, NULL, 1 << 30) > 0);
    close(from);
    close(to);
}

static struct image *get(const char *path) {
    return image_cache_get(cache, &(struct image_request){path, .descriptor = -1});
}

static struct image *get_rebuilt(int descriptor) {
    return image_cache_get(
        cache, &(struct image_request){SCRATCH, rebuilt_id, sizeof rebuilt_id, .descriptor = descriptor});
}

static size_t count_descriptors(void) {
    files_end(); // A proxy, which some file systems need, has a socket.
    glob_t found;
    assert_int_equal(glob("/proc/self/fd/*", 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void one_file_is_one_image_with_one_descriptor_until_read(void **state) {
    (void)state;
    write_scratch(FIXTURE("named-rebuilt.so"));
    size_t before = count_descriptors();
    struct image *image = get_rebuilt(-1);
    assert_string_equal(image_build_id(image), "0123456789abcdef");
    for (int i = 0; i < 100; i++) {
        assert_ptr_equal(get_rebuilt(open(SCRATCH, O_PATH)), image);
        assert_ptr_equal(get(BUILD_DIR "/tests/../tests/image-scratch"), image);
    }
    assert_int_equal(count_descriptors(), before + 1);
    assert_non_null(image_contents(image));
    assert_int_equal(count_descriptors(), before);
}

static void another_build_is_refused_until_the_right_one_turns_up(void **state) {
    (void)state;
    write_scratch(FIXTURE("named-plain.so"));
    struct image *other = get(SCRATCH), *image = get_rebuilt(-1);
    assert_ptr_not_equal(image, other);
    assert_null(image_contents(image));
    assert_non_null(strstr(image_problem(image), "build id"));
    unlink(SCRATCH);
    write_scratch(FIXTURE("named-rebuilt.so"));
    assert_ptr_equal(get_rebuilt(-1), image);
    assert_non_null(image_contents(image));
    assert_non_null(image_contents(other));
}

static void a_file_rewritten_in_place_lends_no_names(void **state) {
    (void)state;
    const char *const originals[] = {FIXTURE("named-plain.so"), FIXTURE("named-no-id.so")};
    for (size_t i = 0; i < COUNT_OF(originals); i++) {
        write_scratch(originals[i]);
        struct image *image = get(SCRATCH);
        write_scratch(FIXTURE("named-rebuilt.so"));
        assert_null(image_contents(image));
        assert_non_null(strstr(image_problem(image), "changed"));
        assert_ptr_not_equal(get(SCRATCH), image);
    }
}

static void a_deleted_file_is_read_through_its_descriptor(void **state) {
    (void)state;
    write_scratch(FIXTURE("named-rebuilt.so"));
    int descriptor = open(SCRATCH, O_PATH);
    unlink(SCRATCH);
    assert_non_null(image_contents(get_rebuilt(descriptor)));
}

static void note_scratch(const struct process_map *map, void *address) {
    if (map->path && strstr(map->path, "image-scratch")) *(uint64_t *)address = map->start;
}

static void a_replaced_program_is_read_through_its_process(void **state) {
    (void)state;
    write_scratch("/bin/sh");
    int pid = fork();
    if (pid == 0) _exit(execl(SCRATCH, "sh", "-c", "kill -STOP $$", NULL));
    assert_int_equal(waitpid(pid, NULL, WUNTRACED), pid);
    unlink(SCRATCH);
    write_scratch(FIXTURE("named-rebuilt.so"));
    struct image_request request = {SCRATCH, .descriptor = -1, .pid = pid};
    process_maps_read(pid, note_scratch, &request.address);
    struct image *image = image_cache_get(cache, &request);
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    assert_non_null(image_contents(image));
    assert_string_equal(image_build_id(image), image_build_id(get("/bin/sh")));
}

static void a_file_whose_address_has_gone_to_another_keeps_its_names(void **state) {
    (void)state;
    write_scratch(FIXTURE("named-rebuilt.so"));
    struct image_request request = {SCRATCH, .descriptor = -1, .pid = getpid(),
                                    .address = (uintptr_t)note_scratch, .is_real_path = true};
    assert_string_equal(image_build_id(image_cache_get(cache, &request)), "0123456789abcdef");
    unlink(SCRATCH);
    assert_non_null(image_problem(image_cache_get(cache, &request)));
}

static void other_files_have_a_problem(void **state) {
    (void)state;
    assert_string_equal(image_problem(get(SCRATCH)), "cannot open the file: No such file or directory");
    assert_int_equal(mkfifo(SCRATCH, 0600), 0);
    assert_string_equal(image_problem(get(SCRATCH)), "not a regular file");
    assert_string_equal(image_problem(get("Makefile")), "not an ELF file");
    unlink(SCRATCH);
    write_scratch(FIXTURE("named-plain.so"));
    assert_int_equal(truncate(SCRATCH, 5000), 0);
    assert_string_equal(image_problem(get(SCRATCH)), "the file is truncated or damaged");
}

// Returns whether anything had a name.
static bool use_all_code(struct image *image) {
    struct symbolizer *symbolizer = symbolizer_create(NULL);
    struct rule_cache rules = {0};
    bool named = false;
    for (uint64_t address = 0x1000; address < 0x1300; address += 7) {
        named |= symbolizer_lookup(symbolizer, image, address).named;
        assert_non_null(rule_cache_find(&rules, image, address, true));
    }
    rule_cache_free(&rules);
    symbolizer_free(symbolizer);
    return named;
}

static void contents_outlast_their_file(void **state) {
    (void)state;
    write_scratch(FIXTURE("named-plain.so"));
    struct image *image = get(SCRATCH);
    assert_non_null(image_contents(image));
    assert_int_equal(truncate(SCRATCH, 0), 0);
    assert_true(use_all_code(image));
}

static size_t count_rules(struct image *image) {
    struct rule_cache rules = {0};
    size_t count = 0;
    struct frame_ranges ranges = image_contents(image)->ranges;
    VECTOR_EACH (range, &ranges.sorted)
        count += rule_cache_find(&rules, image, range->start, true)->kind == RULE_CALL;
    rule_cache_free(&rules);
    return count;
}

static void unwind_data_is_found_without_section_headers(void **state) {
    (void)state;
    write_scratch(FIXTURE("named-no-id.so"));
    int file = open(SCRATCH, O_RDWR);
    Elf64_Ehdr header;
    assert_int_equal(pread(file, &header, sizeof header, 0), sizeof header);
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    assert_int_equal(pwrite(file, &header, sizeof header, 0), sizeof header);
    close(file);
    size_t expected = count_rules(get(FIXTURE("named-no-id.so")));
    assert_true(expected >= 5);
    assert_int_equal(count_rules(get(SCRATCH)), expected);
}

static void damaged_files_cause_no_fault(void **state) {
    unsigned short seed[3] = {1, 1, 2};
    int named = 0;
    for (int round = 0; round < 300; round++) {
        write_scratch(FIXTURE("named-plain.so"));
        int file = open(SCRATCH, O_WRONLY);
        off_t size = lseek(file, 0, SEEK_END);
        for (int i = 0; i < 60; i++)
            assert_int_equal(pwrite(file, &(uint8_t){random_below(seed, 256)}, 1, random_below(seed, size)),
                             1);
        close(file);
        named += use_all_code(get(SCRATCH));
        tear_down(state);
        set_up(state);
    }
    assert_true(named > 0);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(one_file_is_one_image_with_one_descriptor_until_read),
        TEST(another_build_is_refused_until_the_right_one_turns_up),
        TEST(a_file_rewritten_in_place_lends_no_names),
        TEST(a_deleted_file_is_read_through_its_descriptor),
        TEST(a_replaced_program_is_read_through_its_process),
        TEST(a_file_whose_address_has_gone_to_another_keeps_its_names),
        TEST(other_files_have_a_problem),
        TEST(contents_outlast_their_file),
        TEST(unwind_data_is_found_without_section_headers),
        TEST(damaged_files_cause_no_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
