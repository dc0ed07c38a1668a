// From a frame of HotSpot's generated code on x86-64 to its caller's.
#ifndef TICKPROF_RUNTIMES_JAVA_READER_FRAMES_H
#define TICKPROF_RUNTIMES_JAVA_READER_FRAMES_H

#include "code/unwind/machine.h"
#include "runtimes/java/reader/registry.h"

struct java_frame {
    struct java_site *site; // NULL in native code.
    uint64_t address;       // As in unwound_frame.
    uint64_t stack_pointer, frame_pointer;
    bool is_interrupted; // At any instruction, rather than in a call.
    bool calls_runtime;  // Native code or a stub, for which it may have pushed words.
};

struct java_walk {
    struct java_registry *registry;
    const struct address_space *space;
    struct machine machine; // For its stack; the registers are the snapshot's.
    uint64_t entry;         // As in wire_java_frozen. Zero outside a virtual thread.
    bool is_yielding;
    bool is_guessed; // Native frames that it has passed may lack a caller.
};

// False where the native unwinder's frame is not in the JVM's code.
bool java_frame_of_native(struct java_walk *walk, const struct unwound_frame *native, bool is_interrupted,
                          struct java_frame *frame);

struct java_frame java_frame_returned_to(struct java_walk *walk, uint64_t pc, uint64_t stack_pointer,
                                         uint64_t frame_pointer);

// For a frame that is in a call: the method that owns it, or NULL.
const struct java_method *java_frame_method(struct java_walk *walk, const struct java_frame *frame);

location_handle java_frame_location(struct java_walk *walk, const struct java_frame *frame);

// False where no caller fits. A caller's stack pointer is always higher.
bool java_frame_caller(struct java_walk *walk, const struct java_frame *frame, struct java_frame *caller);

// The carrier's frame that has entered the virtual thread which `frame` belongs to. False where none fits.
bool java_frame_carrier(struct java_walk *walk, const struct java_frame *frame, struct java_frame *carrier);

#endif
