#include "handler/sample.h"

#include "arch/context.h"
#include "arch/relay_stub.h"
#include "arch/site_stub.h"
#include "base/subscribers.h"
#include "handler/pace.h"
#include "handler/runtime_frames.h"
#include "handler/stack_plan.h"
#include "handler/thread_name.h"
#include "transport/record.h"

// The handler may be on a small stack of the program's, so this stays small. Its user sets the first group.
struct draft {
    enum wire_type type;
    enum wire_metric metric;
    enum wire_mode mode;
    int64_t value;
    bool is_fine, is_own, counts_loss;
    struct extra_section {
        enum wire_section_type type;
        uint32_t size; // Zero for none.
        const void *bytes;
    } extra;

    struct stack_plan stack;
    struct runtime_frames runtime;
    uint64_t tasks[WIRE_MAX_OPEN_TASKS];
    uint32_t tasks_size;
    host_tag_reader *read_tags; // Or NULL.
    size_t whole_size;          // Of the record, where the pool has room.
};

enum { REGISTERS_SIZE = WIRE_REGISTER_COUNT * sizeof(uint64_t) };

static host_task_lister *_Atomic list_tasks;
static host_tag_reader *_Atomic read_tags;

void sample_set_task_lister(host_task_lister *lister) { list_tasks = lister; }
void sample_set_tag_reader(host_tag_reader *reader) { read_tags = reader; }

static size_t section_size(size_t size) { return sizeof(struct wire_section) + wire_padded(size); }

static size_t record_size(const struct draft *draft) {
    size_t size = sizeof(struct wire_sample) + section_size(REGISTERS_SIZE);
    for (size_t index = 0; index < draft->stack.count; index++)
        size += section_size(draft->stack.windows[index].size);
    if (draft->tasks_size) size += section_size(draft->tasks_size);
    if (draft->read_tags) size += section_size(sizeof(struct wire_tag_readings));
    if (draft->extra.size) size += section_size(draft->extra.size);
    if (draft->runtime.size) size += section_size(draft->runtime.size);
    return size;
}

static struct wire_sample *claim(struct draft *draft, const struct sample_origin *origin, bool is_scarce) {
    stack_plan_make(&draft->stack, origin, is_scarce, draft->type == WIRE_CRASH);
    size_t size = record_size(draft);
    if (!is_scarce) draft->whole_size = size;
    if (!is_scarce || !draft->counts_loss) return record_try_claim(draft->type, size);
    // The ticks of a runaway recursion can fill the samples' zone just before it crashes.
    struct wire_sample *crash = draft->type == WIRE_CRASH ? record_claim_detail(draft->type, size) : NULL;
    return crash ? crash : record_claim(draft->type, size);
}

// These return the address of the next section.
static struct wire_section *add_header(struct wire_section *section, struct wire_section header) {
    *section = header;
    return (struct wire_section *)((char *)section + section_size(header.size));
}

static struct wire_section *add_section(struct wire_section *section, struct wire_section header,
                                        const void *bytes) {
    bytes_copy(section + 1, bytes, header.size);
    return add_header(section, header);
}

// Word by word, which for so few is faster than bytes_copy.
static struct wire_section *add_registers(struct wire_section *section, const struct sample_origin *origin) {
    uint64_t *registers = (uint64_t *)(section + 1);
    for (size_t index = 0; index < WIRE_REGISTER_COUNT; index++) registers[index] = origin->registers[index];
    shield_stub_correct_registers(registers);
    site_stub_correct_registers(registers);
    return add_header(section, (struct wire_section){WIRE_SECTION_REGISTERS, REGISTERS_SIZE, 0});
}

static void fill(struct wire_sample *sample, const struct draft *draft, const struct sample_origin *origin) {
    const struct extra_section *extra = &draft->extra;
    const struct runtime_frames *runtime = &draft->runtime;
    sample->metric = (uint8_t)draft->metric;
    sample->mode = (uint8_t)draft->mode;
    sample->is_fine = draft->is_fine;
    sample->is_own = draft->is_own;
    sample->value = draft->value;
    sample->section_count = 1 + (uint32_t)draft->stack.count + (draft->tasks_size > 0) +
                            (draft->read_tags != NULL) + (extra->size > 0) + (runtime->size > 0);

    struct wire_section *next = add_registers((struct wire_section *)(sample + 1), origin);
    const struct wire_section *innermost = draft->stack.count ? next : NULL;
    for (size_t index = 0; index < draft->stack.count; index++) {
        const struct stack_window *window = &draft->stack.windows[index];
        size_t size = stack_copy(next + 1, window->start, window->size, window->kind);
        next = add_header(next, (struct wire_section){WIRE_SECTION_STACK, (uint32_t)size, window->start});
    }
    if (draft->tasks_size)
        next =
            add_section(next, (struct wire_section){WIRE_SECTION_TASKS, draft->tasks_size, 0}, draft->tasks);
    if (draft->read_tags) {
        draft->read_tags(origin->registers, innermost, (struct wire_tag_readings *)(next + 1));
        next =
            add_header(next, (struct wire_section){WIRE_SECTION_TAGS, sizeof(struct wire_tag_readings), 0});
    }
    if (extra->size)
        next = add_section(next, (struct wire_section){extra->type, extra->size, 0}, extra->bytes);
    if (runtime->size)
        add_section(next, (struct wire_section){WIRE_SECTION_RUNTIME, runtime->size, runtime->runtime},
                    runtime->bytes);
}

