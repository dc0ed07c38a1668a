// Puts hooks directly in front of libc's functions.
//
// The library exports nothing. It changes libc's symbol table in memory, so that whoever asks for a function
// of libc gets the hook: by dlsym on any handle, or from RTLD_DEEPBIND code. A library's own `signal` is left
// alone, a sanitizer's wrapper stays in front, and what this libc lacks has no hook.
#ifndef TICKPROF_BINDING_REDIRECT_H
#define TICKPROF_BINDING_REDIRECT_H

#include "binding/exports.h"

// For the constructor, like the next five and in this order.
bool redirect_start(void);

// libc's own function, where it has no hook; or NULL.
#define LIBC(name) ((__typeof__(&(name)))redirect_find_in_libc(#name))
void *redirect_find_in_libc(const char *name);

// Hooks that are added from now on wrap the earlier ones.
void redirect_begin_layer(void);

// Hooks a function and its aliases, and returns what the hook must call. NULL where libc lacks it. A name
// that ends in "@" means the version for old programs, where that is another function. `name` must last. With
// no hook, this only finds the function.
void *redirect_add(const char *name, void *hook);

// The same for a function of an allocator, be that libc's or another loaded module's. libc and the loader
// call those as any module does, so their calls get the hook too. Aliases keep the hook that came first, and
// so stay equal. With `spares_own_calls`, the module's calls of its own function pass the hook by.
void *redirect_add_in_allocator(const struct dl_phdr_info *module, const char *name, void *hook,
                                bool spares_own_calls);

// Makes the hooks take effect in the modules that are loaded. False if their tables cannot be written.
bool redirect_loaded_modules(void);

// Copying all pages of libc's table would cost a short process a tenth of its time, so only the symbols that
// loaded modules name are changed at the start. Call this before anything else can be looked up, and before a
// second thread or a seccomp filter could get in its way.
void redirect_every_symbol(void);

// libc's own function, hooked or not.
void *redirect_find_unhooked(const char *name);

// Whether no module after the caller's, but libc, defines this name. Takes the loader's lock.
bool redirect_is_next_in_libc(const char *name, const void *caller);

#endif
