// Prints each name among its arguments that does not resolve to one of tickprof's hooks.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments) {
    for (int index = 1; index < count; index++) {
        Dl_info found;
        if (!dladdr(dlsym(RTLD_DEFAULT, arguments[index]), &found) || !strstr(found.dli_fname, "libtickprof"))
            puts(arguments[index]);
    }
}
