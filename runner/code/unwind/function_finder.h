// Splits code that neither a symbol nor .eh_frame describes into functions, by reading its machine code.
#ifndef TICKPROF_CODE_UNWIND_FUNCTION_FINDER_H
#define TICKPROF_CODE_UNWIND_FUNCTION_FINDER_H

#include "base/map.h"
#include "code/image/frame_ranges.h"
#include "code/image/image.h"

// One serves all images. A zeroed finder is empty.
struct function_finder {
    struct map chunks; // By image and first address: the starts of the functions there.
};

// The function around the address, or a piece of it where it is huge or its code cannot be read. The ranges
// of an image do not overlap, and do not depend on the order of the calls. False where the address is in no
// code of the image, or in a range of .eh_frame.
bool function_finder_find(struct function_finder *finder, struct image *image, uint64_t address,
                          struct frame_range *function);
void function_finder_free(struct function_finder *finder);

#endif
