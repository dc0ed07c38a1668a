// Tells from a function's instructions whether it was compiled without optimisation. DWARF would not do: such
// builds often have none, and clang does not name its flags there.
//
// Without optimisation every variable lives on the stack. So arguments are only copied, no register carries a
// value into or around a loop, and many instructions touch the frame. A frame pointer says nothing either
// way.
#ifndef TICKPROF_ARCH_UNOPTIMISED_H
#define TICKPROF_ARCH_UNOPTIMISED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// `code` is one whole function. False when in doubt.
bool unoptimised_matches(const uint8_t *code, size_t size);

#endif
