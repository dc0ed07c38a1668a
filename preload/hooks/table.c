#include "hooks/table.h"

#include "binding/next.h"
#include "binding/redirect.h"

// The C names differ from the symbols, for which libc's headers have other types.
#define DECLARE_AS(name, symbol) extern __attribute__((visibility("hidden"))) void name(void) __asm__(symbol);
#define DECLARE(name) DECLARE_AS(hook_##name, #name)
#define DECLARE_JUMP(name) DECLARE_AS(hook_##name, "jump_" #name)
#define DECLARE_OLD(name) DECLARE_AS(hook_old_##name, "old_" #name)
NEXT_HOOKS(DECLARE)
NEXT_JUMP_HOOKS(DECLARE_JUMP)
NEXT_OLD_HOOKS(DECLARE_OLD)

// Calls rather than a table of pointers, which the loader would have to relocate at each start.
#define ADD(name) next_functions[NEXT_##name] = redirect_add(#name, (void *)hook_##name);
#define ADD_OLD(name) next_functions[NEXT_old_##name] = redirect_add(#name "@", (void *)hook_old_##name);

void table_add_hooks(void) {
    redirect_begin_layer();
    NEXT_HOOKS(ADD)
    NEXT_JUMP_HOOKS(ADD)
    NEXT_OLD_HOOKS(ADD_OLD)
}
