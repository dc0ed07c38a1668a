// All that a module's files say about its sampled addresses, in a form that can pass between processes.
#ifndef TICKPROF_CODE_SYMBOLS_DESCRIPTION_H
#define TICKPROF_CODE_SYMBOLS_DESCRIPTION_H

#include "code/image/image.h"
#include "code/symbols/isolated.h"
#include "code/symbols/search.h"

struct description_request {
    const char *path, *build_id; // Of the module.
    const uint64_t *addresses;   // In rising order.
    size_t address_count;
    struct image *image; // NULL where the run is over.
    const struct search_paths *paths;
    const struct debug_file *inflated; // See symbols.h; or NULL. The task closes its own copy.
};

// Texts are empty where they do not apply.
struct description_head {
    struct error source;  // The file that was read.
    struct error problem; // Why lines or inlined calls are missing, although they exist somewhere.
    bool is_refusal;      // The problem is a file of another build.
    char missing_build_id[2 * BUILD_ID_MAX_SIZE + 1]; // Of a debug file that would help.
};

// An isolated_task that takes a request. It writes a head, and then the frames of each address in turn
// unless it has found nothing new.
void description_write(const void *request, FILE *out);

#endif
