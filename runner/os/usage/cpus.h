// Sets of CPUs, as the kernel's files list them.
#ifndef TICKPROF_OS_USAGE_CPUS_H
#define TICKPROF_OS_USAGE_CPUS_H

#include "base/vector.h"

typedef VECTOR(int) cpu_list;

// From a text such as "0-3,8". Free the vector.
cpu_list cpus_parse(const char *text);

// Whatever the runner's own affinity is. Never empty.
cpu_list cpus_online(void);

#endif
