#include "output/stack_text.h"

#include "base/memory.h"
#include "query/short_name.h"

#include <inttypes.h>
#include <string.h>

enum { CALLERS_SHOWN = 4 };

typedef VECTOR(const struct profile_frame *) frame_list;

// The innermost first.
static frame_list list_frames(const struct report *report, uint32_t stack_id) {
    frame_list list = {0};
    for (; stack_id; stack_id = PROFILE_ROW(&report->profile, stacks, stack_id)->parent_id) {
        size_t count;
        const struct profile_frame *frames = report_frames(report, stack_id, &count);
        while (count) VECTOR_PUSH(&list, &frames[--count]);
    }
    return list;
}

static bool is_wrapper(const struct report *report, const struct profile_frame *frame) {
    static const char *const prefixes[] = {"std::",
                                           "__gthread",
                                           "core::",
                                           "<std::",
                                           "<core::",
                                           "PyThread_",
                                           "lock_PyThread_",
                                           "acquire_timed",
                                           "java.util.concurrent.locks.",
                                           "jdk.internal.",
                                           "_PySemaphore_",
                                           "_PyParkingLot_",
                                           "_PyMutex_",
                                           "_PyRecursiveMutex_",
                                           "_thread_lock_",
                                           "_thread_RLock_",
                                           "rlock_acquire"};
    const struct profile_function *function = PROFILE_ROW(&report->profile, functions, frame->function_id);
    char *name = short_name_bare(function->name);
    bool found =
        strcmp(report_module_name(report, frame->function_id), "libjvm.so") == 0 ||
        strncmp(report_file_path(report, frame->file_id), "/usr/include/", strlen("/usr/include/")) == 0 ||
        strncmp(report_file_path(report, frame->file_id), "/rustc/", strlen("/rustc/")) == 0;
    for (size_t index = 0; index < COUNT_OF(prefixes); index++)
        found |= strncmp(name, prefixes[index], strlen(prefixes[index])) == 0;
    free(name);
    return found;
}

static void print_frame(FILE *out, const struct report *report, const struct profile_frame *frame,
                        bool with_line) {
    char *label = report_function_label(report, frame->function_id),
         *brief = namesakes_brief(report->names.namesakes, label);
    fputs(brief, out);
    if (with_line && frame->file_id && frame->line)
        fprintf(out, " (%s:%" PRIu32 ")", basename(report_file_path(report, frame->file_id)), frame->line);
    free(brief);
    free(label);
}

static bool is_in_libc(const struct report *report, const struct profile_frame *frame) {
    return strncmp(report_module_name(report, frame->function_id), "libc.so", strlen("libc.so")) == 0;
}

// The program's own code may be inlined into the wrappers. Then they are all there is.
static char *describe(const struct report *report, uint32_t stack_id, size_t first, size_t most) {
    frame_list frames = list_frames(report, stack_id);
    if (first >= frames.count) first = 0;
    size_t own = first;
    while (own < frames.count && is_wrapper(report, frames.items[own])) own++;
    bool skips = own < frames.count && !is_in_libc(report, frames.items[own]);
    struct memory_stream text;
    memory_stream_open(&text);
    for (size_t index = skips ? own : first, shown = 0; index < frames.count && shown < most; index++) {
        if (skips && is_wrapper(report, frames.items[index])) continue;
        if (shown && is_in_libc(report, frames.items[index])) break;
        fputs(shown ? " < " : "", text.file);
        print_frame(text.file, report, frames.items[index], !shown++);
    }
    VECTOR_FREE(&frames);
    return memory_stream_close(&text);
}

char *stack_text_callers(const struct report *report, uint32_t stack_id) {
    return describe(report, stack_id, 1, CALLERS_SHOWN);
}

// The call has no module. --frames language folds it into a caller in that language.
static bool ends_with_call(const struct report *report, uint32_t stack_id) {
    return report->options.frames != FRAMES_LANGUAGE ||
           !PROFILE_ROW(&report->profile, functions, report_leaf(report, stack_id)->function_id)->module_id;
}

char *stack_text_place(const struct report *report, uint32_t stack_id) {
    return describe(report, stack_id, ends_with_call(report, stack_id), CALLERS_SHOWN);
}

char *stack_text_lock(const struct report *report, uint32_t lock_id) {
    const struct lock_row *lock = PROFILE_ROW(&report->profile, locks, lock_id);
    if (lock->name) return memory_copy_string(lock->name);
    if (!lock->stack_id) return memory_format("0x%" PRIx64, lock->address);
    char *location =
        describe(report, lock->stack_id, !lock->is_initialiser && ends_with_call(report, lock->stack_id), 1);
    char *label = memory_format("%s in %s", lock->is_initialiser ? "initialised" : "first used", location);
    free(location);
    return label;
}

char *stack_text_folded(const struct report *report, uint32_t stack_id) {
    frame_list frames = list_frames(report, stack_id);
    struct memory_stream text;
    memory_stream_open(&text);
    for (size_t index = frames.count; index-- > 0;) {
        char *label = report_function_label(report, frames.items[index]->function_id);
        for (char *separator = label; (separator = strchr(separator, ';'));) *separator = ':';
        fprintf(text.file, "%s%s", label, index ? ";" : "");
        free(label);
    }
    VECTOR_FREE(&frames);
    return memory_stream_close(&text);
}
