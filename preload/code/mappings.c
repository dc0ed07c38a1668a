#include "code/mappings.h"

#include "code/module_ranges.h"
#include "code/modules.h"
#include "transport/pool.h"

#include <fcntl.h>

// Where such code may be, so that other calls to munmap cost nothing. Once these are used up, the nearest
// grows.
static struct { _Atomic uintptr_t start, end; } code_ranges[16];
static _Atomic size_t code_range_count;

static size_t ranges_in_use(void) {
    size_t count = code_range_count;
    return count < COUNT_OF(code_ranges) ? count : COUNT_OF(code_ranges);
}

static bool may_hold_code(struct range range) {
    for (size_t index = 0, count = ranges_in_use(); index < count; index++)
        if (range_overlaps(range, (struct range){code_ranges[index].start, code_ranges[index].end}))
            return true;
    return false;
}

void mappings_note_executable(struct range range) {
    size_t nearest = 0;
    uintptr_t least_growth = UINTPTR_MAX;
    for (size_t index = 0, count = ranges_in_use(); index < count; index++) {
        uintptr_t start = code_ranges[index].start, end = code_ranges[index].end;
        uintptr_t growth =
            (range.start < start ? start - range.start : 0) + (range.end > end ? range.end - end : 0);
        if (!growth) return;
        if (growth < least_growth) nearest = index, least_growth = growth;
    }
    size_t unused = code_range_count < COUNT_OF(code_ranges) ? code_range_count++ : COUNT_OF(code_ranges);
    size_t index = unused < COUNT_OF(code_ranges) ? unused : nearest;
    if (index == unused || range.start < code_ranges[index].start) code_ranges[index].start = range.start;
    if (range.end > code_ranges[index].end) code_ranges[index].end = range.end;
}

__attribute__((noinline)) static void send_mapping(struct range range, int descriptor, off_t offset) {
    struct wire_code code = {.start = range.start, .end = range.end, .kind = WIRE_CODE_ANONYMOUS};
    char link[32], path[1024];
    long length = 0;
    if (descriptor >= 0) {
        text_append_decimal(text_append(link, "/proc/self/fd/"), (uint32_t)descriptor);
        length = SYS(readlinkat, AT_FDCWD, link, path, sizeof path);
        if (length <= 0 || length == sizeof path) return;
        code.kind = WIRE_CODE_MAPPED;
        code.position = (uint64_t)offset;
    }
    path[length] = '\0';
    modules_send_code(&code, path);
}

void mappings_add(struct range range, int descriptor, off_t offset) {
    if (!pool_takes_samples()) return;
    mappings_note_executable(range);
    send_mapping(range, descriptor, offset);
}

void mappings_remove(struct range range) {
    if (may_hold_code(range)) modules_send_removal(range);
}

// A module's code goes by itself, or the runner would take the whole for an unload.
void mappings_replace(struct range range) {
    while (range.start < range.end) {
        struct range code = module_ranges_first_in(range);
        if (range.start < code.start) mappings_remove((struct range){range.start, code.start});
        if (code.start < code.end) modules_send_removal(code);
        range.start = code.end;
    }
}
