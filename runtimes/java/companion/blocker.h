// The Java object that a thread is parking for.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_BLOCKER_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_BLOCKER_H

#include "runtimes/java/companion/threads.h"
#include "runtimes/java/companion/vm_structs.h"

struct blocker {
    uintptr_t object, class; // The class is zero for none, and where it cannot be read.
    uintptr_t monitor; // HotSpot's ObjectMonitor; zero for an object that was given to LockSupport.park.
};

// False where the tables lack something.
bool blocker_read_layout(const struct jvm *jvm);

// For a JavaThread. One that is not the caller may be ending, and then the result is arbitrary.
struct blocker blocker_of(struct visit *visit, uintptr_t thread);

// Such as "monitor of shop.Till" or "ReentrantLock". False for an object that is no lock, as a latch is.
bool blocker_name(struct visit *visit, struct blocker blocker, char name[WIRE_MAX_NAME]);

#endif
