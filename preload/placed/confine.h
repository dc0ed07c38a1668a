// The hook of the calls by which a program limits itself. With every signal blocked.
#ifndef TICKPROF_PLACED_CONFINE_H
#define TICKPROF_PLACED_CONFINE_H

#include "arch/site_stub.h"

site_handler confine_on_call;

void confine_start(void);

// Now and then, since not every libc has a site for a change of user.
void confine_check_user(void);

#endif
