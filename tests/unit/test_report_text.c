#include "base/memory.h"
#include "base/text.h"
#include "code/symbols/demangle.h"
#include "query/namesakes.h"
#include "query/short_name.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void expect(char *actual, const char *expected) {
    assert_string_equal(actual, expected);
    free(actual);
}

static void controls_and_invalid_bytes_are_escaped(void **state) {
    (void)state;
    const char right_to_left_override[] = {'\xe2', '\x80', '\xae', 0};
    expect(text_escape("\033[2J\n\t\177"), "\\x1b[2J\\x0a\\x09\\x7f");
    expect(text_escape("\xc2\x9b"), "\\xc2\\x9b"); // CSI as one character.
    expect(text_escape(right_to_left_override), "\\xe2\\x80\\xae");
    expect(text_escape("\xe2\x80\xa8"), "\\xe2\\x80\\xa8"); // A line separator.
    expect(text_escape("\xc0\x9b"), "\\xc0\\x9b");          // An overlong escape.
    expect(text_escape("\xed\xa0\x80"), "\\xed\\xa0\\x80"); // A surrogate.
    expect(text_escape("\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80");
    expect(text_escape("x\xe6\x97"), "x\\xe6\\x97");
}

static void ordinary_text_stays_and_is_measured_in_columns(void **state) {
    (void)state;
    expect(text_escape("größe 日本 a\\b"), "größe 日本 a\\b");
    assert_int_equal(text_width("größe 日本"), 10);
    assert_int_equal(text_width("e\xcc\x81"), 1);
    assert_int_equal(text_width("\033"), 4);
}

static void long_text_is_cut_between_characters(void **state) {
    (void)state;
    expect(text_fit("abcdef", 6), "abcdef");
    expect(text_fit("abcdefg", 6), "abc...");
    expect(text_fit("日本語日本語", 8), "日本...");
    expect(text_fit("\033\033\033", 10), "\\x1b...");
}

static void numbers_are_readable(void **state) {
    (void)state;
    assert_string_equal(text_duration(4000000).text, "4.0 ms");
    assert_string_equal(text_duration(12000).text, "0.012 ms");
    assert_string_equal(text_duration(999990000).text, "1.00 s");
    assert_string_equal(text_percent(99999, 100000).text, "99.9%");
    assert_string_equal(text_percent(0, 0).text, "0.0%");
    assert_string_equal(text_count(1234567).text, "1,234,567");
    assert_string_equal(text_count(-123).text, "-123");
    assert_string_equal(text_signal(11).text, "SIGSEGV");
    assert_string_equal(text_signal(40).text, "signal 40");
}

static void names_lose_their_least_useful_parts_first(void **state) {
    (void)state;
    const char *name =
        "void ns::Table<std::pair<int, std::vector<char> > >::put<long>(std::map<int, int>&) const";
    expect(short_name_fit(name, 200), name);
    expect(short_name_fit(name, 80), "void ns::Table<std::pair<...> >::put<long>(std::map<int, int>&) const");
    expect(short_name_fit(name, 60), "void ns::Table<...>::put<...>(std::map<...>&) const");
    expect(short_name_fit(name, 40), "ns::Table<...>::put<...>(...) const");
    expect(short_name_fit(name, 14), "ns::Table::put");
    expect(short_name_fit(name, 13), "...Table::put");
    expect(short_name_fit(name, 8), "...put");
    expect(short_name_fit("sorting::ByKey::operator()(Item const&) const", 12), "...ByKey()");
    expect(short_name_fit("a_long_name_in_plain_c", 10), "a_long_...");
}

static void bare_names_keep_operators_and_other_languages(void **state) {
    (void)state;
    expect(short_name_bare("bool std::operator< <char>(char const*)"), "std::operator< ");
    expect(short_name_bare("std::less<int>::operator()(int, int) const"), "std::less::operator()");
    expect(short_name_bare("Ptr<int>::operator->()"), "Ptr::operator->");
    expect(short_name_bare("operator new(unsigned long)"), "operator new");
    expect(short_name_bare("(anonymous namespace)::f(int) [clone .cold]"), "(anonymous namespace)::f");
    expect(short_name_bare("inflate.part.0"), "inflate");
    expect(short_name_bare("<Vec<T> as Drop>::drop"), "<Vec as Drop>::drop");
    expect(short_name_bare("main.(*Server).run"), "main.(*Server).run");
    expect(short_name_bare("outer.<locals>.inner"), "outer.<locals>.inner");
    expect(short_name_bare("[incomplete stack]"), "[incomplete stack]");
    expect(short_name_bare("f<<<((("), "f<<<(((");
}

static void folded_functions_keep_their_number(void **state) {
    (void)state;
    const char *name = "void a::decode<int>(int) | void a::hash<int>(int) | +7";
    expect(short_name_bare(name), "a::decode | a::hash | +7");
    expect(short_name_fit(name, 16), "a::decode | +8");
}

static void namesakes_stay_distinct_at_every_width(void **state) {
    (void)state;
    const char *const names[] = {
        "void ns::Table<std::pair<int, float> >::put<long>(std::map<int, int>&)",
        "void ns::Table<std::pair<int, double> >::put<long>(std::map<int, int>&)",
        "void ns::Table<std::pair<int, double> >::put<long>(std::map<int, int>&) const",
        "void ns::Table<std::pair<int, double> >::put<long>(std::map<int, int>&, int)",
        "other::Table::put()",
        "other::Table::put(int)",
        "main::{lambda(int)#1}::operator()(int) const",
        "main::{lambda(int)#2}::operator()(int) const",
    };
    struct namesakes *namesakes = namesakes_create();
    for (size_t index = 0; index < COUNT_OF(names); index++)
        namesakes_add(namesakes, names[index], strlen(names[index]));
    for (size_t columns = 8; columns < 90; columns++) {
        char *fitted[COUNT_OF(names)];
        for (size_t index = 0; index < COUNT_OF(names); index++) {
            fitted[index] = namesakes_fit(namesakes, names[index], columns);
            assert_true(text_width(fitted[index]) <= columns);
            for (size_t other = 0; other < index; other++)
                assert_string_not_equal(fitted[index], fitted[other]);
        }
        for (size_t index = 0; index < COUNT_OF(names); index++) free(fitted[index]);
    }
    expect(namesakes_fit(namesakes, names[0], 30), "ns::Table::put [float]");
    expect(namesakes_fit(namesakes, names[7], 20), "main::{lambda#2}");
    expect(namesakes_brief(namesakes, names[2]), "ns::Table::put [double, map&, const]");
    namesakes_free(namesakes);
}

static char *repeat(const char *head, const char *part, size_t count, const char *tail) {
    struct memory_stream text;
    memory_stream_open(&text);
    fputs(head, text.file);
    while (count--) fputs(part, text.file);
    fputs(tail, text.file);
    return memory_stream_close(&text);
}

// Each parameter is a pair of the one before.
static char *doubling_name(int levels) {
    struct memory_stream text;
    memory_stream_open(&text);
    fputs("_Z1f1pIiiE", text.file);
    for (int level = 0; level < levels; level++) {
        char digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[level];
        fprintf(text.file, "S_IS%c_S%c_E", digit, digit);
    }
    return memory_stream_close(&text);
}

static void demangling_is_bounded(void **state) {
    (void)state;
    char *wide = repeat("_Z1f", "5thing", 900, "i"), *text = demangle(wide);
    assert_int_equal(strlen(text), strlen("f(int)") + 900 * strlen("thing, "));
    char *deep = repeat("_Z1f", "P", 200000, "i"), *many = repeat("_Z1f", "1aIRT_E", 30000, "");
    char *huge = doubling_name(14), *endless = doubling_name(35), *abridged = demangle(huge);
    assert_null(demangle(deep));
    assert_null(demangle(many));
    assert_null(demangle(endless));
    assert_true(strlen(abridged) < 1000 && strncmp(abridged, "f(p<int, int>, ", 15) == 0);
    char *texts[] = {wide, text, deep, many, huge, endless, abridged};
    for (size_t index = 0; index < COUNT_OF(texts); index++) free(texts[index]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls_and_invalid_bytes_are_escaped),
        cmocka_unit_test(ordinary_text_stays_and_is_measured_in_columns),
        cmocka_unit_test(long_text_is_cut_between_characters),
        cmocka_unit_test(numbers_are_readable),
        cmocka_unit_test(names_lose_their_least_useful_parts_first),
        cmocka_unit_test(bare_names_keep_operators_and_other_languages),
        cmocka_unit_test(folded_functions_keep_their_number),
        cmocka_unit_test(namesakes_stay_distinct_at_every_width),
        cmocka_unit_test(demangling_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
