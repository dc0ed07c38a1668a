#include "base/memory.h"
#include "code/jit/names.h"
#include "code/jit/parser.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static const char *name_at(const struct code_map *map, uint64_t address, uint64_t time_ns) {
    const struct generated_code *code = code_map_find(map, address, time_ns);
    return code ? code->name : "none";
}

// Returns the number of malformed entries.
static uint64_t parse_in_pieces(struct code_map *map, jit_parse_function *parse, const char *bytes,
                                size_t size, size_t step) {
    struct jit_parser parser = {.map = map, .latest_ns = 1000};
    for (size_t used = 0, end = 0; end < size;) {
        end = size - end < step ? size : end + step;
        parser.is_last = end == size;
        used += parse(&parser, bytes + used, end - used);
    }
    jit_parser_reset(&parser);
    return parser.malformed;
}

static void perf_map_reads_every_spelling_in_any_pieces(void **state) {
    (void)state;
    const char text[] =
        "1000 10 plain name\n0x2000 0x10 prefixed\r\n\n  3A00\t10\ttabs  \n"
        "nonsense\n4000 10\n-5 10 negative\n4000 ffffffffffff huge\n4000 0 empty\n5000 10 unended";
    for (size_t step = 1; step < sizeof text; step++) {
        struct code_map map = {0};
        assert_int_equal(parse_in_pieces(&map, perf_map_parse, text, strlen(text), step), 4);
        assert_string_equal(name_at(&map, 0x100f, 0), "plain name");
        assert_string_equal(name_at(&map, 0x1010, 0), "none");
        assert_string_equal(name_at(&map, 0x2000, 0), "prefixed");
        assert_string_equal(name_at(&map, 0x3a00, 0), "tabs");
        assert_string_equal(name_at(&map, 0x4000, 0), "none");
        assert_string_equal(name_at(&map, 0x5000, 0), "unended");
        code_map_free(&map);
    }
}

#define PUT(file, type, ...) fwrite((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), 1, file)

static void put_load(FILE *file, uint64_t time_ns, uint64_t address, const char *name) {
    PUT(file, uint32_t, 0, 56 + (uint32_t)strlen(name) + 1 + 16);
    PUT(file, uint64_t, time_ns, 0, address, address, 16, 0);
    fwrite(name, strlen(name) + 1, 1, file);
    PUT(file, uint64_t, 0, 0);
}

static void jitdump_follows_code_that_moves_or_is_replaced(void **state) {
    (void)state;
    char *bytes;
    size_t size;
    FILE *file = open_memstream(&bytes, &size);
    PUT(file, uint32_t, 0x4A695444, 1, 40, 0, 0, 0, 0, 0, 0, 0);
    PUT(file, uint32_t, 2, 32 + 21 + 18);
    PUT(file, uint64_t, 9, 0x1000, 2, 0x1000, 7);
    fwrite("a.js", 5, 1, file);
    PUT(file, uint64_t, 0x1008, 8);
    fwrite("\xff", 2, 1, file);
    put_load(file, 10, 0x1000, "first");
    PUT(file, uint32_t, 99, 24, 0, 0, 0, 0); // Of an unknown type.
    PUT(file, uint32_t, 0, 20, 0, 0, 0);     // Too short.
    PUT(file, uint32_t, 1, 64);
    PUT(file, uint64_t, 20, 0, 0x2000, 0x1000, 0x2000, 16, 0);
    put_load(file, 30, 0x1000, "second");
    fclose(file);

    for (size_t step = 1; step <= size; step++) {
        struct code_map map = {0};
        assert_int_equal(parse_in_pieces(&map, jitdump_parse, bytes, size, step), 1);
        assert_string_equal(name_at(&map, 0x1000, 5), "first");
        assert_string_equal(name_at(&map, 0x1000, 29), "first");
        assert_string_equal(name_at(&map, 0x1000, 30), "second");
        const struct code_line *line = code_map_line(code_map_find(&map, 0x2009, 25), 0x2009);
        assert_string_equal(line->file, "a.js");
        assert_int_equal(line->line, 8);
        code_map_free(&map);
    }
    free(bytes);
}

