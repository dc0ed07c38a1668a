#include "code/module_ranges.h"

enum { SHARED = 256 }; // The last range, which spans all modules that found no other.

static struct { _Atomic uintptr_t start, end; } ranges[SHARED + 1]; // A free one ends at zero.
static _Atomic size_t range_count;

void module_ranges_add(struct range code) {
    size_t index = 0;
    while (index < range_count && ranges[index].end) index++;
    if (index >= SHARED) {
        index = SHARED;
        if (ranges[SHARED].end && ranges[SHARED].start < code.start) code.start = ranges[SHARED].start;
        if (ranges[SHARED].end > code.end) code.end = ranges[SHARED].end;
    }
    ranges[index].start = page_start(code.start);
    ranges[index].end = page_end(code.end);
    if (index == range_count) range_count++;
}

void module_ranges_remove(struct range code) {
    for (size_t index = 0; index < range_count && index < SHARED; index++)
        if (range_overlaps(code, (struct range){ranges[index].start, ranges[index].end}))
            ranges[index].end = 0;
}

struct range module_ranges_first_in(struct range range) {
    struct range first = {range.end, range.end};
    for (size_t index = 0, count = range_count; index < count; index++) {
        struct range each = {ranges[index].start, ranges[index].end};
        if (each.start < range.start) each.start = range.start;
        if (each.end > range.end) each.end = range.end;
        if (each.start < each.end && each.start < first.start) first = each;
    }
    return first;
}
