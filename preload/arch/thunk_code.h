// Entry points that each carry a record, so that one stub in assembly can stand in front of many functions.
// The stubs call no C by name: they find it in the record. signals/thunk.h hands the entry points out.
#ifndef TICKPROF_ARCH_THUNK_CODE_H
#define TICKPROF_ARCH_THUNK_CODE_H

#define THUNK_COUNT 512
#define THUNK_CODE_SIZE 16

// The size of a struct thunk, and offsets in it.
#define THUNK_RECORD_SIZE 48
#define THUNK_BEFORE 8
#define THUNK_AFTER 16
#define THUNK_TARGET 24

#ifndef __ASSEMBLER__
#include <stddef.h>
#include <stdint.h>

struct thunk {
    void (*stub)(void);   // It finds the record in a scratch register.
    void *before, *after; // Functions that the stub calls around the target. Its header gives their types.
    void *target;
    uint64_t flags, data;
};

_Static_assert(sizeof(struct thunk) == THUNK_RECORD_SIZE && offsetof(struct thunk, before) == THUNK_BEFORE &&
                   offsetof(struct thunk, after) == THUNK_AFTER &&
                   offsetof(struct thunk, target) == THUNK_TARGET,
               "the stubs read it");

// The nth piece of code jumps to the stub of the nth record.
extern __attribute__((visibility("hidden"))) char thunk_code[THUNK_COUNT][THUNK_CODE_SIZE];
extern __attribute__((visibility("hidden"))) struct thunk thunk_records[THUNK_COUNT];
#endif

#endif
