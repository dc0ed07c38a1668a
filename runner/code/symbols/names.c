#include "code/symbols/names.h"

#include "base/memory.h"
#include "code/symbols/demangle.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define FORTRAN_PREFIX "__"
#define FORTRAN_INFIX "_MOD_"

// gfortran writes names in lower case, so the infix cannot be part of one.
static char *demangle_fortran(const char *name) {
    if (strncmp(name, FORTRAN_PREFIX, strlen(FORTRAN_PREFIX)) != 0) return NULL;
    const char *module = name + strlen(FORTRAN_PREFIX), *infix = strstr(module, FORTRAN_INFIX);
    if (!infix || infix == module) return NULL;
    return memory_format("%.*s::%s", (int)(infix - module), module, infix + strlen(FORTRAN_INFIX));
}

char *symbol_demangle(const char *name) {
    char *demangled = demangle(name);
    return demangled ? demangled : demangle_fortran(name);
}

char *symbol_shown_name(const char *name) {
    char *plain = memory_copy_string(name);
    char *version = *plain ? strchr(plain + 1, '@') : NULL;
    if (version && !strchr(plain, '/')) *version = '\0'; // With a slash it is a Go import path.
    char *demangled = symbol_demangle(plain);
    if (!demangled) return plain;
    free(plain);
    return demangled;
}

// Whether the text is nothing but such suffixes and their numbers.
static bool is_clone_suffix(const char *text) {
    static const char *const words[] = {"cold",     "constprop", "isra",       "llvm",       "part",
                                        "lto_priv", "__uniq",    "localalias", "specialized"};
    while (*text == '.') {
        size_t length = strcspn(++text, "."), index = 0;
        while (index < COUNT_OF(words) &&
               (strlen(words[index]) != length || strncmp(text, words[index], length) != 0))
            index++;
        if (index == COUNT_OF(words)) return false;
        text += length;
        while (text[0] == '.' && text[1] >= '0' && text[1] <= '9') text += 1 + strspn(text + 1, "0123456789");
    }
    return !*text;
}

char *symbol_without_clone(const char *name) {
    const char *suffix = strchr(name, '.'), *demangled = strstr(name, " [clone .");
    while (suffix && !is_clone_suffix(suffix)) suffix = strchr(suffix + 1, '.');
    if (demangled) suffix = demangled;
    return memory_format("%.*s", (int)(suffix && suffix != name ? (size_t)(suffix - name) : strlen(name)),
                         name);
}

char *symbol_source_name(const char *name) {
    char *whole = symbol_without_clone(name);
    char *shown = symbol_shown_name(whole);
    free(whole);
    return shown;
}
