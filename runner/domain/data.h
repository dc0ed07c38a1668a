// What a sample's time can go to, as `report data` sorts it.
#ifndef TICKPROF_DOMAIN_DATA_H
#define TICKPROF_DOMAIN_DATA_H

enum data_kind {
    DATA_NONE, // The instruction was computing, and waited for no memory.
    DATA_GLOBAL,
    DATA_SECTION, // Of a module, outside its symbols.
    DATA_THREAD_LOCAL,
    DATA_STACK,
    DATA_FILE,
    DATA_HEAP,
    DATA_NOT_KEPT,  // Anonymous memory outside the blocks that were kept.
    DATA_ANONYMOUS, // The same in a program whose allocations are not seen.
    DATA_KIND_COUNT
};

#endif
