// Runs the walk of frames.h in the signal handler, and keeps the interpreter in place meanwhile.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_SAMPLER_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_SAMPLER_H

#include "runtimes/python/guest/interpreter.h"

// Keeps a copy. Not while another is attached.
void python_attach(const struct python *python);

host_place_finder python_find_place;

// Between these no handler touches the interpreter, so it may be unloaded and detached. They nest.
void python_pause(void);
void python_detach(void);
void python_resume(void);

// Finalisation frees objects that the frames of daemon threads still use, so it waits for their handlers.
void python_before_unmapping(void);

#endif
