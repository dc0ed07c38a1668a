// The sampler. It does not walk the stack, which takes unwind data: it describes whatever on the stack looks
// like generated code or an interpreter frame, and the runner picks what it needs.
#include "java/start.h"

#include "java/layout.h"
#include "java/visit.h"

enum {
    WORD = sizeof(uintptr_t),
    MAX_READS = 4096, // System calls in one sample.
    SAMPLES_PER_ERA = 64,
    NEAR_SIZE = 1024 * 1024, // Of a larger stack, only both ends are scanned.
    FAR_SIZE = 128 * 1024,
    USER_CODE_SEGMENT = 0x33,
    RECENT_COUNT = 61,
};

static const struct java_host *host;
static _Atomic uint64_t sample_count;

struct stack {
    uintptr_t start, end;
};

static bool is_in(struct stack stack, uintptr_t address) {
    return address >= stack.start && address < stack.end;
}

// The JVM handles signals of its own, whose frames hold an exact pc.
static bool is_in_signal_frame(struct stack stack, uintptr_t slot) {
    uintptr_t segments = slot + (uintptr_t)(REG_CSGSFS - REG_RIP) * WORD;
    return is_in(stack, segments) && LOAD(uint16_t, segments) == USER_CODE_SEGMENT;
}

static void scan_part(struct visit *visit, struct code_bounds code, struct stack stack, struct stack part) {
    uintptr_t recent[RECENT_COUNT] = {0}; // Recursion repeats a few addresses many times.
    for (uintptr_t slot = part.start; slot < part.end && !visit->gave_up; slot += WORD) {
        uintptr_t word = LOAD(uintptr_t, slot), frame = slot - JAVA_FRAME_RETURN;
        if (!code_bounds_hold(code, word)) continue;
        if (recent[word % RECENT_COUNT] != word) sites_describe(visit, word - 1);
        recent[word % RECENT_COUNT] = word;
        if (is_in_signal_frame(stack, slot)) sites_describe(visit, word);

        if (is_in(stack, frame + JAVA_FRAME_METHOD) &&
            is_in((struct stack){frame, stack.end}, LOAD(uintptr_t, frame + JAVA_FRAME_SENDER_SP)))
            methods_describe(visit, LOAD(uintptr_t, frame + JAVA_FRAME_METHOD));
    }
}

static void scan_stack(struct visit *visit, struct code_bounds code, struct stack stack) {
    bool is_large = stack.end - stack.start > NEAR_SIZE + FAR_SIZE;
    scan_part(visit, code, stack, is_large ? (struct stack){stack.start, stack.start + NEAR_SIZE} : stack);
    if (is_large) scan_part(visit, code, stack, (struct stack){stack.end - FAR_SIZE, stack.end});
}

// While the interpreter enters or leaves a method, the return address and the method are in registers.
static void scan_registers(struct visit *visit, const greg_t *registers, struct stack stack) {
    sites_describe(visit, (uintptr_t)registers[REG_RIP]);
    sites_describe(visit, (uintptr_t)registers[REG_RAX] - 1);
    sites_describe(visit, (uintptr_t)registers[REG_R13] - 1);
    if (is_in(stack, (uintptr_t)registers[REG_R13]) ||
        (uintptr_t)registers[REG_RBP] + JAVA_FRAME_METHOD - stack.start >= stack.end - stack.start)
        methods_describe(visit, (uintptr_t)registers[REG_RBX]);
}

static size_t sample(const ucontext_t *context, void *buffer, size_t room) {
    struct visit *visit = buffer;
    const greg_t *registers = context->uc_mcontext.gregs;
    struct code_bounds code = code_cache_bounds((uintptr_t)registers[REG_RIP]);
    if (!code.size || room < sizeof *visit) return 0;
    visit->host = host;
    visit->process_id = host->runtime->process_id();
    // Memory for methods changes hands as class loaders come and go. The count covers the rare other cases.
    const uint64_t era[] = {LOAD(uintptr_t, layout.newest_loader), sample_count++ / SAMPLES_PER_ERA};
    visit->era = wire_hash(visit->process_id, era, sizeof era);
    visit->reads_left = MAX_READS;
    visit->gave_up = false;

    uintptr_t top = (uintptr_t)registers[REG_RSP] & -(uintptr_t)WORD;
    struct stack stack = {top, host->stack_end(top) & -(uintptr_t)WORD};
    if (code_bounds_hold(code, (uintptr_t)registers[REG_RIP])) scan_registers(visit, registers, stack);
    if (stack.end) scan_stack(visit, code, stack);
    return 0;
}

// Without it, the compilers note which method they have inlined only at calls and safepoints. It does not
// change the code, and the user's own options are parsed later.
static void turn_on_flag(const char *name) {
    uintptr_t flag = LOAD(uintptr_t, layout.flags);
    for (size_t left = LOAD(size_t, layout.flag_count); left; left--, flag += layout.flag_size) {
        const char *known = (const char *)LOAD(uintptr_t, flag + layout.flag_name);
        if (known && text_equal(known, name)) *(bool *)LOAD(uintptr_t, flag + layout.flag_value) = true;
    }
}

__attribute__((visibility("default"))) java_start tickprof_java_start;

enum java_start_result tickprof_java_start(const struct java_host *given, void *jvm) {
    if (given->version != JAVA_HOST_VERSION || given->runtime->version != WIRE_VERSION)
        return JAVA_WRONG_HOST;
    if (!layout_read(jvm)) return JAVA_UNKNOWN_VM;
    turn_on_flag("DebugNonSafepoints");
    host = given;
    host->runtime->set_sampler(RUNTIME_java, sample);
    return JAVA_STARTED;
}
