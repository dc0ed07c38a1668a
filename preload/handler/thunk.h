// Entry points that each carry a record, so that one piece of code can stand in front of many functions.
#ifndef TICKPROF_HANDLER_THUNK_H
#define TICKPROF_HANDLER_THUNK_H

#define THUNK_COUNT 512
#define THUNK_CODE_SIZE 16
#define THUNK_RECORD_SIZE 32
#define THUNK_TARGET 8 // Offset.

#ifndef __ASSEMBLER__
#include <stdint.h>

struct thunk {
    void (*entry)(void); // Assembly code, which finds the record in a scratch register.
    void *target;
    uint64_t flags, data;
};

// The code that has this record, for good. NULL once all are taken. Lock-free.
void *thunk_for(struct thunk record);

// The record of such code, or NULL for any other address.
const struct thunk *thunk_record(const void *code);

#endif
#endif
