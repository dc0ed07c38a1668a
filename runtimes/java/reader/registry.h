// What a JVM has said of its code and its methods, and the catalog's locations for them.
#ifndef TICKPROF_RUNTIMES_JAVA_READER_REGISTRY_H
#define TICKPROF_RUNTIMES_JAVA_READER_REGISTRY_H

#include "base/map.h"
#include "code/catalog/reader.h"
#include "runtimes/java/wire.h"

#define JAVA_CONTINUATION "jdk.internal.vm.Continuation"

struct java_site {
    location_handle location; // Zero until it is needed.
    bool lacks_methods;       // Then the location leaves out what is inlined from some depth on.
    struct wire_java_site about;
    struct wire_java_scope scopes[];
};

struct java_method;

// Sites and methods are kept by address, so those that are unloaded give way to their successors.
struct java_registry {
    const struct runtime_output *output;
    struct map sites, methods, locations;
    size_t bytes_used;
};

void java_registry_free(struct java_registry *registry);

// False for a malformed payload, or where the registry is full.
bool java_registry_add_site(struct java_registry *registry, const void *payload, size_t size);
bool java_registry_add_method(struct java_registry *registry, const void *payload, size_t size);

// NULL where unknown. The results last until the next addition.
struct java_site *java_registry_site(const struct java_registry *registry, uint64_t address);
const struct java_method *java_registry_method(const struct java_registry *registry, uint64_t address);

int32_t java_method_bytecode_slot(const struct java_method *method);
bool java_method_is(const struct java_method *method, const char *name); // False for NULL.
bool java_method_holds(const struct java_method *method, uint64_t bytecode_address);

location_handle java_registry_site_location(struct java_registry *registry, struct java_site *site);
location_handle java_registry_interpreted_location(struct java_registry *registry,
                                                   const struct java_method *method,
                                                   uint64_t bytecode_address);

// Of the native method by which a carrier enters a virtual thread. No return address need lead there.
location_handle java_registry_continuation_location(struct java_registry *registry);

#endif
