// Where a view goes, and the lines of prose on it. All text is escaped on its way out.
#ifndef TICKPROF_OUTPUT_PAGE_H
#define TICKPROF_OUTPUT_PAGE_H

#include <stdbool.h>
#include <stdio.h>

enum page_format { PAGE_TEXT, PAGE_CSV, PAGE_JSON };

struct page {
    FILE *out;
    enum page_format format;
    size_t columns; // What lines should fit into, or 0 for any width.
    bool has_bars, has_colour, has_unicode;
    size_t row_limit;                  // Or 0 for none.
    void (*on_note)(const char *text); // Gets the notes for which CSV or an export has no room.
};

// Wrapped between words.
void page_print_line(const struct page *page, const char *format, ...) __attribute__((format(printf, 2, 3)));

// The same, cut off at the page's width or at two lines' worth: for a line that ends in a command or a name.
void page_print_short_line(const struct page *page, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void page_print_blank_line(const struct page *page);

#endif
