// The events of RUNTIME_java. Each describes something that a sample is about to refer to, and replaces
// what was said of that address before.
#ifndef TICKPROF_RUNTIMES_JAVA_WIRE_H
#define TICKPROF_RUNTIMES_JAVA_WIRE_H

#include "runtimes/java/arch/frame.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum wire_java_kind {
    WIRE_JAVA_SITE,   // wire_java_site
    WIRE_JAVA_METHOD, // wire_java_method
    WIRE_JAVA_THREAD, // wire_java_thread

    // Why a JVM goes without names. No payload.
    WIRE_JAVA_NO_LIBRARY,
    WIRE_JAVA_UNKNOWN_VM,
    WIRE_JAVA_UNREADABLE,
};

enum wire_java_code {
    WIRE_JAVA_COMPILED,    // A compiled method, or the wrapper of a native one.
    WIRE_JAVA_INTERPRETER, //
    WIRE_JAVA_STUB,        // Any other generated code.
    WIRE_JAVA_ENTRY,       // A stub by which native code calls Java.
    WIRE_JAVA_DEOPTIMIZED, // What a call returns to once its compiled method has been thrown away.
    WIRE_JAVA_BARRIER,     // What a virtual thread's frame returns to while its caller is frozen.
    WIRE_JAVA_THAWING,     // The stubs that bring frozen frames back.
    WIRE_JAVA_CODE_COUNT,
};

enum wire_java_stage {
    WIRE_JAVA_BEFORE_FRAME, // In the check of the receiver's class.
    WIRE_JAVA_IN_PROLOGUE,
    WIRE_JAVA_IN_BODY,
};

enum {
    WIRE_JAVA_MAX_THREAD_NAME = 512,
    WIRE_JAVA_MAX_SCOPES = 128,
    WIRE_JAVA_MAX_TEXT = 1024,
    WIRE_JAVA_MAX_LINES = 16 * 1024
};

struct wire_java_scope {
    uint64_t method;
    int64_t bytecode_index; // Negative where unknown.
};

// An address in the JVM's code cache. Followed by `scope_count` scopes, the innermost first.
struct wire_java_site {
    uint64_t address;            // An exact pc, or a return address less one.
    uint32_t frame_size;         // In bytes, with the return address. Zero where it is not fixed.
    uint32_t original_pc_offset; // Where in a deoptimized frame its true return address is.
    uint32_t spill_size; // Of registers that are saved below the frame here, as far as the code shows.
    uint16_t code, stage;
    uint32_t scope_count;
    uint8_t instructions[8]; // From `address` on.
    char name[52];           // Of a stub.
};

// Followed by the class's name, the method's name and the source file's, each with a NUL, and then by
// `lines_size` bytes that start with HotSpot's compressed line table.
struct wire_java_method {
    uint64_t address; // Of HotSpot's Method.
    uint64_t bytecodes;
    uint32_t bytecode_count, lines_size;
    uint32_t lowest_byte;  // See java_stream.
    int32_t bytecode_slot; // Where an interpreter frame has its place in the bytecodes.
};

// May end after `size` bytes of the name.
struct wire_java_thread {
    int32_t tid;
    uint16_t size, is_utf16; // Otherwise it is Latin-1.
    uint8_t name[WIRE_JAVA_MAX_THREAD_NAME];
};

// No event, but what a sample of a virtual thread carries. Followed by its chunks of frozen frames, the
// innermost first. Each is a count of words and then those, from JAVA_FROZEN_LINK_WORDS before the innermost
// frame. The last may be cut short.
struct wire_java_frozen {
    uint64_t entry;       // The carrier's stack pointer where it entered the virtual thread.
    uint64_t is_freezing; // The frames that are on the stack may be in the chunks as well.
};

_Static_assert(sizeof(struct wire_java_site) == 88 && sizeof(struct wire_java_method) == 32 &&
                   offsetof(struct wire_java_thread, name) == 8 && sizeof(struct wire_java_frozen) == 16,
               "wire layout");

// HotSpot's numbers of one to five bytes. Since JDK 20 they avoid the byte zero.
struct java_stream {
    const uint8_t *next, *end;
    uint32_t lowest_byte;
};

// Zero at the end of the stream.
static inline uint32_t java_stream_number(struct java_stream *stream) {
    uint32_t number = 0;
    for (unsigned shift = 0; shift <= 24 && stream->next < stream->end; shift += 6) {
        uint32_t byte = *stream->next++;
        number += (byte - stream->lowest_byte) << shift;
        if (byte < 192) break;
    }
    return number;
}

#endif
