// Tells --collect threading which waits are for the GIL, and which PyMutex a thread is parked on.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_LOCKS_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_LOCKS_H

#include "host.h"

// For the module that holds the interpreter, of any version.
void python_locks_attach(const struct host *host, const struct dl_phdr_info *module);
void python_locks_detach(void);

#endif
