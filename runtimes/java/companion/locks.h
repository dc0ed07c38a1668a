// Tells --collect threading which monitor, or lock of java.util.concurrent, a thread is parking for.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_LOCKS_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_LOCKS_H

#include "host.h"
#include "runtimes/java/companion/vm_structs.h"

// After sampler_start. Does nothing where the JVM's tables lack something. `code` is libjvm.
void locks_start(const struct host *host, const struct jvm *jvm, struct range code);

#endif
