// The way in which a source's events reach the model. Set `now_ns` to the event's time first.
#ifndef TICKPROF_MODEL_EVENTS_H
#define TICKPROF_MODEL_EVENTS_H

#include "model/model.h"
#include "sources/batch.h"

// Applies an event about processes, threads or pauses. False for any other, which is for a later stage.
bool model_take_event(struct model *model, const struct event *event);

// For such other events: the program that sent it, which is thereby known to exist. NULL for none.
struct program *model_sender_of(struct model *model, const struct event *event);

// For a sample of any metric, before it is resolved.
void model_on_sample(struct model *model, struct program *program, int tid);

// Notes an event that was left out for lack of a sender.
void model_note_stray_event(struct model *model);

// For what was read from the kernel ahead of the events: those until `time_ns` have all been taken.
void model_catch_up(struct model *model, uint64_t time_ns);

// After a batch's last event, with `now_ns` at its end.
void model_end_batch(struct model *model, const struct batch *batch);

void model_note_losses(struct model *model, const struct losses *losses);

#endif
