// In a call, a compiled frame has a fixed size and an interpreted one a frame pointer. Elsewhere, and in
// stubs, the instruction and the registers suggest where the return address is, and a suggestion counts only
// if the next few frames then fit as well.
#include "runtimes/java/reader/frames.h"

#include "arch/x86_64/registers.h"

enum { REGISTER_RBX = 3, REGISTER_R13 = 13 };
enum { WORD = 8, CALL_ALIGNMENT = 16, FRAMES_TO_FIT = 6, MAX_STUB_FRAME = 1024 };
enum { MAX_PUSHED = 48, ENTRY_SIZE = 64, MAX_ARGUMENTS_SIZE = 2 * 256 * WORD };

// Zero where it was not copied.
static uint64_t word_at(struct java_walk *walk, uint64_t address) {
    uint64_t word = 0;
    machine_peek(&walk->machine, address, &word);
    return word;
}

static uint64_t register_of(const struct java_walk *walk, const struct java_frame *frame, unsigned number) {
    const uint64_t *registers = walk->machine.snapshot->registers;
    return frame->is_interrupted && frame->stack_pointer == registers[ARCH_REGISTER_SP] ? registers[number]
                                                                                        : 0;
}

static bool is_in_stack_above(struct java_walk *walk, const struct java_frame *frame, uint64_t address) {
    uint64_t word;
    return address > frame->stack_pointer && machine_peek(&walk->machine, address, &word);
}

struct java_frame java_frame_returned_to(struct java_walk *walk, uint64_t pc, uint64_t stack_pointer,
                                         uint64_t frame_pointer) {
    struct java_frame frame = {
        java_registry_site(walk->registry, pc - 1), pc - 1, stack_pointer, frame_pointer, false, false};
    if (frame.site && frame.site->about.code == WIRE_JAVA_DEOPTIMIZED) {
        uint64_t original = word_at(walk, stack_pointer + frame.site->about.original_pc_offset);
        struct java_site *site = java_registry_site(walk->registry, original - 1);
        if (site && site->about.code == WIRE_JAVA_COMPILED) frame.site = site;
    }
    return frame;
}

// Where the frame pointer still is the caller's.
static struct java_frame through_slot(struct java_walk *walk, const struct java_frame *frame,
                                      uint64_t depth) {
    uint64_t slot = frame->stack_pointer + depth;
    return java_frame_returned_to(walk, word_at(walk, slot), slot + WORD, frame->frame_pointer);
}

// Where the caller's frame pointer was saved at `base`, just below the return address.
static struct java_frame through_base(struct java_walk *walk, uint64_t base) {
    uint64_t pc = 0;
    machine_read(&walk->machine, base + WORD, &pc);
    return java_frame_returned_to(walk, pc, base + WORD + WORD, word_at(walk, base));
}

static struct java_frame through_size(struct java_walk *walk, const struct java_frame *frame,
                                      uint64_t extra) {
    return through_base(walk, frame->stack_pointer + extra + frame->site->about.frame_size - WORD - WORD);
}

// An adapter and the callee's locals may lie between an interpreter frame and its caller's.
static struct java_frame through_interpreter(struct java_walk *walk, const struct java_frame *frame) {
    uint64_t base = frame->frame_pointer, pc = 0;
    machine_read(&walk->machine, base + JAVA_FRAME_RETURN, &pc);
    return java_frame_returned_to(walk, pc, word_at(walk, base + JAVA_FRAME_SENDER_SP), word_at(walk, base));
}

static const struct java_method *method_in_frame(struct java_walk *walk, const struct java_frame *frame) {
    uint64_t slot = frame->frame_pointer + JAVA_FRAME_METHOD;
    return slot >= frame->stack_pointer ? java_registry_method(walk->registry, word_at(walk, slot)) : NULL;
}

const struct java_method *java_frame_method(struct java_walk *walk, const struct java_frame *frame) {
    const struct java_site *site = frame->site;
    if (site->about.code == WIRE_JAVA_INTERPRETER) return method_in_frame(walk, frame);
    return site->about.scope_count
               ? java_registry_method(walk->registry, site->scopes[site->about.scope_count - 1].method)
               : NULL;
}

static bool is_native(const struct java_walk *walk, const struct java_frame *frame) {
    const struct mapping *mapping =
        address_space_find(walk->space, frame->address, walk->machine.snapshot->time_ns);
    return mapping && mapping->image;
}

