// All that a module's files say about its sampled addresses, in a form that can pass between processes.
#ifndef TICKPROF_CODE_SYMBOLS_DESCRIPTION_H
#define TICKPROF_CODE_SYMBOLS_DESCRIPTION_H

#include "code/image/image.h"
#include "code/symbols/isolated.h"
#include "code/symbols/search.h"
#include "store/write/writer.h"

struct description_request {
    const struct stored_module *module;
    struct image *image; // NULL where the run is over.
    const struct search_places *places;
    const struct debug_file *inflated; // See symbols.h; or NULL. The task closes its own copy.
};

// Texts are empty where they do not apply.
struct description_head {
    struct error source;  // The file that was read.
    struct error problem; // Why lines or inlined calls are missing, although they exist somewhere.
    bool is_refusal;      // The problem is a file of another build.
    char missing_build_id[2 * BUILD_ID_MAX_SIZE + 1]; // Of a debug file that would help.
};

// An isolated_task that takes a request. It writes a head, and then the frames of each location in turn
// unless it has found nothing new.
void description_write(const void *request, FILE *out);

#endif
