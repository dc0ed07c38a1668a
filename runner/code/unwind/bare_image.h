// Rules for those addresses of an image that have no unwind data, which in musl is nearly all.
#ifndef TICKPROF_CODE_UNWIND_BARE_IMAGE_H
#define TICKPROF_CODE_UNWIND_BARE_IMAGE_H

#include "code/image/image.h"
#include "code/unwind/rule.h"

struct bare_image;

// The image's contents must be readable.
struct bare_image *bare_image_create(struct image *image);
void bare_image_free(struct bare_image *bare);

// `rule` is zeroed, and has room for every register. `pc` is a return address unless `exact`.
void bare_image_compile(struct bare_image *bare, struct rule *rule, uint64_t pc, bool exact);

#endif
