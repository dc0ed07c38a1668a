// Starts the guests of host.h. No other part of the preload knows their names.
#ifndef TICKPROF_HOST_GUESTS_H
#define TICKPROF_HOST_GUESTS_H

// For the constructor of a program that will be sampled, once the preload's own hooks have been added. Each
// preloaded companion adds its hooks as a further layer.
void guests_start(void);

#endif
