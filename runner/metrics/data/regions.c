#include "metrics/data/regions.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/proc.h"
#include "os/process_maps.h"

#include <string.h>

#define DELETED_MARK " (deleted)"

enum {
    MAX_TOLD = 1024,
    READING_SHARE = 200, // Readings, which hold up the program's own mmap, take one such part of the time.
};

static void free_list(struct region_list *list) {
    VECTOR_EACH (region, &list->sorted) free(region->path);
    VECTOR_FREE(&list->sorted);
}

void regions_free(struct regions *regions) {
    free_list(&regions->told);
    free_list(&regions->readings[0]);
    free_list(&regions->readings[1]);
}

static int compare_starts(const void *left, const void *right) {
    return COMPARE(((const struct region *)left)->start, ((const struct region *)right)->start);
}

// A region that the range cuts in two keeps its first part.
static void cut_out(struct region_list *list, uint64_t start, uint64_t end) {
    size_t kept = 0;
    VECTOR_EACH (region, &list->sorted) {
        if (region->start < start && region->end > start)
            region->end = start;
        else if (region->start >= start && region->start < end)
            region->start = end;
        if (region->start < region->end)
            list->sorted.items[kept++] = *region;
        else
            free(region->path);
    }
    list->sorted.count = kept;
}

void regions_on_event(struct regions *regions, const struct code_event *event) {
    cut_out(&regions->told, event->start, event->end);
    for (size_t index = 0; index < COUNT_OF(regions->readings); index++)
        cut_out(&regions->readings[index], event->start, event->end);
    if (*event->path != '/' || strcmp(event->path, "/dev/zero") == 0 ||
        regions->told.sorted.count == MAX_TOLD)
        return;
    char *path = memory_copy_string(event->path), *mark = strstr(path, DELETED_MARK);
    if (mark && !mark[strlen(DELETED_MARK)]) *mark = '\0';
    VECTOR_PUSH(&regions->told.sorted, {event->start, event->end, REGION_FILE, path, 0});
    VECTOR_SORT(&regions->told.sorted, compare_starts);
}

struct reader {
    struct region_list list;
    uint64_t stack_start;
};

static void add_mapping(const struct process_map *map, void *context) {
    struct reader *reader = context;
    bool is_stack = map->start <= reader->stack_start && reader->stack_start < map->end;
    VECTOR_PUSH(&reader->list.sorted, {map->start, map->end,
                                       map->path  ? REGION_FILE
                                       : is_stack ? REGION_MAIN_STACK
                                                  : REGION_ANONYMOUS,
                                       map->path ? memory_copy_string(map->path) : NULL, 0});
}

static void read_regions(struct regions *regions, int pid) {
    uint64_t now_ns = clock_now_ns(), cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (now_ns < regions->next_reading_ns) return;
    struct proc_stat status = {0};
    proc_read_stat(pid, 0, &status);
    struct reader reader = {.list.time_ns = now_ns, .stack_start = status.stack_start};
    if (process_maps_read_all(pid, add_mapping, &reader)) {
        free_list(&regions->readings[1]);
        regions->readings[1] = regions->readings[0];
        regions->readings[0] = reader.list;
    }
    regions->next_reading_ns = now_ns + READING_SHARE * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
}

static struct region find_in(struct region_list *list, uint64_t address) {
    size_t started = VECTOR_COUNT_LEADING(region, &list->sorted, region->start <= address);
    struct region *found = started ? &list->sorted.items[started - 1] : NULL;
    if (!found || address >= found->end) return (struct region){0};
    if (!found->path || found->file_bytes) return *found;
    VECTOR_EACH (region, &list->sorted)
        if (region->path && strcmp(region->path, found->path) == 0)
            found->file_bytes += region->end - region->start;
    return *found;
}

static uint64_t distance(uint64_t one, uint64_t other) { return one > other ? one - other : other - one; }

struct region regions_find(struct regions *regions, int pid, uint64_t address, uint64_t time_ns) {
    struct region region = find_in(&regions->told, address);
    if (region.kind) return region;
    struct region_list *readings = regions->readings;
    if (pid && readings[0].time_ns < time_ns) read_regions(regions, pid);
    bool nearer = distance(readings[1].time_ns, time_ns) < distance(readings[0].time_ns, time_ns);
    region = find_in(&readings[nearer], address);
    return region.kind ? region : find_in(&readings[!nearer], address);
}
