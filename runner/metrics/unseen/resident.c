#include "metrics/unseen/resident.h"

#include "base/memory.h"
#include "wire/unseen.h"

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

static const char *value_of(const char *line, const char *field) {
    return strncmp(line, field, strlen(field)) == 0 ? line + strlen(field) : NULL;
}

struct unseen_resident unseen_resident_read(pid_t pid) {
    struct unseen_resident resident = {0};
    char *path = memory_format("/proc/%d/smaps", (int)pid), *line = NULL;
    FILE *file = fopen(path, "re");
    free(path);
    if (!file) return resident;
    struct region region = {0}, before = {0};
    uint64_t bytes = 0;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        const char *kilobytes = value_of(line, "Anonymous:"), *flags = value_of(line, "VmFlags:");
        if (!isupper((unsigned char)*line)) {
            before = region;
            region = parse_region(line);
        } else if (kilobytes) {
            bytes = strtoull(kilobytes, NULL, 10) * KB;
            if (is_dynamic(region, before)) resident.dynamic_bytes += bytes;
        } else if (flags && strstr(flags, " nr") && region.end - region.start >= WIRE_SPARSE_BYTES) {
            resident.sparse_bytes += bytes;
        }
    }
    free(line);
    fclose(file);
    return resident;
}
