#include "hooks/exec.h"

#include "hooks/hook.h"
#include "process/children.h"

#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

static int start_execve(struct launch *launch, char *const *environment) {
    NEXT(execve)(launch->target.path, launch->target.arguments, environment);
    return errno;
}

static int start_execvpe(struct launch *launch, char *const *environment) {
    NEXT(execvpe)(launch->target.path, launch->target.arguments, environment);
    return errno;
}

static int start_execveat(struct launch *launch, char *const *environment) {
    const struct inspect_target *target = &launch->target;
    NEXT(execveat)(target->directory, target->path, target->arguments, environment, *(int *)launch->context);
    return errno;
}

static int start_fexecve(struct launch *launch, char *const *environment) {
    NEXT(fexecve)(launch->target.directory, launch->target.arguments, environment);
    return errno;
}

static int fail_with(int error) {
    errno = error;
    return -1;
}

static int execute(const char *path, bool search, char *const *arguments, char *const *environment) {
    struct launch launch = {.target = {AT_FDCWD, path, search, NULL, arguments, environment},
                            .start = search ? start_execvpe : start_execve};
    return fail_with(children_launch(&launch));
}

int hooks_execve(const char *path, char *const *arguments, char *const *environment) {
    return execute(path, false, arguments, environment);
}

int hooks_execveat(int directory, const char *path, char *const *arguments, char *const *environment,
                   int flags) {
    struct launch launch = {.target = {directory, path, false, NULL, arguments, environment},
                            .start = start_execveat,
                            .context = &flags};
    return fail_with(children_launch(&launch));
}

HOOK int execve(const char *path, char *const arguments[], char *const environment[]) {
    return execute(path, false, arguments, environment);
}

HOOK int execv(const char *path, char *const arguments[]) { return execute(path, false, arguments, environ); }

HOOK int execvpe(const char *file, char *const arguments[], char *const environment[]) {
    return execute(file, true, arguments, environment);
}

HOOK int execvp(const char *file, char *const arguments[]) { return execute(file, true, arguments, environ); }

HOOK int execveat(int directory, const char *path, char *const arguments[], char *const environment[],
                  int flags) {
    return hooks_execveat(directory, path, arguments, environment, flags);
}

HOOK int fexecve(int descriptor, char *const arguments[], char *const environment[]) {
    if (descriptor < 0 || !environment) return NEXT(fexecve)(descriptor, arguments, environment);
    struct launch launch = {.target = {descriptor, "", false, NULL, arguments, environment},
                            .start = start_fexecve};
    return fail_with(children_launch(&launch));
}

enum list_form { LIST_PLAIN, LIST_SEARCHES, LIST_HAS_ENVIRONMENT };

static int execute_list(enum list_form form, const char *path, const char *first, va_list rest) {
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(counted, const char *)) count++;
    va_end(counted);

    char *arguments[count];
    arguments[0] = (char *)first;
    for (size_t index = 1; index < count; index++) arguments[index] = va_arg(rest, char *);
    char *const *environment = form == LIST_HAS_ENVIRONMENT ? va_arg(rest, char *const *) : environ;
    return execute(path, form == LIST_SEARCHES, arguments, environment);
}

#define LIST_HOOK(name, form)                                                                                \
    HOOK int name(const char *path, const char *first, ...) {                                                \
        va_list rest;                                                                                        \
        va_start(rest, first);                                                                               \
        int result = execute_list(form, path, first, rest);                                                  \
        va_end(rest);                                                                                        \
        return result;                                                                                       \
    }

LIST_HOOK(execl, LIST_PLAIN)
LIST_HOOK(execlp, LIST_SEARCHES)
LIST_HOOK(execle, LIST_HAS_ENVIRONMENT)