// For a frame that is in a call.
static struct java_frame usual_caller(struct java_walk *walk, const struct java_frame *frame) {
    const struct wire_java_site *about = &frame->site->about;
    if (about->code == WIRE_JAVA_INTERPRETER) return through_interpreter(walk, frame);
    if (about->code == WIRE_JAVA_ENTRY || !about->frame_size) return through_base(walk, frame->frame_pointer);
    return through_size(walk, frame, 0);
}

// Tells the caller if it fits.
static bool fits(struct java_walk *walk, const struct java_frame *frame, struct java_frame candidate,
                 struct java_frame *caller) {
    struct java_frame next = candidate;
    uint64_t lowest = frame->stack_pointer;
    bool is_callee_stub = frame->site && frame->site->about.code == WIRE_JAVA_STUB;
    for (int count = 0; count < FRAMES_TO_FIT; count++) {
        if (!next.site || next.stack_pointer <= lowest) return false;
        enum wire_java_code code = next.site->about.code;
        // Only a stub is called by a stub. Anything else is left over from an earlier call.
        if (code == WIRE_JAVA_STUB && !is_callee_stub) return false;
        if (code == WIRE_JAVA_STUB && count) break;
        is_callee_stub = code == WIRE_JAVA_STUB;
        if (code == WIRE_JAVA_THAWING) return false;
        // Only arguments lie between a virtual thread's outermost frame and its entry.
        if (code == WIRE_JAVA_BARRIER && walk->entry - next.stack_pointer > MAX_ARGUMENTS_SIZE) return false;
        if (code == WIRE_JAVA_BARRIER) break;
        if (code == WIRE_JAVA_INTERPRETER && !method_in_frame(walk, &next)) return false;
        if (code == WIRE_JAVA_COMPILED && next.site->about.stage != WIRE_JAVA_IN_BODY) return false;
        lowest = next.stack_pointer;
        next = usual_caller(walk, &next);
        if (code != WIRE_JAVA_ENTRY) continue;
        if (next.stack_pointer <= lowest || !is_native(walk, &next)) return false;
        break;
    }
    *caller = candidate;
    return true;
}

#define STARTS_WITH(about, bytes) (memcmp((about)->instructions, bytes, sizeof(bytes) - 1) == 0)

// How far the return address is from the stack pointer, while a frame is being built or taken down and rbp is
// the caller's. Negative where the frame is whole.
static int64_t depth_of_return_address(const struct wire_java_site *about) {
    if (about->stage == WIRE_JAVA_BEFORE_FRAME || STARTS_WITH(about, "\xc3") || // ret
        STARTS_WITH(about, "\x55") ||                                           // push %rbp
        (STARTS_WITH(about, "\x0f\x87") && about->instructions[6] == 0xc3))     // ja; ret
        return 0;
    if (STARTS_WITH(about, "\x49\x3b\xa7") || STARTS_WITH(about, "\x49\x3b\x67")) // cmp poll(%r15), %rsp
        return 0;
    if (about->stage == WIRE_JAVA_IN_BODY) return -1;

    int64_t whole = (int64_t)about->frame_size - WORD;
    int32_t amount;
    memcpy(&amount, about->instructions + 3, sizeof amount);
    if (STARTS_WITH(about, "\x89\x84\x24")) return 0;                      // mov %eax, -n(%rsp)
    if (STARTS_WITH(about, "\x48\x81\xec")) return whole - amount;         // sub $n, %rsp
    if (STARTS_WITH(about, "\x48\x83\xec")) return whole - (int8_t)amount; // sub $n, %rsp
    if (STARTS_WITH(about, "\x48\x89\x6c\x24") || STARTS_WITH(about, "\x48\x89\xac\x24")) // mov %rbp, n(%rsp)
        return whole;
    return -1;
}

static bool has_only_frame_pointer_pushed(const struct wire_java_site *about) {
    return STARTS_WITH(about, "\x5d") || // pop %rbp
           (about->stage == WIRE_JAVA_IN_PROLOGUE &&
            (STARTS_WITH(about, "\x48\x8b\xec") || STARTS_WITH(about, "\x48\x89\xe5"))); // mov %rsp, %rbp
}

// Compiled code pushes words around some calls of the runtime, and in JDK 8 for x87 instructions.
static bool leave_with_pushes(struct java_walk *walk, const struct java_frame *frame, uint64_t least,
                              uint64_t most, struct java_frame *caller) {
    for (uint64_t extra = least; extra <= most; extra += CALL_ALIGNMENT)
        if (fits(walk, frame, through_size(walk, frame, extra), caller)) return true;
    return false;
}

// Comes first, since in a recursion the words that earlier calls have left may fit as well.
static bool leave_with_spill(struct java_walk *walk, const struct java_frame *frame,
                             struct java_frame *caller) {
    uint32_t size = frame->site->about.spill_size;
    return size && size % CALL_ALIGNMENT == 0 && fits(walk, frame, through_size(walk, frame, size), caller);
}

