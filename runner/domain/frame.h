// What a piece of code is called.
#ifndef TICKPROF_DOMAIN_FRAME_H
#define TICKPROF_DOMAIN_FRAME_H

#include <stdbool.h>
#include <stdint.h>

// Names of functions of kind FUNCTION_LABEL. All but the first hold CPU time that a clock measured.
#define LABEL_INCOMPLETE "[incomplete stack]"
#define LABEL_START_UP "[start-up]"         // fork, exec and the dynamic loader, before a timer can run
#define LABEL_TEARDOWN "[teardown]"         // the kernel's work after exit
#define LABEL_IO_WORKER "[io_uring worker]" // the kernel's threads that do a program's I/O
#define LABEL_UNSAMPLED "[unsampled]"       // the rest of what the clocks show beyond the samples

// And these, time off the CPU that belongs to no call.
#define LABEL_READY "[ready to run]"
#define LABEL_UNOBSERVED "[unobserved wait]"

// The cost of profiling: a leaf under the program's frames or, for the taking of samples, a stack of its own.
#define LABEL_OWN "[tickprof]"

enum function_kind { FUNCTION_NAMED, FUNCTION_UNNAMED, FUNCTION_LABEL };

// One frame of a location. A profile has one function for each module, name and definition or, where that is
// unknown, address.
struct frame_description {
    const char *function;
    enum function_kind kind;
    uint64_t function_address; // Zero where unknown.
    const char *file;          // NULL where unknown.
    uint32_t line;             // Zero where unknown.
    uint32_t function_line;    // With `function_file`, where the function is defined.
    const char *function_file;
    const char *file_hash, *function_file_hash; // See source_hash.h; NULL for none.
    bool is_script;                             // The run itself read the file, so the writer takes its hash.
    const char *aliases; // Of folded code (folding.h): all its functions, one a line. Else NULL.
};

#endif
