#include "sources/ptrace/target.h"

#include "base/clock.h"
#include "os/process_maps.h"

#include <stdio.h>
#include <string.h>

#define LOOK_EVERY_NS (250 * NS_PER_MS)

struct found {
    struct target_code code;
    char *path; // NULL for anonymous memory.
};

typedef VECTOR(struct found) found_list;

static void keep(const struct process_map *map, void *list) {
    VECTOR_PUSH((found_list *)list,
                {{map->start, map->end, map->file_offset, map->inode}, map->path ? strdup(map->path) : NULL});
}

static void send(const struct target *target, enum wire_type type, const struct target_code *code,
                 const char *path) {
    struct {
        struct wire_code head;
        char path[WIRE_MAX_PATH];
    } event = {.head = {.start = code->start,
                        .end = code->end,
                        .position = code->file_offset,
                        .kind = path ? WIRE_CODE_MAPPED : WIRE_CODE_ANONYMOUS}};
    snprintf(event.path, sizeof event.path, "%s", path ? path : "");
    event.head.record =
        (struct wire_record){.size = (uint32_t)(sizeof event.head + strlen(event.path) + 1), .type = type};
    target_post(target, &event.head.record);
}

static struct map_key key_of(const struct target_code *code) {
    return map_key_of_bytes(0, code, sizeof *code);
}

void target_look_at_code(struct target *target) {
    target->next_code_look_ns = clock_now_ns() + LOOK_EVERY_NS;
    found_list found = {0};
    process_maps_read(target->pid, keep, &found);
    if (!found.count) return; // It is ending.
    struct map fresh = {0};
    VECTOR_EACH (each, &found) map_put(&fresh, key_of(&each->code), true);
    VECTOR_EACH (code, &target->code) {
        if (!map_get(&fresh, key_of(code))) send(target, WIRE_CODE_REMOVE, code, NULL);
        map_remove(&fresh, key_of(code));
    }
    target->code.count = 0;
    VECTOR_EACH (each, &found) {
        if (map_get(&fresh, key_of(&each->code))) send(target, WIRE_CODE_ADD, &each->code, each->path);
        VECTOR_PUSH(&target->code, each->code);
        free(each->path);
    }
    map_free(&fresh);
    VECTOR_FREE(&found);
}

bool target_has_code_at(const struct target *target, uint64_t address) {
    VECTOR_EACH (code, &target->code)
        if (address >= code->start && address < code->end) return true;
    return false;
}
