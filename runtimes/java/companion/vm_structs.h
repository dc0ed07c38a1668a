// Uses the tables that HotSpot exports for debuggers. For a JVM in this process that has not started yet.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_VM_STRUCTS_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_VM_STRUCTS_H

#include <stdbool.h>

// Fills in layout.h. False for a JVM that is not a HotSpot of a known version.
bool vm_structs_read_layout(void *jvm);

// After that, for one of its boolean options.
void vm_structs_turn_on_flag(const char *name);

#endif
