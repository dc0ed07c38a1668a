// Runs the Lua source in argv[1] through LuaJIT's library, and then works by itself for argv[2] ms.
#include "burn.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
    void *library = dlopen("libluajit-5.1.so.2", RTLD_NOW);
    if (!library || argc != 3) return 1;
    void *(*new_state)(void) = dlsym(library, "luaL_newstate");
    void (*open_libraries)(void *) = dlsym(library, "luaL_openlibs");
    int (*load)(void *, const char *) = dlsym(library, "luaL_loadstring");
    int (*call)(void *, int, int, int) = dlsym(library, "lua_pcall");
    void *state = new_state();
    open_libraries(state);
    if (load(state, argv[1]) || call(state, 0, 0, 0)) return 2;
    BURN(number(argv[2]));
}
