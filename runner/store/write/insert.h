// Writes the row of any table, as tables.c describes it.
#ifndef TICKPROF_STORE_WRITE_INSERT_H
#define TICKPROF_STORE_WRITE_INSERT_H

#include "store/write/state.h"

uint32_t insert_next_id(struct writer *writer, enum table_id table);

// Adds a row, or replaces the one with its key. `id` is for a table that has a COLUMN_ID.
void insert_row(struct writer *writer, enum table_id table, uint32_t id, const void *row);

// Adds a row under the next id, and returns that.
uint32_t insert_new_row(struct writer *writer, enum table_id table, const void *row);

// The same for a sample, with its wait. It is queued, since one statement for many rows costs less.
uint32_t insert_new_sample(struct writer *writer, const struct sample_row *row);

// Writes what is queued. Call it before anything else touches those tables, and before a commit.
void insert_flush(struct writer *writer);

void insert_drop_queued(struct writer *writer);

#endif
