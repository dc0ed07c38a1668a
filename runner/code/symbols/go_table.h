// The function names in .gopclntab, which Go needs for its own tracebacks and so keeps in a stripped binary.
#ifndef TICKPROF_CODE_SYMBOLS_GO_TABLE_H
#define TICKPROF_CODE_SYMBOLS_GO_TABLE_H

#include "code/symbols/table.h"

// For Go 1.18 and later. The names point into `bytes`.
void go_table_add_symbols(struct symbol_table *table, const char *bytes, size_t size);

#endif
