// The sink that writes a profile. It alone knows which row each object has.
#ifndef TICKPROF_STORE_SINK_PROFILE_SINK_H
#define TICKPROF_STORE_SINK_PROFILE_SINK_H

#include "sink/sink.h"
#include "store/write/writer.h"

struct profile_sink;

// Borrows the writer, whose files stay the caller's concern.
struct profile_sink *profile_sink_create(struct writer *writer);
void profile_sink_free(struct profile_sink *profile);

struct sink *profile_sink_interface(struct profile_sink *profile);

// Call it before the end of the last period that this profile is to hold. The run is then written as
// finished, with the CPU time of its periods.
void profile_sink_expect_end(struct profile_sink *profile);

// After a failed commit. What that lost cannot be referred to again, so from now on only the run, its notes
// and the end of its main process are written.
void profile_sink_recover(struct profile_sink *profile);
bool profile_sink_has_failed(const struct profile_sink *profile);

// The image of each module that has one, by the module's id.
const struct map *profile_sink_images(const struct profile_sink *profile);

#endif
