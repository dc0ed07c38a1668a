// The runner's side of a pool's table of the heap (wire/heap_table.h). Nothing in it is trusted.
#ifndef TICKPROF_SOURCES_POOL_HEAP_TABLE_H
#define TICKPROF_SOURCES_POOL_HEAP_TABLE_H

#include "sources/source.h"
#include "wire/heap_table.h"

struct heap_table;

// The `frees_size` for settings that are otherwise complete.
uint64_t heap_table_suggested_frees_size(const struct wire_settings *settings);

// NULL where the run has none. The other functions accept that.
struct heap_table *heap_table_create(char *mapped_file, const struct wire_settings *settings);
void heap_table_free(struct heap_table *heap);

// Before the pool's zones, so that no free comes without its sample. One thread at a time.
void heap_table_drain(struct heap_table *heap, const struct drain_limits *limits, struct batch *batch);

// After the zones, which have added the events from that index: the budget for blocks follows the CPU time.
void heap_table_count_cpu(struct heap_table *heap, const struct batch *batch, size_t first_event);

// Once all pools are drained: moves the last totals of each program that was replaced to before its exec.
void heap_table_order_totals(struct batch *batch);

// Any thread. After a change of the pool's `pause` or `state`.
void heap_table_reset_gates(struct heap_table *heap);

// Any thread. For a batch that the recorder has finished.
void heap_table_take_answers(struct heap_table *heap, const struct batch *batch);

#endif
