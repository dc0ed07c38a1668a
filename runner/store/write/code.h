// What the rest of this folder needs of code.c.
#ifndef TICKPROF_STORE_WRITE_CODE_H
#define TICKPROF_STORE_WRITE_CODE_H

#include "store/write/state.h"

// Describes a location anew. Frames that it had beyond `frame_count` stay.
void code_put_frames(struct writer *writer, uint32_t location_id, uint32_t module_id,
                     const struct frame_description *frames, size_t frame_count);

// Learns the files and functions of an existing database, so that they are not added again.
void code_resume(struct writer *writer);

// After a rollback: forgets the rows that are gone.
void code_forget_dropped(struct writer *writer);

#endif
