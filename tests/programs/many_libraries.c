// many_libraries HOW COUNT: loads ./lib0.so and so on, and prints the CPU microseconds of the part named HOW.
// Built with -DLIBRARY it is that library.
#include "burn.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef LIBRARY
#ifndef NAME
#define NAME answer
#endif
void NAME(void) { BURN(40); }
#else
static void *load(int number) {
    char path[32];
    snprintf(path, sizeof path, "./lib%d.so", number);
    void *library = dlopen(path, RTLD_NOW);
    if (!library) exit(1);
    return library;
}

int main(int argc, char **argv) {
    static void *libraries[10000];
    if (argc != 3) return 2;
    const char *how = argv[1];
    int count = atoi(argv[2]);
    clock_t start = clock();
    for (int number = 0; number < count; number++) {
        libraries[number] = load(number);
        if (strcmp(how, "dlsym") == 0 && !dlsym(libraries[number], "answer")) return 1;
    }
    if (strcmp(how, "dlsym") != 0 && strcmp(how, "dlopen") != 0) start = clock();
    for (int number = 0; number < count; number++) {
        if (strcmp(how, "oldest-first") == 0) dlclose(libraries[number]);
        if (strcmp(how, "newest-first") == 0) dlclose(libraries[count - 1 - number]);
        if (strcmp(how, "cycles") == 0) dlclose(load(count));
        if (strcmp(how, "reopen") == 0) dlclose(load(number));
    }
    // The two libraries after the others take turns at one address.
    for (int turn = 0; turn < 2 && strcmp(how, "run") == 0; turn++) {
        void *library = load(count + turn);
        ((void (*)(void))dlsym(library, turn ? "second" : "first"))();
        dlclose(library);
    }
    printf("%ld\n", (long)(clock() - start));
}
#endif
