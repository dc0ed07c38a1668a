// What a JVM has said of its code and its methods, and the profile's locations for them.
#ifndef TICKPROF_RUNTIMES_JAVA_READER_CATALOG_H
#define TICKPROF_RUNTIMES_JAVA_READER_CATALOG_H

#include "base/map.h"
#include "code/reader.h"
#include "runtimes/java/wire.h"

struct java_site {
    uint32_t location_id; // Zero until it is needed.
    struct wire_java_site about;
    struct wire_java_scope scopes[];
};

struct java_method;

// Sites and methods are kept by address, so those that are unloaded give way to their successors.
struct java_catalog {
    const struct runtime_output *output;
    struct map sites, methods, locations;
    size_t bytes_used;
};

void java_catalog_free(struct java_catalog *catalog);

// False for a malformed payload, or where the catalog is full.
bool java_catalog_add_site(struct java_catalog *catalog, const void *payload, size_t size);
bool java_catalog_add_method(struct java_catalog *catalog, const void *payload, size_t size);

// NULL where unknown. The results last until the next addition.
struct java_site *java_catalog_site(const struct java_catalog *catalog, uint64_t address);
const struct java_method *java_catalog_method(const struct java_catalog *catalog, uint64_t address);

bool java_method_holds(const struct java_method *method, uint64_t bytecode_address);

uint32_t java_catalog_site_location(struct java_catalog *catalog, struct java_site *site);
uint32_t java_catalog_interpreted_location(struct java_catalog *catalog, const struct java_method *method,
                                           uint64_t bytecode_address);

#endif
