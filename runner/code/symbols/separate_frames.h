// Finds unwind data in separate debug files.
#ifndef TICKPROF_CODE_SYMBOLS_SEPARATE_FRAMES_H
#define TICKPROF_CODE_SYMBOLS_SEPARATE_FRAMES_H

#include "code/image/image.h"

// From here on image_debug_frame searches, also in these folders. The list is borrowed, and ended by NULL; or
// it is NULL.
void separate_frames_enable(struct image_cache *cache, char *const *search_folders);

#endif
