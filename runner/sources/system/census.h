// The processes and threads that have run, by their ids in the runner's namespace. It turns what perf
// reports, in order of time, into the events that the recorder knows. The recorder hears of a process at its
// first sign of life, so one that sleeps all through the run is not in the profile.
#ifndef TICKPROF_SOURCES_SYSTEM_CENSUS_H
#define TICKPROF_SOURCES_SYSTEM_CENSUS_H

#include "os/proc.h"
#include "sources/source.h"
#include "sources/system/change.h"

struct census;

// Borrows the request, for its main process.
struct census *census_create(const struct source_request *request);
void census_free(struct census *census);

// Reads these processes now, since one may be gone by the time that its first sample is seen.
void census_look_ahead(struct census *census, const pid_list *pids);

// Each round's events go to its batch.
void census_begin_round(struct census *census, struct batch *batch, uint64_t start_of_run_ns);
void census_end_round(struct census *census, uint64_t now_ns);

// Before a round's reports are taken: /proc no longer shows the program that the process ran until then.
void census_expect_exec(struct census *census, int pid, uint64_t time_ns);

void census_take_change(struct census *census, const struct change *change, uint64_t time_ns);
void census_take_sample(struct census *census, int pid, int tid, const struct sample_event *sample,
                        uint64_t time_ns);

// Whether samples of that thread still have a place.
bool census_has_thread(const struct census *census, int tid);

// The id of a process with pid 0 that stands for time which is no known process's. The name must last.
uint64_t census_stand_in(struct census *census, const char *name, uint64_t time_ns);

#endif
