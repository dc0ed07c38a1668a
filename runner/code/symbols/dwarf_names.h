// What DWARF calls a function.
#ifndef TICKPROF_CODE_SYMBOLS_DWARF_NAMES_H
#define TICKPROF_CODE_SYMBOLS_DWARF_NAMES_H

#include <elfutils/libdw.h>

// Its demangled linkage name, or NULL where it has none that is mangled. The caller frees it.
char *dwarf_names_demangled(Dwarf_Die *function);

// Its name after those of the namespaces and types around it, or NULL. The caller frees it.
char *dwarf_names_qualified(Dwarf_Die *function);

#endif
