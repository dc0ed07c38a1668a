#include "output/page.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MIN_COLUMNS 20
#define DEFAULT_SHORT_LINE_COLUMNS 200
#define HANGING_INDENT "    "

__attribute__((format(printf, 2, 0))) static char *format_line(size_t max_columns, const char *format,
                                                               va_list arguments) {
    char *line;
    if (vasprintf(&line, format, arguments) < 0) memory_exhausted();
    char *safe = text_fit(line, max_columns);
    free(line);
    return safe;
}

// A word that is longer than the page stays whole.
static void print_wrapped(const struct page *page, char *line) {
    size_t used = 0;
    for (char *word = line, *end; *word; word = end) {
        end = word + strspn(word, " ");
        end += strcspn(end, " ");
        char following = *end;
        *end = '\0';
        if (used && used + text_width(word) > MAX(page->columns, MIN_COLUMNS)) {
            fputs("\n" HANGING_INDENT, page->out);
            used = strlen(HANGING_INDENT);
            word += strspn(word, " ");
        }
        fputs(word, page->out);
        used += text_width(word);
        *end = following;
    }
}

void page_print_line(const struct page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = format_line(SIZE_MAX, format, arguments);
    va_end(arguments);
    if (page->columns) print_wrapped(page, line);
    fprintf(page->out, "%s\n", page->columns ? "" : line);
    free(line);
}

void page_print_short_line(const struct page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = format_line(page->columns ? MAX(page->columns, MIN_COLUMNS) : DEFAULT_SHORT_LINE_COLUMNS,
                             format, arguments);
    va_end(arguments);
    fprintf(page->out, "%s\n", line);
    free(line);
}

void page_print_blank_line(const struct page *page) { fputc('\n', page->out); }
