// The one place that picks the CPU. A neutral header in any arch/ folder gets its counterpart for this CPU,
// such as x86_64/NAME.h beside it, with `#include ARCH_HEADER(NAME)`.
#ifndef TICKPROF_COMMON_ARCH_SELECT_H
#define TICKPROF_COMMON_ARCH_SELECT_H

#define ARCH_QUOTE(path) #path

// clang-format off
#if defined(__x86_64__) && !defined(__ILP32__)
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is part of a path.
#define ARCH_HEADER(name) ARCH_QUOTE(x86_64/name.h)
#else
#error "tickprof has not been ported to this CPU"
#endif
// clang-format on

#endif
