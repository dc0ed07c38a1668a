// The part of wire/placed.h that assembly needs.
#ifndef TICKPROF_WIRE_VISIT_LAYOUT_H
#define TICKPROF_WIRE_VISIT_LAYOUT_H

// A thread may need its slot long after its visit, since a signal handler can come before its last jump.
#define WIRE_VISIT_SLOTS 8
#define WIRE_VISIT_CODE_SIZE 256
#define WIRE_VISIT_STACK_SIZE 32768

// The size of a struct wire_visit, and offsets in it.
#define WIRE_VISIT_SIZE 512
#define WIRE_VISIT_IS_BUSY 0
#define WIRE_VISIT_MASK 8
#define WIRE_VISIT_FLAGS 16
#define WIRE_VISIT_REGISTERS 40

#endif
