// A unit's lines and files. libdw takes a DWARF 4 skeleton with children for a split unit, and then finds no
// lines, and another unit's files. clang's -fsplit-dwarf-inlining and older rustc write such skeletons.
#ifndef TICKPROF_CODE_SYMBOLS_LINE_TABLE_H
#define TICKPROF_CODE_SYMBOLS_LINE_TABLE_H

#include <elfutils/libdw.h>

// Both return NULL where it is unknown.
Dwarf_Line *line_table_find(Dwarf_Die *unit, uint64_t address);
Dwarf_Files *line_table_files(Dwarf_Die *unit);

#endif
