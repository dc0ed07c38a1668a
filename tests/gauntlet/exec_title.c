// Sets process titles as servers do, over the arguments and the environment, up to one that fills them all.
// Each reads back the same, also after an exec with few variables or none.
// expect: titled_work
#include "burn.h"

#include <elf.h>
#include <sys/auxv.h>

WORK(titled_work)

static char shown[1 << 17];

static size_t read_shown(const char *path) {
    int descriptor = open(path, O_RDONLY);
    ssize_t size = read(descriptor, shown, sizeof shown);
    CHECK(size >= 0 && close(descriptor) == 0);
    return (size_t)size;
}

// The strings must follow each other. Returns their end.
static char *end_of(char **strings, char *next) {
    for (; *strings; next += strlen(*strings++) + 1) CHECK(*strings == next);
    return next;
}

// Go finds it behind the environment's NULL.
static void check_auxiliary_vector(void) {
    char **variable = environ;
    while (*variable++) continue;
    const Elf64_auxv_t *entry = (const Elf64_auxv_t *)variable;
    while (entry->a_type != AT_NULL && entry->a_type != AT_RANDOM) entry++;
    CHECK(entry->a_un.a_val == getauxval(AT_RANDOM));
}

// What the kernel shows behind the last byte that is not NUL depends on its version.
static size_t without_last_nuls(const char *text, size_t size) {
    while (size && !text[size - 1]) size--;
    return size;
}

static void set_titles(char **arguments) {
    char *start = arguments[0], *variables = end_of(arguments, start), *end = end_of(environ, variables);
    check_auxiliary_vector();
    size_t own_size = without_last_nuls(variables, (size_t)(end - variables));
    CHECK(without_last_nuls(shown, read_shown("/proc/self/environ")) == own_size);
    CHECK(memcmp(shown, variables, own_size) == 0);

    size_t room = (size_t)(end - start), lengths[] = {1, room / 2, room - 1, room};
    for (size_t index = 0; index < sizeof lengths / sizeof *lengths; index++) {
        memset(start, 0, room);
        memset(start, 'x', lengths[index]);
        size_t size = read_shown("/proc/self/cmdline");
        printf("%zu of %zu bytes: %zu\n", lengths[index], room, without_last_nuls(shown, size));
    }
    CHECK(fflush(stdout) == 0);
}

int main(int argc, char **argv) {
    char *none[] = {NULL},
         *some[] = {"A=1", "ASAN_OPTIONS=a=1", "LD_PRELOAD=", "ASAN_OPTIONS=b=2", "Z=", NULL};
    if (argc > 1) {
        set_titles(argv);
        return 0;
    }
    for (int index = 0; index < 2; index++) {
        pid_t child = fork();
        if (child == 0) _exit(execle(argv[0], "server", "child", NULL, index ? some : none));
        CHECK(wait_for(child) == 0);
    }
    CHECK(end_of(environ, end_of(argv, argv[0])));
    titled_work(NULL);
    say("ok");
}
