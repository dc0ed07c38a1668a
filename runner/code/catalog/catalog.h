// The code that a run has met: its modules, locations and stacks, each kept once and for the whole run.
//
// Handles count up from 1 without gaps, so they can index an array. Zero stands for none.
#ifndef TICKPROF_CODE_CATALOG_CATALOG_H
#define TICKPROF_CODE_CATALOG_CATALOG_H

#include "code/catalog/stacks.h"
#include "code/symbols/symbols.h"
#include "domain/frame.h"

#define MODULE_KERNEL "[kernel]"

typedef uint32_t module_handle;

struct catalog;

// Borrows the symbolizer, which only code in images needs.
struct catalog *catalog_create(struct symbolizer *symbolizer);
void catalog_free(struct catalog *catalog);

struct catalog_module {
    const char *path;
    struct image *image; // NULL for one that is only a name, such as "[java]" or a script.
};

module_handle catalog_module_by_name(struct catalog *catalog, const char *name);
struct catalog_module catalog_module(const struct catalog *catalog, module_handle module);

// A code address and what it means.
struct catalog_location {
    module_handle module;
    uint64_t address;
    const struct frame_description *frames; // The owner of the code first, then what is inlined into it.
    size_t frame_count;
};

// Native code, which the image's symbols name. `address` is the image's own.
location_handle catalog_location_in_image(struct catalog *catalog, struct image *image, uint64_t address);

// The running kernel's code, in the module MODULE_KERNEL. Its address is the offset in its function, so that
// a profile does not give away where the kernel lies.
location_handle catalog_location_in_kernel(struct catalog *catalog, uint64_t address);

// Whether such code has been met, and the kernel hides its symbols.
bool catalog_lacks_kernel_names(const struct catalog *catalog);

// Of the function that owns that code, or NULL where it has none. Lasts as catalog_describe's frames do.
const char *catalog_function_name(struct catalog *catalog, struct image *image, uint64_t address);

// Code that the caller describes, with at least one frame. Copies all but the hashes of files. Equal
// descriptions get the same handle.
location_handle catalog_location(struct catalog *catalog, const struct catalog_location *description);

// The same for one function with neither a module nor an address.
location_handle catalog_location_by_name(struct catalog *catalog, const char *name, enum function_kind kind);

// Code whose name may come later. It gets a handle of its own, which catalog_describe_anew accepts.
location_handle catalog_provisional_location(struct catalog *catalog,
                                             const struct catalog_location *description);
void catalog_describe_anew(struct catalog *catalog, location_handle location,
                           const struct catalog_location *description);

// The frames last until the next call of the catalog or its symbolizer.
struct catalog_location catalog_describe(struct catalog *catalog, location_handle location);

struct stacks *catalog_stacks(struct catalog *catalog);

// The stack that is nothing but one of the LABEL_ constants.
stack_handle catalog_label_stack(struct catalog *catalog, const char *label);

#endif
