// Rules for those addresses of an image that have no unwind data, which in musl is nearly all.
#ifndef TICKPROF_CODE_UNWIND_BARE_IMAGE_H
#define TICKPROF_CODE_UNWIND_BARE_IMAGE_H

#include "code/image/frame_ranges.h"
#include "code/image/image.h"
#include "code/unwind/rule.h"

struct bare_image;

// The image's contents must be readable.
struct bare_image *bare_image_create(struct image *image);
void bare_image_free(struct bare_image *bare);

// `rule` is zeroed, and has room for every register. `pc` is a return address unless `exact`.
void bare_image_compile(struct bare_image *bare, struct rule *rule, uint64_t pc, bool exact);

// Assembly often has `.cfi_startproc`, and says nothing of its pushes. For a function whose FDE is empty,
// this makes such a rule a derived one if the code shows that the FDE is wrong, and returns whether it did.
bool bare_image_correct(struct bare_image *bare, struct rule *rule, const struct frame_entry *function,
                        uint64_t pc, bool exact);

#endif
