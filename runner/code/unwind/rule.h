// How to get from one address in an image to its caller: a row of the unwind tables, compiled once.
#ifndef TICKPROF_CODE_UNWIND_RULE_H
#define TICKPROF_CODE_UNWIND_RULE_H

#include "base/map.h"
#include "code/unwind/machine.h"

#include <elfutils/libdw.h>

enum rule_kind {
    RULE_NONE,   // No unwind data.
    RULE_STUB,   // None either, but in a PLT or start-up stub, which pushes two words at most.
    RULE_GO,     // None either, in Go code, whose chain of frame pointers ends in zero.
    RULE_ROOT,   // The entry point of a thread or coroutine.
    RULE_CALL,   // An ordinary frame.
    RULE_SIGNAL, // The caller was interrupted, so its pc is exact.
};

enum { BASE_CFA = ARCH_REGISTER_COUNT, BASE_EXPRESSION };

// A register's value in the caller, or the address where that is saved.
struct location {
    uint8_t target, base; // The base is a register's number, BASE_CFA or BASE_EXPRESSION.
    bool is_address;
    union {
        uint64_t offset;
        size_t operation_count;
    };
    const Dwarf_Op *operations; // Owned by the image.
};

struct rule {
    enum rule_kind kind;
    bool never_called; // Its address was planted on the stack, so no call precedes it.
    size_t count;
    struct location cfa, locations[];
};

// A zeroed cache is empty.
struct rule_cache {
    struct map by_address, by_content;
    struct map go_roots; // By image.
};

// `pc` is an address in the image: a return address unless `exact`. Never NULL; lasts as long as the cache.
const struct rule *rule_find(struct rule_cache *cache, struct image *image, uint64_t pc, bool exact);
void rule_cache_free(struct rule_cache *cache);

// Moves the machine to the caller, by a RULE_CALL or RULE_SIGNAL. After a failure its registers are useless.
bool rule_apply(const struct rule *rule, struct machine *machine);

#endif
