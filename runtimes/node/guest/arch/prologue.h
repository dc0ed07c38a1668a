// V8's generated code. Each CPU defines prologue_opens_frame(code): whether its first instruction saves the
// frame pointer.
#ifndef TICKPROF_RUNTIMES_NODE_GUEST_ARCH_PROLOGUE_H
#define TICKPROF_RUNTIMES_NODE_GUEST_ARCH_PROLOGUE_H

#include "common/arch/select.h"

#include ARCH_HEADER(prologue)

#endif
