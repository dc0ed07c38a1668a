// What kind of wait a call is. For a futex or an ITT object, only the program's own words tell.
#ifndef TICKPROF_METRICS_WAIT_KINDS_H
#define TICKPROF_METRICS_WAIT_KINDS_H

#include "domain/kinds.h"
#include "wire/waits.h"

const char *wait_kinds_name_of(enum wire_call call);
enum wait_kind wait_kinds_of(enum wire_call call);

// By the name of a function that waits on a futex. False where that says nothing.
bool wait_kinds_judge_futex(const char *function, enum wait_kind *kind);

// By the type that ITT gives an object.
bool wait_kinds_is_signal(const char *type);

#endif
