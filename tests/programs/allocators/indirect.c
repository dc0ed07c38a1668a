// Has others allocate for it: libc, the loader, and a plugin, which is this file with -DPLUGIN. A function
// whose name starts with `keeps` leaks what it gets, and one with `returns` gives all of it back by another
// way.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAMED __attribute__((noinline))
#define MUST(condition) ((condition) ? (void)0 : abort())

enum { SIZE = 100000 };

#ifdef PLUGIN
__thread char large_variable[SIZE];

char *variable_of_thread(void) { return large_variable; }

NAMED void keeps_in_plugin(void) { MUST(malloc(SIZE)); }

NAMED void returns_in_plugin(void) { free(realloc(calloc(1, SIZE / 2), SIZE / 2)); }
#else
static char text[SIZE];
static void *plugin;

NAMED void keeps_asprintf(void) {
    char *copy;
    MUST(asprintf(&copy, "%s", text) == SIZE - 1);
}

NAMED void returns_getline(void) {
    FILE *file = fmemopen(text, SIZE - 1, "r");
    size_t size = 1;
    char *line = malloc(size);
    MUST(getline(&line, &size, file) == SIZE - 1);
    free(line);
    fclose(file);
}

NAMED void returns_through_table(void) {
    static void *(*volatile allocate)(size_t) = malloc;
    void (*release)(void *) = dlsym(RTLD_DEFAULT, "free");
    release(allocate(SIZE));
}

// The loader allocates the variable, and frees it with the thread's stack.
NAMED void *returns_with_thread(void *unused) {
    MUST(((char *(*)(void))dlsym(plugin, "variable_of_thread"))());
    return unused;
}

static void run_thread(void) {
    static char stack[1 << 18] __attribute__((aligned(64)));
    pthread_attr_t attributes;
    pthread_t thread;
    MUST(pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, sizeof stack) == 0);
    MUST(pthread_create(&thread, &attributes, returns_with_thread, NULL) == 0 &&
         pthread_join(thread, NULL) == 0);
}

int main(int count, char **arguments) {
    MUST(count == 3);
    memset(text, 'x', SIZE - 1);
    MUST(plugin = dlopen(arguments[1], RTLD_LAZY | (strcmp(arguments[2], "deep") ? 0 : RTLD_DEEPBIND)));
    ((void (*)(void))dlsym(plugin, "keeps_in_plugin"))();
    ((void (*)(void))dlsym(plugin, "returns_in_plugin"))();
    keeps_asprintf();
    returns_getline();
    returns_through_table();
    run_thread();
}
#endif
