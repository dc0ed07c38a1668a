// The figure 'unoptimised_seconds'. It is decided at the end of the run, while the binaries are at hand.
#ifndef TICKPROF_RECORDER_UNOPTIMISED_TIME_H
#define TICKPROF_RECORDER_UNOPTIMISED_TIME_H

#include "recorder/model.h"

// For each sample. `leaf` is NULL where the running code is not native.
void unoptimised_time_note(struct recorder *recorder, const struct unwound_frame *leaf,
                           const struct sample_row *sample);

// After recorder_finish. Only the hottest functions are judged, and none in a very short run.
void unoptimised_time_write(struct recorder *recorder);

#endif
