// Where the tick's handler returns to.
#ifndef TICKPROF_PLACED_ARCH_RESTORER_H
#define TICKPROF_PLACED_ARCH_RESTORER_H

__attribute__((visibility("hidden"))) void tick_restorer(void);

#endif