// Where the second line starts, in code of 256 bytes whose two lines are written with these offsets.
static uint32_t start_of_second_line(uint32_t padding, const char *name, uint64_t first, uint64_t second) {
    char *bytes;
    size_t size;
    FILE *file = open_memstream(&bytes, &size);
    PUT(file, uint32_t, 0x4A695444, 1, 40, 0, padding, 0, 0, 0, 0, 0);
    PUT(file, uint32_t, 2, 32 + 18 + 18);
    PUT(file, uint64_t, 9, 0x1000, 2, 0x1000 + first, 7);
    fwrite("a", 2, 1, file);
    PUT(file, uint64_t, 0x1000 + second, 8);
    fwrite("a", 2, 1, file);
    PUT(file, uint32_t, 0, 56 + (uint32_t)strlen(name) + 1);
    PUT(file, uint64_t, 10, 0, 0x1000, 0x1000, 256, 0);
    fwrite(name, strlen(name) + 1, 1, file);
    fclose(file);

    struct code_map map = {0};
    assert_int_equal(parse_in_pieces(&map, jitdump_parse, bytes, size, size), 0);
    const struct generated_code *code = code_map_find(&map, 0x1000, 10);
    uint32_t start = code->line_count ? code->lines[1].offset : 0;
    code_map_free(&map);
    free(bytes);
    return start;
}

static void jitdump_takes_off_the_bias_only_where_it_was_added(void **state) {
    (void)state;
    const uint32_t v8 = 0xDEADBEEF;
    assert_int_equal(start_of_second_line(0, "exact", 0, 100), 100);
    assert_int_equal(start_of_second_line(0, "exact after a long prologue", 80, 200), 200);
    assert_int_equal(start_of_second_line(0, "as LLVM", 64, 164), 100);
    assert_int_equal(start_of_second_line(0, "ends beyond the code", 80, 300), 236);
    assert_int_equal(start_of_second_line(v8, "JS:*optimised a:1:1", 80, 164), 100);
    assert_int_equal(start_of_second_line(v8, "JS:^baseline a:1:1", 64, 80), 0);
}

static void code_map_agrees_with_a_plain_list(void **state) {
    (void)state;
    enum { COUNT = 300, SPAN = 1 << 22 };
    unsigned short seed[3] = {1, 2, 3};
    struct code_map map = {0};
    const struct generated_code *added[COUNT];
    for (uint64_t index = 0; index < COUNT; index++) {
        struct generated_code code = {.start = nrand48(seed) % SPAN, .time_ns = index, .name = "code"};
        code.size = 1 + (nrand48(seed) >> (10 + nrand48(seed) % 16));
        added[index] = code_map_add(&map, &code);
    }
    for (int round = 0; round < 50000; round++) {
        uint64_t address = nrand48(seed) % SPAN, time_ns = nrand48(seed) % COUNT;
        const struct generated_code *expected = NULL;
        for (size_t index = 0; index < COUNT; index++)
            if (address - added[index]->start < added[index]->size && (!expected || index <= time_ns))
                expected = added[index];
        assert_ptr_equal(code_map_find(&map, address, time_ns), expected);
    }
    code_map_free(&map);
}

