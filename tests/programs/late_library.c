// Works, loads the library that it is given, and works on.
#include "burn.h"

#include <dlfcn.h>

int main(int count, char **arguments) {
    BURN(100);
    if (!dlopen(arguments[count - 1], RTLD_NOW)) return 1;
    BURN(100);
    return 0;
}
