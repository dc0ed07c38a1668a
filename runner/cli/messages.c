#include "cli/messages.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((format(printf, 1, 0))) static void print_message(const char *format, va_list arguments) {
    char *message;
    if (vasprintf(&message, format, arguments) < 0) abort();
    char *safe = text_escape(message);
    fprintf(stderr, "tickprof: %s\n", safe);
    free(safe);
    free(message);
}

void cli_message(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

int cli_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    return EXIT_TICKPROF_FAILED;
}

bool cli_refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    return false;
}

void cli_warn_of_repetition(const char *const *paths) {
    if (paths[0]) cli_message("%s and %s hold the same run, which is counted twice", paths[0], paths[1]);
}
