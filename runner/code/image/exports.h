// The functions that an image offers to other modules.
#ifndef TICKPROF_CODE_IMAGE_EXPORTS_H
#define TICKPROF_CODE_IMAGE_EXPORTS_H

#include "code/image/image.h"

// The address of the function's default version, or zero. Reads the whole table, so keep the answer.
uint64_t image_find_export(struct image *image, const char *name);

#endif
