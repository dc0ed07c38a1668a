// Tells the runner of signs that the program has memory which passes no hook.
#ifndef TICKPROF_COMPANIONS_HEAP_UNSEEN_H
#define TICKPROF_COMPANIONS_HEAP_UNSEEN_H

#include "host.h"
#include "wire/unseen.h"

void unseen_start(const struct host *host);

// Sends each sign about once. Async-signal-safe, and keeps errno.
void unseen_report(enum wire_unseen_sign sign, const void *code);

#endif
