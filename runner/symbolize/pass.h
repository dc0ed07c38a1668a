// The pass over a whole profile that adds lines, inlined calls and better names: the end of `record`, and all
// of `symbolize`. It never leaves a location with less than it had.
#ifndef TICKPROF_SYMBOLIZE_PASS_H
#define TICKPROF_SYMBOLIZE_PASS_H

#include "base/map.h"
#include "code/symbols/symbols.h"
#include "store/write/writer.h"

struct pass_outcome {
    const char *module, *source; // `source` is the file that was read.
    size_t improved_locations;
    const char *problem; // Or NULL.
    bool is_refusal;     // The problem is a file of another build.
};

struct pass_options {
    char *const *search_folders; // Ended by NULL; or NULL.
    uint64_t step_limit_ns;      // For reading one module, or listing the folders.
    uint64_t download_limit_ns;  // For all of debuginfod, unless the environment sets another.

    // Each may be NULL.
    bool (*is_interrupted)(void);
    void (*on_progress)(const char *activity); // Only after the first second; with NULL when it is over.
    void (*on_outcome)(const struct pass_outcome *outcome, void *context); // `module` is NULL for the whole.
    void *context;
};

// `images` are the attachments of stored_code_open. It and the symbolizer are NULL for a profile whose
// run is over. Call it while no other thread runs. It commits nothing.
void pass_run(struct writer *writer, const struct map *images, const struct symbolizer *symbolizer,
              const struct pass_options *options);

#endif
