#include "cli/cli.h"

#include "base/text.h"

#include <dirent.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

int cli_bad_option(int result, char **argv) {
    // Inside a cluster such as -xq, optind has not moved on, and the word before it is another option.
    const char *word = argv[optind - 1];
    bool is_long = strncmp(word, "--", 2) == 0;
    bool has_unwanted_value = result == '?' && is_long && optopt && strchr(word, '=');
    bool next_is_cluster = argv[optind] && argv[optind][0] == '-' && argv[optind][1] != '-';
    if (result == '?' && optopt && (!has_unwanted_value || (next_is_cluster && strchr(argv[optind], optopt))))
        is_long = has_unwanted_value = false;

    const char short_option[] = {'-', (char)optopt, '\0'};
    const char *option = is_long ? word : short_option;
    int length = (int)strcspn(option, is_long ? "=" : "");
    if (result == ':' || has_unwanted_value)
        return cli_fail("option '%.*s' %s; see `tickprof %s --help`", length, option,
                        has_unwanted_value ? "takes no value" : "needs a value", argv[0]);
    return cli_fail("unknown option '%.*s'; see `tickprof %s --help`", length, option, argv[0]);
}

bool cli_check_folder(const char *option, const char *path) {
    DIR *folder = opendir(path);
    if (!folder) {
        cli_message("cannot read %s '%s': %m", option, path);
        return false;
    }
    closedir(folder);
    return true;
}

void cli_warn_of_repetition(const char *const *paths) {
    if (paths[0]) cli_message("%s and %s hold the same run, which is counted twice", paths[0], paths[1]);
}
