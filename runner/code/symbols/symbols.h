// From an address in an image to the function that holds it, by symbol tables alone: quick enough for use
// during the run. Lines and inlined calls come afterwards; see description.h.
#ifndef TICKPROF_CODE_SYMBOLS_SYMBOLS_H
#define TICKPROF_CODE_SYMBOLS_SYMBOLS_H

#include "code/image/image.h"
#include "code/symbols/debug_file.h"

struct symbol_frame {
    const char *function;      // Demangled. Stripped code: "func@0xADDRESS". Never NULL.
    uint64_t function_address; // Where its code starts in the image; zero if unknown.
    uint64_t function_end;
    bool named;           // False where `function` was made up from an address.
    const char *aliases;  // As in a frame_description.
    const char *own_name; // Of folded code one function's name, else `function`. NULL unless `named`.
};

struct symbolizer;

// Borrows the list of folders that may hold debug files, which is ended by NULL, or is NULL.
struct symbolizer *symbolizer_create(char *const *search_folders);
void symbolizer_free(struct symbolizer *symbolizer);

// The name lasts until the next call.
struct symbol_frame symbolizer_lookup(struct symbolizer *symbolizer, struct image *image, uint64_t address);

// Inflates the small compressed debug files that were found so far, which spares the user that wait at the
// run's end. It can take 50 ms for each, so not while a program starts and needs prompt answers.
void symbolizer_inflate_ahead(struct symbolizer *symbolizer);

// The image's separate debug file, where that has been inflated already; or NULL.
const struct debug_file *symbolizer_inflated_file(const struct symbolizer *symbolizer,
                                                  const struct image *image);

// The variable that holds an address: "table", or "table+0x40". The caller frees it. NULL for none.
char *symbolizer_name_variable(struct symbolizer *symbolizer, struct image *image, uint64_t address);

struct variable {
    const char *name; // Demangled; or NULL for none. It lasts as long as the symbolizer.
    uint64_t start, size;
    bool is_section; // No symbol holds the address.
};

// A thread-local one goes by its offset among the image's.
struct variable symbolizer_find_variable(struct symbolizer *symbolizer, struct image *image, uint64_t address,
                                         bool is_thread_local);

#endif
