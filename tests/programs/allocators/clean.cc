// usage: clean [FILES]. Uses what libc and libstdc++ keep blocks for, and frees all of its own. With an
// argument it leaks a string, and that many files with their buffers.
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <iostream>
#include <pwd.h>
#include <thread>

extern "C" __attribute__((noinline)) void leaks(int files) {
    puts(strdup("leaked"));
    while (files--) fgetc(fopen("/dev/zero", "r"));
}

int main(int count, char **arguments) {
    setlocale(LC_ALL, "C.UTF-8");
    setenv("CLEAN", "1", 1);
    std::ios::sync_with_stdio(false);
    std::thread([] { printf("%d\n", getpwuid(0) != nullptr); }).join();
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    std::cout << dlclose(library) << dlopen("no such library", RTLD_NOW) << std::endl;
    if (count > 1) leaks(atoi(arguments[1]));
}
