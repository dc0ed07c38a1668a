// The entry of libtickprof-java.so, which only a JVM loads. It needs no JDK to build.
//
// That library calls nothing in the JVM and writes one flag. In the signal handler it describes the code and
// the methods that a stack refers to, so that the runner can walk its copy of that stack.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_START_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_START_H

#include "host.h"

enum java_start_result { JAVA_STARTED, JAVA_WRONG_HOST, JAVA_UNKNOWN_VM };

// The library's only export. `jvm` is a handle of libjvm.so, and must stay open after JAVA_STARTED.
typedef enum java_start_result java_start(const struct host *host, void *jvm);

#endif
