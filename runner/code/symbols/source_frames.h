// Turns scopes into frames. A function has one name and one definition, whether it is inlined,
// out of line, or a copy that the compiler has specialised; so the profile has one row for it.
#ifndef TICKPROF_CODE_SYMBOLS_SOURCE_FRAMES_H
#define TICKPROF_CODE_SYMBOLS_SOURCE_FRAMES_H

#include "code/symbols/scopes.h"
#include "code/symbols/table.h"
#include "domain/frame.h"

struct source_frames;

// Borrows both. A source file that is newer than `built_unix_ns` gets no hash.
struct source_frames *source_frames_create(const struct scopes *scopes, struct symbol_table *symbols,
                                           uint64_t built_unix_ns);
void source_frames_free(struct source_frames *source);

// Points `frames` at those of the address at that index, the owner of the code first, and returns their
// number: zero where nothing names the code. They last until the next call.
size_t source_frames_of(struct source_frames *source, size_t index, const struct frame_description **frames);

#endif
