// Finds the classes that the JVM itself relies on, and their fields. That takes hundreds of reads, so keep
// the results.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_CLASSES_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_CLASSES_H

#include "runtimes/java/companion/visit.h"

// By a name such as "java/lang/Thread". Zero until it is loaded.
uintptr_t classes_find(struct visit *visit, const char *name);

// The offset in an instance. Zero where the class is zero, or has no field of that name whose type's
// descriptor starts with `type`.
uint32_t classes_field(struct visit *visit, uintptr_t class, const char *name, char type);

// Zero where it cannot be read.
uint32_t classes_instance_size(struct visit *visit, uintptr_t class);

#endif
