// Fills a symbol table from an image, its debug file, and what a stripped file keeps of its symbols.
#ifndef TICKPROF_CODE_SYMBOLS_TABLE_READER_H
#define TICKPROF_CODE_SYMBOLS_TABLE_READER_H

#include "code/image/contents.h"
#include "code/image/image.h"
#include "code/symbols/search.h"
#include "code/symbols/table.h"

// `contents` is NULL where the binary itself is not to be had.
void symbol_table_read(struct symbol_table *table, const struct image_contents *contents,
                       struct search *search);

// The same for its variables, from the files that `functions` has found. Thread-local ones go by their
// offsets.
void symbol_table_read_variables(struct symbol_table *table, const struct image_contents *contents,
                                 const struct symbol_table *functions, bool of_threads);

// See stubs_name_jump_targets.
void symbol_table_add_jump_targets(struct symbol_table *table, struct image *image);

// Gives each function of unknown size the extent that its code shows. musl's memcpy and memset have no other.
void symbol_table_measure_unsized(struct symbol_table *table, struct image *image);

#endif
