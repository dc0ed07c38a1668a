// The rows of the catalog's modules, locations and stacks. Each is written when it is first asked for.
#ifndef TICKPROF_STORE_SINK_CODE_ROWS_H
#define TICKPROF_STORE_SINK_CODE_ROWS_H

#include "code/catalog/catalog.h"
#include "store/write/writer.h"

typedef VECTOR(uint32_t) id_list; // By handle; zero for one without a row.

// Empty when zeroed, but for the first two.
struct code_rows {
    struct writer *writer;
    struct catalog *catalog;
    id_list modules, locations, stacks;
    struct map images; // By module id.
    VECTOR(stack_handle) unwritten;
};

void code_rows_free(struct code_rows *rows);

// Zero for the empty stack, and for no location.
uint32_t code_rows_location_id(struct code_rows *rows, location_handle handle);
uint32_t code_rows_stack_id(struct code_rows *rows, stack_handle stack);

// Brings the location's row up to date, if it has one.
void code_rows_update_location(struct code_rows *rows, location_handle location);

#endif
