// From a sample's registers to the memory that its thread was waiting for.
//
// An interrupt lets the oldest instruction finish, so a tick lands behind the one that stalled. That
// instruction may have overwritten the registers of its own address, which is then worked out from the
// instructions before it. Addresses of code are an image's own.
#ifndef TICKPROF_ARCH_ACCESS_H
#define TICKPROF_ARCH_ACCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One function's instructions and jumps.
struct function_flow;

// Copies the code.
struct function_flow *function_flow_create(const uint8_t *code, size_t size, uint64_t start);
void function_flow_free(struct function_flow *flow);

struct callee_finder {
    const struct function_flow *(*find)(void *context, uint64_t address); // NULL where it is unknown.
    void *context;
};

// What all samples at one address have in common. It does not refer to the flows. Release it with free.
struct access_plan;

// A page fault is at the instruction itself, which has not run yet.
struct access_plan *access_plan_create(const struct function_flow *flow, struct callee_finder callees,
                                       uint64_t pc, bool is_fault);

enum { ACCESS_MAX_WAYS = 3, ACCESS_MAX_GUESSES = 4 };

// An instruction that may have been the last to run.
struct access_way {
    uint64_t instruction;
    bool is_sure;            // No other can have been.
    bool may_be_computing;   // If its data fit the nearest cache, the time is not theirs.
    bool may_be_in_frame;    // If its data are on the stack, they are one variable or a saved register.
    bool is_ahead;           // It is only the next access of a loop that does little else than move data.
    bool is_thread_relative; // Its addresses count from the thread pointer.
};

enum access_verdict { ACCESS_UNKNOWN, ACCESS_NONE, ACCESS_MEMORY };

// There are ways only for ACCESS_MEMORY, which holds if all of them lead to one object.
enum access_verdict access_plan_verdict(const struct access_plan *plan);
size_t access_plan_way_count(const struct access_plan *plan);
struct access_way access_plan_way(const struct access_plan *plan, size_t way);

struct access_state {
    const uint64_t *registers;
    uint64_t bias;
    bool coin; // Chooses between the two sides of a copy.

    // Reads a word, or fewer bytes into the low ones of a zeroed word. False where they are not known.
    bool (*read)(void *context, uint64_t address, size_t size, uint64_t *word);
    void *context;
};

struct access_guess {
    uint64_t address;
    uint64_t pointer; // From which the address was made; or zero.
    bool is_exact;    // Otherwise it is the start of the array, or the next node of the list.
};

// The best comes first. Returns how many there are.
size_t access_plan_guess(const struct access_plan *plan, size_t way, const struct access_state *state,
                         struct access_guess guesses[ACCESS_MAX_GUESSES]);

#endif
