#include "metrics/unseen/resident.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { KB = 1024, MAX_GUARD_BYTES = 1 << 20 };

struct region {
    uint64_t start, end;
    bool has_file, is_guard, is_stack;
};

static struct region parse_region(const char *line) {
    char *rest;
    struct region region = {.start = strtoull(line, &rest, 16)};
    region.end = strtoull(rest + (*rest == '-'), &rest, 16);
    region.has_file = strchr(rest, '/') && !strstr(rest, " /dev/zero");
    region.is_guard = strncmp(rest, " ---", 4) == 0 && region.end - region.start <= MAX_GUARD_BYTES;
    region.is_stack = strstr(rest, " [stack");
    return region;
}

// A module's zeroed variables follow its file, and a thread's stack follows its guard.
static bool is_dynamic(struct region region, struct region before) {
    bool follows = before.end == region.start && (before.has_file || before.is_guard);
    return !region.has_file && !region.is_stack && !follows;
}

uint64_t unseen_resident_dynamic(pid_t pid) {
    static const char field[] = "Anonymous:";
    char *path = memory_format("/proc/%d/smaps", (int)pid), *line = NULL;
    FILE *file = fopen(path, "re");
    free(path);
    if (!file) return 0;
    struct region region = {0}, before = {0};
    uint64_t bytes = 0;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        if (!isupper((unsigned char)*line)) {
            before = region;
            region = parse_region(line);
        } else if (strncmp(line, field, strlen(field)) == 0 && is_dynamic(region, before)) {
            bytes += strtoull(line + strlen(field), NULL, 10) * KB;
        }
    }
    free(line);
    fclose(file);
    return bytes;
}
