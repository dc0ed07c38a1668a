// ZGC keeps a colour in each reference, and moves objects while the program runs. A reference may lead to
// the old place until the next collection, so this does what a load barrier would, without healing it.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_ZGC_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_ZGC_H

#include "runtimes/java/companion/visit.h"

// Where the object is now. Zero for null, and where that cannot be told.
uintptr_t zgc_address(struct visit *visit, uintptr_t reference);

#endif
