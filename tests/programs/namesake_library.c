// A library whose constructor works in a function that is named like one of the preload's.
#include "burn.h"

#include <errno.h>
#include <string.h>

NOINLINE static void mask_change_real(void) { BURN(100); }

// The runner has it preloaded too.
__attribute__((constructor)) static void on_load(void) {
    if (strcmp(program_invocation_short_name, "true") == 0) mask_change_real();
}
