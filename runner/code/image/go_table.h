// The table of functions that Go needs for its own tracebacks, and so keeps in a stripped binary: pclntab.
// For Go 1.18 and later.
#ifndef TICKPROF_CODE_IMAGE_GO_TABLE_H
#define TICKPROF_CODE_IMAGE_GO_TABLE_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct go_table;

struct go_function {
    uint64_t start, end;
    const char *name;
    bool is_outermost;       // Go's own tracebacks end at it.
    bool sets_stack_pointer; // Other than by a constant, so its frame sizes do not always hold.
    uint64_t frame_sizes;    // Their place in the table.
};

// Whether go_table_read may need this section.
bool go_table_needs_section(Elf *elf, const char *name);

// NULL where there is none. It points into `elf`, and is freed with free().
struct go_table *go_table_read(Elf *elf);

typedef void go_function_taker(void *context, uint64_t start, uint64_t end, const char *name);
void go_table_each(const struct go_table *table, go_function_taker *take, void *context);

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);

// How far the stack pointer has moved since the function's entry, before the instruction at `address`.
bool go_table_frame_size(const struct go_table *table, const struct go_function *function, uint64_t address,
                         uint32_t *size);

#endif
