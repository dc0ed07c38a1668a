// An image's machine code, read in blocks as it is needed, and kept.
#ifndef TICKPROF_CODE_UNWIND_CODE_READER_H
#define TICKPROF_CODE_UNWIND_CODE_READER_H

#include "base/map.h"
#include "code/image/image.h"

enum { CODE_READER_MAX_BYTES = 32 };

// It starts zeroed, but for the image.
struct code_reader {
    struct image *image;
    struct map blocks; // By their first address.
};

// Returns CODE_READER_MAX_BYTES from the address on, padded with zeros after the end of the code; or NULL
// where there is none, or the file has gone. They last as long as the reader.
const uint8_t *code_reader_get(struct code_reader *reader, uint64_t address);
void code_reader_free(struct code_reader *reader);

#endif
