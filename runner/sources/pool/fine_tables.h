// The runner's side of the pools' tables of fine clocks (wire/fine.h), of which it trusts nothing. One thread
// uses all of this.
#ifndef TICKPROF_SOURCES_POOL_FINE_TABLES_H
#define TICKPROF_SOURCES_POOL_FINE_TABLES_H

#include "sources/pool/pools.h"

// Hears of each order's outcome, and of each clock that a live thread has asked for in vain. For threads that
// are not known, the ids are zero.
typedef void fine_listener(void *context, uint64_t process_id, int tid, const struct fine_answer *answer);

struct fine_tables *fine_tables_create(struct pools *pools, int label, fine_listener *listener,
                                       void *context);

// Closes every clock.
void fine_tables_free(struct fine_tables *tables);

void fine_tables_order(struct fine_tables *tables, const struct fine_order *order);

// Opens, refills and closes clocks as the slots say.
void fine_tables_serve(struct fine_tables *tables);

// Closes the clocks of threads that have ended.
void fine_tables_sweep(struct fine_tables *tables);

bool fine_tables_have_clocks(const struct fine_tables *tables);

#endif