static bool leave_compiled(struct java_walk *walk, const struct java_frame *frame,
                           struct java_frame *caller) {
    const struct wire_java_site *about = &frame->site->about;
    int64_t depth = depth_of_return_address(about);
    if (depth == WORD || has_only_frame_pointer_pushed(about))
        return fits(walk, frame, through_base(walk, frame->stack_pointer), caller);
    if (depth >= 0) return fits(walk, frame, through_slot(walk, frame, (uint64_t)depth), caller);
    // A whole frame is aligned. If this is not, it has gone before a jump, or a word is briefly pushed.
    if (frame->stack_pointer % CALL_ALIGNMENT || !about->frame_size)
        return fits(walk, frame, through_slot(walk, frame, 0), caller) ||
               leave_with_pushes(walk, frame, WORD, MAX_PUSHED, caller);
    return leave_with_spill(walk, frame, caller) || leave_with_pushes(walk, frame, 0, MAX_PUSHED, caller);
}

// From an adapter to the start of the interpreter's frame, r13 holds the caller's stack pointer, and rax
// holds the return address while arguments and locals are pushed.
static bool leave_entering(struct java_walk *walk, const struct java_frame *frame,
                           struct java_frame *caller) {
    uint64_t sender = register_of(walk, frame, REGISTER_R13), top = frame->stack_pointer;
    uint64_t base = frame->frame_pointer;
    if (!is_in_stack_above(walk, frame, sender + WORD)) return false;
    // With no arguments on the stack, r13 may briefly be where the return address was.
    struct java_frame lower = {.stack_pointer = top - WORD};
    if (base >= top && base < sender)
        return fits(walk, frame,
                    java_frame_returned_to(walk, word_at(walk, base + WORD), sender, word_at(walk, base)),
                    caller);
    return fits(walk, &lower, java_frame_returned_to(walk, word_at(walk, top), sender, base), caller) ||
           (word_at(walk, top) == base &&
            fits(walk, frame, java_frame_returned_to(walk, word_at(walk, top + WORD), sender, base),
                 caller)) ||
           fits(walk, &lower,
                java_frame_returned_to(walk, register_of(walk, frame, REGISTER_RAX), sender, base), caller);
}

// After `leave`, rbx holds the caller's stack pointer, and the return address is popped into r13.
static bool leave_returning(struct java_walk *walk, const struct java_frame *frame,
                            struct java_frame *caller) {
    const struct wire_java_site *about = &frame->site->about;
    bool is_popping = STARTS_WITH(about, "\x41\x5d"); // pop %r13
    if (!is_popping && !STARTS_WITH(about, "\x48\x8b\xe3") && !STARTS_WITH(about, "\x41\xff\xe5"))
        return false;
    uint64_t pc = is_popping ? word_at(walk, frame->stack_pointer) : register_of(walk, frame, REGISTER_R13);
    struct java_frame lower = {.stack_pointer = frame->stack_pointer - WORD};
    return fits(
        walk, &lower,
        java_frame_returned_to(walk, pc, register_of(walk, frame, REGISTER_RBX), frame->frame_pointer),
        caller);
}

static bool leave_stub(struct java_walk *walk, const struct java_frame *frame, struct java_frame *caller) {
    const struct wire_java_site *about = &frame->site->about;
    uint64_t top = frame->stack_pointer, base = frame->frame_pointer;
    if (frame->is_interrupted &&
        (fits(walk, frame, through_slot(walk, frame, 0), caller) ||
         (word_at(walk, top) == base && fits(walk, frame, through_slot(walk, frame, WORD), caller)) ||
         (strstr(about->name, "adapter") && leave_entering(walk, frame, caller))))
        return true;
    if (about->frame_size && fits(walk, frame, through_size(walk, frame, 0), caller)) return true;
    // A stub that sets no frame pointer may have that of an interpreter frame farther up.
    if (base >= top && !method_in_frame(walk, frame)) {
        struct java_frame above = through_base(walk, base), unused;
        if (fits(walk, frame, above, caller)) return true;
        *caller = above;
        if (above.site && above.site->about.code == WIRE_JAVA_COMPILED &&
            leave_with_spill(walk, &above, &unused))
            return true;
    }
    for (uint64_t depth = 0; depth < MAX_STUB_FRAME; depth += WORD)
        if (fits(walk, frame, through_slot(walk, frame, depth), caller) ||
            (depth && fits(walk, frame, through_base(walk, top + depth - WORD), caller)))
            return true;
    return false;
}

