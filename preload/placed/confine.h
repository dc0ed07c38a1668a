// The hook of the calls by which a program limits itself. With every signal blocked.
#ifndef TICKPROF_PLACED_CONFINE_H
#define TICKPROF_PLACED_CONFINE_H

#include "arch/site_stub.h"

site_handler confine_on_call;

#endif