static bool send(struct draft *draft, const struct sample_origin *origin) {
    thread_name_update();
    stack_copy_begin();
    draft->runtime = draft->type == WIRE_SAMPLE ? runtime_frames_capture(origin) : (struct runtime_frames){0};
    host_task_lister *lister = list_tasks;
    draft->tasks_size =
        lister ? (uint32_t)(lister(thread.task_memory, thread.tid, draft->tasks) * sizeof *draft->tasks) : 0;
    struct wire_sample *sample = claim(draft, origin, false);
    if (!sample) sample = claim(draft, origin, true);
    if (sample) {
        fill(sample, draft, origin);
        record_publish(&sample->record);
    }
    stack_copy_end();
    return sample != NULL;
}

// Field by field, since an initialiser would clear the rest.
static void begin(struct draft *draft, enum wire_type type, enum wire_metric metric, int64_t value,
                  struct extra_section extra) {
    draft->type = type;
    draft->metric = metric;
    draft->mode = WIRE_MODE_UNKNOWN;
    draft->is_fine = draft->is_own = false;
    draft->value = value;
    draft->extra = extra;
    draft->read_tags = NULL;
}

// The signal will not come again, so a sample that finds no room is lost.
static bool send_from_signal(struct draft *draft, const ucontext_t *context) {
    struct sample_origin origin;
    origin.is_allocating = false;
    context_copy_registers(draft->type == WIRE_CRASH ? context : relay_stub_find_interrupted(context),
                           origin.registers);
    origin.signal_stack = context->uc_stack;
    draft->counts_loss = draft->metric != (enum wire_metric)WIRE_ESCORT;
    return send(draft, &origin);
}

static void send_skipped(uint64_t cpu_ns) {
    struct wire_skipped *skipped = cpu_ns ? record_claim(WIRE_SKIPPED, sizeof *skipped) : NULL;
    if (!skipped) return;
    skipped->cpu_ns = cpu_ns;
    record_publish(&skipped->record);
}

void sample_send_tick(struct weight weight, const ucontext_t *context) {
    send_skipped(pace_resume());
    struct pace_turn turn = pace_begin(weight);
    if (!turn.cpu_ns && !turn.is_escort) return;
    struct draft draft;
    begin(&draft, WIRE_SAMPLE, turn.is_escort ? (enum wire_metric)WIRE_ESCORT : WIRE_METRIC_cpu,
          (int64_t)turn.cpu_ns, (struct extra_section){0});
    draft.read_tags = turn.is_escort ? NULL : read_tags;
    draft.mode = weight.mode;
    draft.is_fine = weight.is_fine;
    draft.is_own = !turn.is_escort && (pace_take_cost(turn) || weight.is_own);
    if (send_from_signal(&draft, context) && !turn.is_escort) subscribers_after_tick();
    pace_end(turn, draft.whole_size, draft.runtime.size);
}

void sample_send_crash(const siginfo_t *info, const ucontext_t *context) {
    struct wire_fault fault = {info->si_signo, info->si_code, (uintptr_t)info->si_addr};
    struct draft draft;
    begin(&draft, WIRE_CRASH, WIRE_METRIC_cpu, 0,
          (struct extra_section){WIRE_SECTION_FAULT, sizeof fault, &fault});
    send_from_signal(&draft, context);
}

bool sample_send(const struct sample_origin *origin, enum wire_metric metric, int64_t value,
                 const void *detail, size_t detail_size) {
    struct draft draft;
    begin(&draft, WIRE_SAMPLE, metric, value,
          (struct extra_section){WIRE_SECTION_DETAIL, (uint32_t)detail_size, detail});
    draft.counts_loss = false;
    return send(&draft, origin);
}

void sample_skip(struct weight weight) { send_skipped(pace_skip(weight)); }
