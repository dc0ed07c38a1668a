// Text for a terminal: the program's words made harmless, and numbers made readable.
#ifndef TICKPROF_BASE_TEXT_H
#define TICKPROF_BASE_TEXT_H

#include <stddef.h>
#include <stdint.h>

// A copy to free, in which each byte of a control character, a change of writing direction or invalid UTF-8
// is written as \xNN. All other text stays as it is.
char *text_escape(const char *text);

// The same, with "..." in place of what goes beyond `max_columns`, which is at least 3.
char *text_fit(const char *text, size_t max_columns);

// The same, with "..." in place of the beginning.
char *text_fit_end(const char *text, size_t max_columns);

// As text_escape, but leaves the control characters for which JSON has escapes of its own.
char *text_escape_for_json(const char *text);

// The longest end of the text that fits once it is escaped.
const char *text_tail(const char *text, size_t max_columns);

// The columns that text takes once it is escaped.
size_t text_width(const char *text);

// Returned by value, so that `text_duration(ns).text` can be an argument of printf.
struct short_text {
    char text[48];
};

struct short_text text_duration(int64_t ns);                 // "1.25 s", "4.0 ms"
struct short_text text_fine_duration(int64_t ns);            // The same, and "12.5 us", "80 ns"
struct short_text text_real(double value);                   // "3", "0.25", "1e+20"
struct short_text text_percent(int64_t part, int64_t whole); // "12.5%"; only the whole is "100.0%"
struct short_text text_count(int64_t count);                 // "12,345"
struct short_text text_signal(int64_t number);               // "SIGSEGV", "signal 40"

// "s", unless the count is one.
const char *text_plural(int64_t count);

#endif
