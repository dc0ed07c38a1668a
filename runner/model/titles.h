// The titles that programs write over their arguments, such as "postgres: walwriter". No call tells of that,
// so the kernel is asked, less often as a program grows older. A title that keeps changing goes by the text
// that it has had for most of the time.
#ifndef TICKPROF_MODEL_TITLES_H
#define TICKPROF_MODEL_TITLES_H

#include "model/model.h"
#include "sources/event.h"

void titles_free(struct program_title *title);

// For the child of a fork, and for a new program.
void titles_inherit(struct program *child, const struct program *parent);
void titles_on_begin(struct program *program, const struct program_event *begin);

// The program's first argument is now this.
void titles_on_text(struct model *model, struct program *program, const char *text);

// These ask the kernel, where that is due: about a program that has just had a sample, and about all.
void titles_poll(struct model *model, struct program *program);
void titles_poll_all(struct model *model, bool is_last);

// An answer is from the present and events lag behind, so it counts only once they have caught up with it,
// and show no exec in between.
void titles_catch_up(struct model *model, uint64_t time_ns);

#endif
