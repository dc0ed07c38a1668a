// Which function, inlined calls and line DWARF gives for each of a module's addresses. Each unit that holds
// one of them is walked once. libdw's own look-ups are slow, and miss with clang, rustc, LTO and split DWARF.
#ifndef TICKPROF_CODE_SYMBOLS_SCOPES_H
#define TICKPROF_CODE_SYMBOLS_SCOPES_H

#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"

#include <elfutils/libdw.h>

// Scopes refer to each other by their index in the list plus one, so that 0 means none.
struct scope {
    Dwarf_Die die;
    uint32_t outer; // What it is inlined into.
};

struct scoped_address {
    uint64_t address;
    uint32_t innermost;
    Dwarf_Line *line;   // NULL where unknown.
    bool may_be_shared; // Set by the caller: then each unit that holds it is walked, not only the first.
};

// A function whose code holds an address that an earlier one has taken.
struct sharer {
    uint64_t address;
    Dwarf_Die die;
};

struct scopes {
    VECTOR(struct scoped_address) addresses; // The caller adds them, in rising order.
    VECTOR(struct scope) list;
    VECTOR(struct sharer) sharers; // By address; one for each of a function's ranges.
    struct map copies;       // From an origin's `addr` to code of an out-of-line copy, in the units walked.
    struct map without_code; // By symbol name: functions that those units define, yet give no code.
    bool lacks_split_unit;
    struct error problem; // Empty unless a part could not be read.
};

void scopes_find(struct scopes *scopes, Dwarf *dwarf);
void scopes_free(struct scopes *scopes);

// The entry that all copies of a function within a unit refer to.
Dwarf_Die scopes_origin(Dwarf_Die *die);

#endif
