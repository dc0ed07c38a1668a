#include "output/views/instruction_starts.h"

#include "arch/assembly.h"
#include "arch/instructions.h"
#include "base/memory.h"
#include "base/vector.h"
#include "common/arch/cpu.h"

#include <string.h>

typedef VECTOR(uint64_t) address_list;

struct search {
    const struct function_code *code;
    uint8_t *roles;
    bool *is_mentioned; // By byte: an instruction reads it, or takes its address.
    bool has_computed_jump;
    address_list targets, returns; // Yet to be followed. The second are where calls may return to.
};

static bool holds(const struct search *search, uint64_t address) {
    return address >= search->code->start && address < search->code->end;
}

static uint8_t *role_at(const struct search *search, uint64_t address) {
    return &search->roles[address - search->code->start];
}

static bool is_mentioned(const struct search *search, uint64_t address) {
    return holds(search, address) && search->is_mentioned[address - search->code->start];
}

static struct assembly_step step_at(const struct search *search, uint64_t address, uint64_t end) {
    return assembly_step(search->code->bytes + (address - search->code->start), end - address, address);
}

// False where it would overlap another, as after a jump over a prefix.
static bool take(struct search *search, uint64_t address, const struct assembly_step *step) {
    uint8_t *roles = role_at(search, address);
    for (size_t index = 0; index < step->size; index++)
        if (roles[index] != BYTE_UNKNOWN) return false;
    memset(roles, BYTE_LATER, step->size);
    *roles = BYTE_FIRST;
    if (step->has_target) VECTOR_PUSH(&search->targets, step->target);
    if (holds(search, step->mentioned)) search->is_mentioned[step->mentioned - search->code->start] = true;
    search->has_computed_jump |= step->flow == FLOW_COMPUTED_JUMP;
    return true;
}

static bool goes_on(const struct assembly_step *step) {
    return step->flow == FLOW_NEXT || step->flow == FLOW_PADDING;
}

static void follow(struct search *search, uint64_t address) {
    while (holds(search, address) && *role_at(search, address) == BYTE_UNKNOWN) {
        struct assembly_step step = step_at(search, address, search->code->end);
        if (!step.size) *role_at(search, address) = BYTE_UNDECODABLE;
        if (!step.size || !take(search, address, &step)) return;
        address += step.size;

        // A call within the function may only serve to push the address of data.
        bool is_local = step.has_target && holds(search, step.target) && step.target != search->code->start;
        if (step.flow == FLOW_CALL && !is_local) VECTOR_PUSH(&search->returns, address);
        if (!goes_on(&step)) return;
    }
}

// A call may never return, so what comes after it goes last.
static void follow_all(struct search *search) {
    while (search->targets.count || search->returns.count) {
        if (search->targets.count) {
            follow(search, search->targets.items[--search->targets.count]);
            continue;
        }
        uint64_t address = search->returns.items[--search->returns.count];
        if (!is_mentioned(search, address)) follow(search, address);
    }
}

struct gap {
    uint64_t start, end;
    bool follows_call;
};

// Whether each branch in a gap that can be decoded leads to the start of an instruction, as far as can be
// told.
static bool do_branches_fit(const struct search *search, const struct gap *gap, const address_list *starts) {
    VECTOR_EACH (address, starts) {
        struct assembly_step step = step_at(search, *address, gap->end);
        if (!step.has_target || !holds(search, step.target)) continue;
        size_t index = VECTOR_COUNT_LEADING(start, starts, *start < step.target);
        bool is_inside = step.target >= gap->start && step.target < gap->end;
        if (is_inside ? index == starts->count || starts->items[index] != step.target
                      : *role_at(search, step.target) == BYTE_LATER)
            return false;
    }
    return true;
}

// It must decode to its very end, into what compilers write, and its branches must fit. Code that the gap
// leads into is no evidence, since data that is jumped over does the same. So it must end as a block of code
// does, unless something can lead there: a computed jump, or the return from a call.
static bool is_code(const struct search *search, const struct gap *gap) {
    address_list starts = {0};
    uint64_t address = gap->start;
    bool is_closed = true;
    while (address < gap->end) {
        struct assembly_step step = step_at(search, address, gap->end);
        if (!step.size || step.is_unlikely) break;
        if (step.flow != FLOW_PADDING) is_closed = step.flow != FLOW_NEXT;
        VECTOR_PUSH(&starts, address);
        address += step.size;
    }
    bool may_be_open = gap->end < search->code->end && (search->has_computed_jump || gap->follows_call);
    bool fits = address == gap->end && (is_closed || may_be_open) && do_branches_fit(search, gap, &starts);
    VECTOR_FREE(&starts);
    return fits;
}

static void take_gap(struct search *search, const struct gap *gap) {
    for (uint64_t address = gap->start; address < gap->end;) {
        struct assembly_step step = step_at(search, address, gap->end);
        take(search, address, &step);
        address += step.size;
    }
    follow_all(search);
}

// Returns whether any was code. From an address that is mentioned, the rest of a gap is taken for data.
static bool take_gaps(struct search *search) {
    bool has_taken = false;
    uint64_t last = 0, end = search->code->end;
    for (uint64_t address = search->code->start; address < end;) {
        if (*role_at(search, address) != BYTE_UNKNOWN) {
            if (*role_at(search, address) != BYTE_LATER) last = address;
            address++;
            continue;
        }
        struct gap gap = {.start = address, .end = address};
        while (gap.end < end && *role_at(search, gap.end) == BYTE_UNKNOWN && !is_mentioned(search, gap.end))
            gap.end++;
        while (address < end && *role_at(search, address) == BYTE_UNKNOWN) address++;
        if (gap.end == gap.start || !last || *role_at(search, last) != BYTE_FIRST) continue;
        gap.follows_call = step_at(search, last, end).flow == FLOW_CALL;
        if (!is_code(search, &gap)) continue;
        take_gap(search, &gap);
        has_taken = true;
    }
    return has_taken;
}

// The unwind data of the return from a signal handler begins a byte early, and may be all that bounds it.
static uint64_t find_entry(const struct function_code *code) {
    bool is_early =
        code->end - code->start > ARCH_SIGNAL_RETURN_BYTES && instructions_are_signal_return(code->bytes + 1);
    return code->start + is_early;
}

// A start that was read from the code may be that of data. A huge stretch is simply cut, at some page's
// start.
static bool is_entry(const struct search *search, uint64_t address) {
    if (!search->code->is_start_guessed) return true;
    if (address % ARCH_PAGE_BYTES == 0) return false;
    while (holds(search, address)) {
        struct assembly_step step = step_at(search, address, search->code->end);
        if (!step.size || step.is_unlikely) return false;
        if (!goes_on(&step)) break;
        address += step.size;
    }
    return true;
}

uint8_t *instruction_starts_find(const struct function_code *code) {
    enum { MAX_ROUNDS = 8 }; // A gap that is taken can make another fit.
    size_t size = code->end - code->start;
    struct search search = {
        .code = code, .roles = memory_zeroed(size, 1), .is_mentioned = memory_zeroed(size, sizeof(bool))};
    if (is_entry(&search, code->start)) VECTOR_PUSH(&search.targets, find_entry(code));
    follow_all(&search);
    for (size_t index = 0; index < code->executed_count; index++)
        VECTOR_PUSH(&search.targets, code->executed[index]);
    follow_all(&search);
    for (int round = 0; round < MAX_ROUNDS && take_gaps(&search);) round++;
    VECTOR_FREE(&search.targets);
    VECTOR_FREE(&search.returns);
    free(search.is_mentioned);
    return search.roles;
}
