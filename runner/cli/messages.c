#include "cli/messages.h"

#include "base/memory.h"
#include "base/text.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((format(printf, 1, 0))) static void print_message(const char *format, va_list arguments) {
    char *message;
    if (vasprintf(&message, format, arguments) < 0) memory_exhausted();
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

static pid_t watched_pid;

// A helper's end is for its parent to judge. A thread of the program may be held in a stop, so a full pipe
// must not keep this waiting.
static void fail_for_memory(void) {
    static const char message[] = "tickprof: out of memory; `ulimit -v` or `ulimit -d` may be too low\n";
    if (getpid() != watched_pid) return;
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) == 1)
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_TICKPROF_FAILED);
}

void cli_watch_memory(void) {
    watched_pid = getpid();
    memory_on_exhaustion(fail_for_memory);
}

void cli_warn_of_repetition(const char *const *paths) {
    if (paths[0]) cli_message("%s and %s hold the same run, which is counted twice", paths[0], paths[1]);
}
