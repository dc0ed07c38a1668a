// What each file of hooks needs. Where such a file has a header, that has what its hooks share with others,
// above all with the hook of syscall(). Results and errno are then as from libc.
#ifndef TICKPROF_HOOKS_HOOK_H
#define TICKPROF_HOOKS_HOOK_H

#include "base/state.h"
#include "binding/next.h"
#include "binding/redirect.h"

// Marks a hook, which has the name of libc's function and an entry in binding/next.h. It serves that
// function's aliases too, such as mmap64. Nothing calls it before the constructor has bound it.
#define HOOK __attribute__((used))

#endif
