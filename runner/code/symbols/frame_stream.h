// The frames of one location after another, on their way from a child of tickprof to its parent.
#ifndef TICKPROF_CODE_SYMBOLS_FRAME_STREAM_H
#define TICKPROF_CODE_SYMBOLS_FRAME_STREAM_H

#include "base/vector.h"
#include "domain/frame.h"

#include <stdio.h>

void frame_stream_write(FILE *out, const struct frame_description *frames, size_t count);

struct frame_stream {
    const char *next, *end;
    VECTOR(struct frame_description) frames; // Of the location that was read last. They point into the bytes.
};

// False at the end, and where the bytes are cut short.
bool frame_stream_read(struct frame_stream *stream);

#endif
