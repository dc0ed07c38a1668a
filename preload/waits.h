// The preload's side of waits_host.h. Without libtickprof-waits.so, all of this does nothing.
#ifndef TICKPROF_WAITS_H
#define TICKPROF_WAITS_H

#include "waits_host.h"

// For the constructor: adds its hooks as a layer of redirect.h.
void waits_add_hooks(void);

// See wait_table.h.
void waits_set_table(struct wire_wait_table *table);

void waits_on_thread_end(void);
void waits_on_fork_in_child(void);

// NULL where waits are not observed.
const struct waits_of_itt *waits_for_itt(void);

#endif
