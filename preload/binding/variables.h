// Puts an allocator's hooks into variables that no relocation names. A block that went back through a pointer
// to the real `free` would look leaked.
//
// The loader has such pointers. So may any module, if a library with -z initfirst has taken the preload's
// place and other constructors have run, which companions/heap/first_place.c can nearly always prevent.
#ifndef TICKPROF_BINDING_VARIABLES_H
#define TICKPROF_BINDING_VARIABLES_H

#include "binding/unprotect.h"

void variables_rebind(const struct dl_phdr_info *module, struct unprotected *relro);

#endif