// Compiled code may leave the frame pointer of the stub that entered Java as it is. One that is far away, or
// that has such a stub's call below it, would lead past Java frames.
static bool has_native_base(struct java_walk *walk, const struct java_frame *frame) {
    struct java_frame above = through_base(walk, frame->frame_pointer);
    if (frame->frame_pointer - frame->stack_pointer >= MAX_STUB_FRAME || !is_native(walk, &above))
        return false;
    for (uint64_t depth = 0; depth < frame->frame_pointer - frame->stack_pointer; depth += WORD) {
        const struct java_site *site =
            java_registry_site(walk->registry, word_at(walk, frame->stack_pointer + depth) - 1);
        if (site && (!depth || site->about.code == WIRE_JAVA_ENTRY)) return false;
    }
    return true;
}

// The JVM's own code calls some stubs too.
static bool leave_to_native(struct java_walk *walk, const struct java_frame *frame, bool has_base,
                            struct java_frame *caller) {
    bool may_be_frameless = frame->is_interrupted && frame->stack_pointer % CALL_ALIGNMENT;
    *caller = through_slot(walk, frame, 0);
    if (may_be_frameless && is_native(walk, caller)) return true;
    *caller = through_base(walk, frame->frame_pointer);
    return has_base && caller->stack_pointer > frame->stack_pointer && is_native(walk, caller);
}

bool java_frame_caller(struct java_walk *walk, const struct java_frame *frame, struct java_frame *caller) {
    enum wire_java_code code = frame->site->about.code;
    if (code == WIRE_JAVA_ENTRY) return leave_to_native(walk, frame, true, caller);
    if (code == WIRE_JAVA_STUB) {
        bool has_base = has_native_base(walk, frame);
        bool is_found =
            (!has_base && leave_stub(walk, frame, caller)) || leave_to_native(walk, frame, has_base, caller);
        caller->calls_runtime = true;
        return is_found;
    }
    if (frame->is_interrupted && code != WIRE_JAVA_INTERPRETER) return leave_compiled(walk, frame, caller);
    if (frame->is_interrupted &&
        (leave_entering(walk, frame, caller) || leave_returning(walk, frame, caller)))
        return true;
    *caller = usual_caller(walk, frame);
    bool is_java = caller->site && caller->site->about.code != WIRE_JAVA_STUB &&
                   caller->stack_pointer > frame->stack_pointer;
    if (code == WIRE_JAVA_INTERPRETER || (is_java && !frame->calls_runtime)) return is_java;
    return leave_with_spill(walk, frame, caller) ||
           leave_with_pushes(walk, frame, 0, CALL_ALIGNMENT, caller) ||
           leave_with_pushes(walk, frame, WORD, WORD, caller);
}

bool java_frame_carrier(struct java_walk *walk, const struct java_frame *frame, struct java_frame *carrier) {
    return walk->entry && fits(walk, frame, through_base(walk, walk->entry + ENTRY_SIZE), carrier);
}

bool java_frame_of_native(struct java_walk *walk, const struct unwound_frame *native, bool is_interrupted,
                          struct java_frame *frame) {
    walk->is_guessed |= native->is_guessed;
    if (native->mapping && native->mapping->image) return false;
    *frame = java_frame_returned_to(walk, native->address + 1, native->stack_pointer, native->frame_pointer);
    frame->is_interrupted = is_interrupted;
    frame->calls_runtime = !is_interrupted;
    walk->is_guessed |= !frame->site; // Only a frame pointer leads on, and compiled Java keeps none.
    return frame->site;
}

location_handle java_frame_location(struct java_walk *walk, const struct java_frame *frame) {
    if (frame->site->about.code != WIRE_JAVA_INTERPRETER)
        return java_registry_site_location(walk->registry, frame->site);
    struct java_frame unused;
    const struct java_method *method = method_in_frame(walk, frame);
    if (frame->is_interrupted && leave_returning(walk, frame, &unused))
        method = NULL; // The frame has gone, and the frame pointer is the caller's.
    else if (frame->is_interrupted && (!method || leave_entering(walk, frame, &unused)))
        method = java_registry_method(walk->registry, register_of(walk, frame, REGISTER_RBX));
    if (!method) return java_registry_site_location(walk->registry, frame->site);

    uint64_t bytecode = register_of(walk, frame, REGISTER_R13);
    if (!java_method_holds(method, bytecode))
        bytecode = word_at(walk, frame->frame_pointer + java_method_bytecode_slot(method));
    return java_registry_interpreted_location(walk->registry, method, bytecode);
}
