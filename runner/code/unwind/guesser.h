// What guess_caller (arch/guess.h) asks about the words on a stack. The answers take reading a file, so they
// are cached.
#ifndef TICKPROF_CODE_UNWIND_GUESSER_H
#define TICKPROF_CODE_UNWIND_GUESSER_H

#include "base/map.h"
#include "code/image/address_space.h"

// It starts zeroed. Set `space` and `time_ns` for each sample.
struct guesser {
    const struct address_space *space;
    uint64_t time_ns;
    struct map follows_call; // By image and address: the answer plus one.
    struct map is_direct;    // The same.
    struct map is_python;    // By image: the same.
};

void guesser_free(struct guesser *guesser);

// Whether the address follows a call instruction in some image.
bool guesser_is_return_address(struct guesser *guesser, uint64_t address);

// Whether that call names its target, and so does not lead straight into generated code.
bool guesser_follows_direct_call(struct guesser *guesser, uint64_t address);

// Whether a return to this address would lead into CPython.
bool guesser_returns_to_python(struct guesser *guesser, uint64_t address);

#endif
