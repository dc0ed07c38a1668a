// Reads the CPU clocks of live processes, so that the accounts know when time went without samples. Where a
// process falls short, its threads are read too, for who and why. Both have a budget.
#ifndef TICKPROF_MODEL_CLOCK_READINGS_H
#define TICKPROF_MODEL_CLOCK_READINGS_H

#include "model/model.h"

// Asks the kernel, where that is due.
void clock_readings_poll(struct model *model);

// An answer is from the present and events lag behind, so it counts only once they have caught up with it.
void clock_readings_catch_up(struct model *model, uint64_t time_ns);

// Brings a live thread's account up to `now_ns`: all that its clock shows beyond its samples becomes its
// unsampled time, and lies where it was spent. A tick's sample that comes later leaves that time out. False,
// with nothing done, where the clock cannot be read.
bool clock_readings_settle_thread(struct model *model, struct thread *thread);

#endif
