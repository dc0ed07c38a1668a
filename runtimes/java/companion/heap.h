// Reads Java objects without the collector's knowledge. An object is its address, and zero stands for null
// and for any failure.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_HEAP_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_HEAP_H

#include "runtimes/java/companion/visit.h"

enum { HEAP_MARK_SIZE = 8 }; // The word that an object begins with.

// One of the JVM's flags, whose address is zero where it has none.
static inline bool heap_flag_is_on(const struct visit *visit, uintptr_t flag) {
    return flag && VISIT_LOAD(bool, flag);
}

// Zero while a collector that has stopped the program is at work, and another number afterwards. What was
// read between two equal results is right, unless ZGC or Shenandoah moved it just then.
uint64_t heap_state(const struct visit *visit);

// The object in a root outside the heap, and the one in a field.
uintptr_t heap_root(struct visit *visit, uintptr_t root);
uintptr_t heap_field(struct visit *visit, uintptr_t object, uint32_t offset);

bool heap_int(struct visit *visit, uintptr_t object, uint32_t offset, int32_t *value);

// Tells the length, and returns the address of the first element of an array of bytes or characters.
uintptr_t heap_array(struct visit *visit, uintptr_t array, int32_t *length);

#endif
