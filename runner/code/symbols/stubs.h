// Names for code that no symbol table lists. Each function adds to `derived`, and consults `known`.
#ifndef TICKPROF_CODE_SYMBOLS_STUBS_H
#define TICKPROF_CODE_SYMBOLS_STUBS_H

#include "code/image/contents.h"
#include "code/image/image.h"
#include "code/symbols/table.h"

// PLT entries, by the function that each leads to; and the code in .init and .fini.
void stubs_name_sections(struct symbol_table *derived, const struct symbol_table *known,
                         const struct image_contents *contents);

// An exported function that only jumps to a hidden one lends it its name, as in the vDSO.
void stubs_name_jump_targets(struct symbol_table *derived, const struct symbol_table *known,
                             struct image *image);

#endif
