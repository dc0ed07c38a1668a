// How a profile marks Python's GIL: it is a lock of this name, whose waits have the kind WAIT_RUNTIME_LOCK.
#ifndef TICKPROF_DOMAIN_GIL_H
#define TICKPROF_DOMAIN_GIL_H

#define LOCK_NAME_GIL "GIL"

#endif
