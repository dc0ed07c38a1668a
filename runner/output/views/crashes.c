// The summary's stacks of crashed threads, the innermost frame first.
#include "output/views/views.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define MAX_CRASHES 3
#define INNER_LINES 14
#define OUTER_LINES 6

// A frame, and how often it comes in a row.
struct line {
    const struct profile_frame *frame;
    size_t number;
    int64_t repeats;
    bool is_inlined;
};

static void print_line(const struct report *report, const struct line *line, const struct page *page) {
    const struct profile *profile = &report->profile;
    const char *module = report_module_name(report, line->frame->function_id);
    const struct profile_frame *frame = line->frame;
    char *location =
        frame->file_id && frame->line
            ? memory_format("  at %s:%" PRIu32, basename(PROFILE_ROW(profile, files, frame->file_id)->path),
                            frame->line)
            : memory_format("%s%s", *module ? "  in " : "", module);
    page_print_short_line(page, "  #%-3zu %s%s%s", line->number,
                          PROFILE_ROW(profile, functions, frame->function_id)->name,
                          line->is_inlined ? MARK_INLINED : "", location);
    if (line->repeats > 1)
        page_print_line(page, "       ... the same %s more time%s", text_count(line->repeats - 1).text,
                        text_plural(line->repeats - 1));
    free(location);
}

static void print_stack(const struct report *report, uint32_t stack_id, const struct page *page) {
    const struct profile *profile = &report->profile;
    VECTOR(struct line) lines = {0};
    size_t number = 0;
    while (stack_id) {
        const struct profile_stack *stack = PROFILE_ROW(profile, stacks, stack_id);
        const struct profile_location *location = PROFILE_ROW(profile, locations, stack->location_id);
        for (size_t depth = location->frame_count; depth-- > 0; number++) {
            const struct profile_frame *frame = &profile->frames.items[location->first_frame + depth];
            if (lines.count && lines.items[lines.count - 1].frame == frame)
                lines.items[lines.count - 1].repeats++;
            else
                VECTOR_PUSH(&lines, {frame, number, 1, depth > 0});
        }
        stack_id = stack->parent_id;
    }
    for (size_t index = 0; index < lines.count; index++) {
        if (index == INNER_LINES && lines.count > INNER_LINES + 1 + OUTER_LINES) {
            index = lines.count - OUTER_LINES;
            size_t skipped = lines.items[index].number - lines.items[INNER_LINES].number;
            page_print_line(page, "       ... %s more frames", text_count((int64_t)skipped).text);
        }
        print_line(report, &lines.items[index], page);
    }
    VECTOR_FREE(&lines);
}

static void print_crash(const struct report *report, const struct crash_row *crash, const struct page *page) {
    const struct thread_row *thread = PROFILE_ROW(&report->profile, threads, crash->thread_id);
    const struct program_row *program = PROFILE_ROW(&report->profile, programs, thread->program_id);
    const struct process_row *process = PROFILE_ROW(&report->profile, processes, program->process_id);
    struct short_text address = {""};
    if (crash->address != ROW_UNKNOWN)
        snprintf(address.text, sizeof address.text, " at address 0x%" PRIx64, (uint64_t)crash->address);
    struct short_text rank = {""};
    if (report_run_of(report, thread->id)->rank != ROW_UNKNOWN)
        snprintf(rank.text, sizeof rank.text, "rank %" PRId64 ", ", report_run_of(report, thread->id)->rank);
    page_print_blank_line(page);
    page_print_line(page, "Crash of %s (%spid %" PRId64 "): %s%s, in thread %" PRId64 " (%s):", program->name,
                    rank.text, process->pid, text_signal(crash->signal).text, address.text, thread->tid,
                    thread->name);
    print_stack(report, crash->stack_id, page);
}

void crashes_print(const struct report *report, const struct page *page) {
    size_t count = report->profile.crashes.count;
    for (size_t index = 0; index < count && index < MAX_CRASHES; index++)
        print_crash(report, &report->profile.crashes.items[index], page);
    if (count <= MAX_CRASHES) return;
    page_print_blank_line(page);
    page_print_line(page, "The profile's table `crashes` holds %s more.",
                    text_count((int64_t)(count - MAX_CRASHES)).text);
}