static void code_map_drops_only_what_was_replaced(void **state) {
    (void)state;
    struct code_map map = {0};
    code_map_add(&map, &(struct generated_code){.start = 0x1000, .size = 64, .name = "lasting", .flags = 3});
    for (uint64_t time_ns = 1; time_ns <= 1000; time_ns++)
        code_map_add(&map, &(struct generated_code){
                               .start = 0x2000, .size = 64, .time_ns = time_ns, .name = "churning"});
    code_map_drop_replaced(&map, 991);
    assert_int_equal(map.pieces.count, 11);
    assert_int_equal(code_map_find(&map, 0x2010, 991)->time_ns, 991);
    assert_int_equal(code_map_find(&map, 0x2010, 995)->time_ns, 995);
    code_map_drop_replaced(&map, 2000);
    assert_int_equal(map.pieces.count, 2);
    assert_true(map.bytes_used < 2000);
    assert_int_equal(code_map_find(&map, 0x1010, 2000)->flags, 3);
    assert_int_equal(code_map_find(&map, 0x2010, 2000)->time_ns, 1000);
    code_map_free(&map);
}

static void names_of_runtimes_are_taken_apart(void **state) {
    (void)state;
    static const struct {
        const char *given, *function, *file;
        uint32_t line;
    } cases[] = {
        {"JS:*fib /srv/app.js:3:13", "fib", "/srv/app.js", 3},
        {"JS:+'fib /srv/app.js:3:13", "fib", "/srv/app.js", 3},
        {"JS:o*fib /srv/app.js:3:13", "fib", "/srv/app.js", 3},
        {"LazyCompile:~fib /srv/app.js:3", "fib", "/srv/app.js", 3},
        {"JS:^get size /my files/a b.js:7:1", "get size", "/my files/a b.js", 7},
        {"Function:~get size node:internal/url:9:2", "get size", "node:internal/url", 9},
        {"JS:~run file:///srv/app.mjs:4:1", "run", "/srv/app.mjs", 4},
        {"JS:~ /srv/app.js:12:30", "(anonymous app.js:12)", "/srv/app.js", 12},
        {"Eval:~ :1:1", "(anonymous [eval]:1)", "[eval]", 1},
        {"JS:wasm-function[3]-3-turbofan", "wasm-function[3]", NULL, 0},
        {"JS:~Grid(int, char)-12-liftoff", "~Grid(int, char)", NULL, 0},
        {"JS:o+'fib /srv/app.js:3:13", "fib", "/srv/app.js", 3},
        {"JS:~run file:///my%20files/%C3%BC.mjs?v=2:4:1", "run", "/my files/ü.mjs", 4},
        {"JS:~", "(anonymous)", NULL, 0},
        {"Builtin:ArrayMap", "Builtin:ArrayMap", NULL, 0},
        {"RegExp:a b:1:2", "RegExp:a b:1:2", NULL, 0},
        {"RegExp.> src: 'a+' flags: 'g'", "RegExp:a+", NULL, 0},
        {"int32 [Shop] Cart::Sum(int32)[OptimizedTier1]", "Cart::Sum(int32)", NULL, 0},
        {"instance class [Lib]Item[] [Shop] List`1[T]::All(int32[])", "List`1[T]::All(int32[])", NULL, 0},
        {"stub ReportStubBlock<Unknown>", "stub ReportStubBlock<Unknown>", NULL, 0},
        {"$lists:map/2", "lists:map/2", NULL, 0},
        {"lists:map/2-CodeInfoPrologue", "lists:map/2", NULL, 0},
        {"Function::call(int)", "Function::call(int)", NULL, 0},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        struct jit_name name = jit_name_split(cases[index].given);
        assert_string_equal(name.function, cases[index].function);
        assert_string_equal(name.file ? name.file : "-", cases[index].file ? cases[index].file : "-");
        assert_int_equal(name.line, cases[index].line);
        jit_name_free(&name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(perf_map_reads_every_spelling_in_any_pieces),
        cmocka_unit_test(jitdump_follows_code_that_moves_or_is_replaced),
        cmocka_unit_test(jitdump_takes_off_the_bias_only_where_it_was_added),
        cmocka_unit_test(code_map_agrees_with_a_plain_list),
        cmocka_unit_test(code_map_drops_only_what_was_replaced),
        cmocka_unit_test(names_of_runtimes_are_taken_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
