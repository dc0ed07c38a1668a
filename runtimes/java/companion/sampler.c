#include "runtimes/java/companion/sampler.h"

#include "common/bare/sys.h"
#include "runtimes/java/companion/arch/registers.h"
#include "runtimes/java/companion/frozen.h"
#include "runtimes/java/companion/layout.h"
#include "runtimes/java/companion/methods.h"
#include "runtimes/java/companion/sites.h"

#include <sys/mman.h>

enum {
    WORD = sizeof(uintptr_t),
    MAX_READS = 4096, // System calls in one sample.
    SAMPLES_PER_EPOCH = 64,
    NEAR_SIZE = 1024 * 1024, // Of a larger stack, only both ends are scanned.
    FAR_SIZE = 128 * 1024,
    RECENT_COUNT = 61,
};

static const struct host *host;
static struct remembered *remembered;
static _Atomic uint64_t sample_count;

// The JVM handles signals of its own, whose frames hold an exact pc.
static bool is_in_signal_frame(const struct visit *visit, uintptr_t slot) {
    uintptr_t mark = slot + JAVA_SIGNAL_MARK_OFFSET;
    return range_holds(visit->stack, mark) && VISIT_LOAD(uint16_t, mark) == JAVA_SIGNAL_MARK;
}

static void scan_part(struct visit *visit, struct range part) {
    const struct code_bounds code = visit->code;
    const struct range stack = visit->stack;
    uintptr_t recent[RECENT_COUNT] = {0}; // Recursion repeats a few addresses many times.
    const volatile uintptr_t *words = target_view(visit->memory, part.start, part.end - part.start);
    for (uintptr_t slot = part.start; slot < part.end && !visit->gave_up; slot += WORD) {
        uintptr_t word = *words++, frame = slot - JAVA_FRAME_RETURN;
        if (!code_bounds_hold(code, word)) continue;
        if (recent[word % RECENT_COUNT] != word) sites_describe(visit, word - 1);
        recent[word % RECENT_COUNT] = word;
        if (is_in_signal_frame(visit, slot)) sites_describe(visit, word);
        if (range_holds(stack, frame + JAVA_FRAME_METHOD) &&
            range_holds((struct range){frame, stack.end},
                        VISIT_LOAD(uintptr_t, frame + JAVA_FRAME_SENDER_SP)))
            methods_describe(visit, VISIT_LOAD(uintptr_t, frame + JAVA_FRAME_METHOD));
    }
}

static void scan_stack(struct visit *visit) {
    const struct range stack = visit->stack;
    bool is_large = stack.end - stack.start > NEAR_SIZE + FAR_SIZE;
    scan_part(visit, is_large ? (struct range){stack.start, stack.start + NEAR_SIZE} : stack);
    if (is_large) scan_part(visit, (struct range){stack.end - FAR_SIZE, stack.end});
}

// While the interpreter enters or leaves a method, the return address and the method are in registers.
static void scan_registers(struct visit *visit, const uint64_t *registers) {
    const struct range stack = visit->stack;
    sites_describe(visit, registers[ARCH_REGISTER_PC]);
    sites_describe(visit, registers[JAVA_REGISTER_RETURN] - 1);
    sites_describe(visit, registers[JAVA_REGISTER_SENDER_SP] - 1);
    if (range_holds(stack, registers[JAVA_REGISTER_SENDER_SP]) ||
        registers[ARCH_REGISTER_FP] + JAVA_FRAME_METHOD - stack.start >= stack.end - stack.start)
        methods_describe(visit, registers[JAVA_REGISTER_METHOD]);
}

void sampler_begin_visit(struct visit *visit, const struct target_memory *memory) {
    visit->host = host;
    visit->remembered = remembered;
    visit->memory = memory;
    visit->process_id = host->process_id();
    visit->reads_left = MAX_READS;
    visit->gave_up = false;
}

static size_t sample(const struct target_thread *thread, void *buffer, size_t room) {
    struct visit *visit = buffer;
    const uint64_t *registers = thread->registers;
    struct code_bounds code = code_cache_bounds(thread->memory, registers[ARCH_REGISTER_PC]);
    if (!code.size || room < sizeof *visit) return 0;

    sampler_begin_visit(visit, thread->memory);
    // Memory for methods changes hands as class loaders come and go. The count covers the rare other cases.
    const uint64_t epoch[] = {VISIT_LOAD(uintptr_t, layout.newest_loader),
                              sample_count++ / SAMPLES_PER_EPOCH};
    visit->epoch = wire_hash(visit->process_id, epoch, sizeof epoch);

    visit->code = code;
    visit->stack = (struct range){registers[ARCH_REGISTER_SP] & -(uintptr_t)WORD,
                                  thread->readable_stack_end(thread) & -(uintptr_t)WORD};
    if (code_bounds_hold(code, registers[ARCH_REGISTER_PC])) scan_registers(visit, registers);
    if (visit->stack.end) scan_stack(visit);

    struct jvm_thread current = threads_current(visit);
    if (!current.address) return 0;
    threads_describe(visit, current);
    return visit->stack.end ? frozen_copy(visit, current) : 0;
}

// The tables are no variable, which would take address space in each program that has the placed sampler.
bool sampler_start(const struct host *given) {
    long memory = remembered ? (long)remembered
                             : SYS(mmap, NULL, sizeof *remembered, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory < 0) return false;
    remembered = (struct remembered *)memory;
    host = given;
    host->set_sampler(RUNTIME_java, sample);
    return true;
}
