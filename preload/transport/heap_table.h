// This process's mapping of the heap's table (wire/heap_table.h). Where the run has none, all this does
// nothing.
#ifndef TICKPROF_TRANSPORT_HEAP_TABLE_H
#define TICKPROF_TRANSPORT_HEAP_TABLE_H

#include "wire/heap_table.h"

// As `heap_table` in host.h.
extern __attribute__((visibility("hidden"))) struct wire_heap_table *_Atomic heap_table_in_use;

// Each takes the place of an earlier pool's table.
void heap_table_map(long pool_descriptor);
void heap_table_adopt(char *mapped_file);

// Tells the runner that no more frees will come. Call it once the pool is closed.
void heap_table_leave(void);

// The cells for frees shrink and move along with the pool, while that is closed and idle.
bool heap_table_exceeds_memory_limit(void);
void heap_table_follow_memory_limit(void);
void heap_table_fold(void);
void heap_table_unfold(void);

// As `make_room_for_block` and `send_free` in host.h.
bool heap_table_make_room(uint64_t live_blocks);
bool heap_table_send_free(struct wire_free *freed);

#endif
