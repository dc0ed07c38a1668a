// Uses the tables that HotSpot exports for debuggers, in this process.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_VM_STRUCTS_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_VM_STRUCTS_H

#include <stdbool.h>
#include <stdint.h>

#define VM_STRUCTS_EXPORT "gHotSpotVMStructs"

struct jvm {
    const void *module;
    void *(*find_export)(const void *module, const char *name);
};

// For a library that may still be loading. True once the JVM has generated its first stubs, which is after
// its tables are whole and before any Java code runs.
bool vm_structs_may_be_read(const struct jvm *jvm);

// Fills in layout.h. False for a JVM that is not a HotSpot of a known version.
bool vm_structs_read_layout(const struct jvm *jvm);

// One more entry, as in layout.h. An empty `field` asks for the type's size.
bool vm_structs_look_up(const struct jvm *jvm, const char *type, const char *field, uintptr_t *value);

// After that, for one of the boolean options of a JVM that has not started yet.
void vm_structs_turn_on_flag(const char *name);

#endif
