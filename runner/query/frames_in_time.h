// A frame that ITT submits after its end was open at no sample. So frames also get the samples of their
// process by time, as far as their instances were kept.
#ifndef TICKPROF_QUERY_FRAMES_IN_TIME_H
#define TICKPROF_QUERY_FRAMES_IN_TIME_H

#include "base/map.h"
#include "store/profile.h"

// Starts zeroed.
struct frames_in_time {
    VECTOR(struct timed_frame) frames; // Of the file at hand, by process and start.
    size_t spans_seen;
    struct map scopes;
};

struct timed_frame {
    uint32_t process_id, task_id;
    int64_t start_ns, end_ns;
};

// The sample's scope, or one that it adds to the profile with a frame around that.
uint32_t frames_in_time_scope_of(struct frames_in_time *index, struct profile *profile,
                                 const struct sample_row *sample);

void frames_in_time_free(struct frames_in_time *index);

#endif
