#include "sources/ptrace/target.h"

#include "base/clock.h"
#include "os/process_maps.h"

#include <string.h>

#define POLL_EVERY_NS (250 * NS_PER_MS)

struct found {
    struct target_code code;
    char *path; // NULL for anonymous memory.
};

typedef VECTOR(struct found) found_list;

static void keep(const struct process_map *map, void *list) {
    VECTOR_PUSH((found_list *)list,
                {{map->start, map->end, map->file_offset, map->inode}, map->path ? strdup(map->path) : NULL});
}

static void send(const struct target *target, enum event_type type, const struct target_code *code,
                 const char *path) {
    struct code_event sent = {.start = code->start, .end = code->end};
    if (type == EVENT_CODE_ADD) {
        sent.position = code->file_offset;
        sent.kind = path ? WIRE_CODE_MAPPED : WIRE_CODE_ANONYMOUS;
        sent.path = sent.runner_path = path ? path : "";
    }
    target_post(target, (struct event){.type = type, .code = sent});
}

static struct map_key key_of(const struct target_code *code) {
    return map_key_of_bytes(0, code, sizeof *code);
}

void target_poll_code(struct target *target) {
    target->next_code_poll_ns = clock_now_ns() + POLL_EVERY_NS;
    found_list found = {0};
    process_maps_read(target->pid, keep, &found);
    if (!found.count) return; // It is ending.
    struct map fresh = {0};
    VECTOR_EACH (each, &found) map_put(&fresh, key_of(&each->code), true);
    VECTOR_EACH (code, &target->code) {
        if (!map_get(&fresh, key_of(code))) send(target, EVENT_CODE_REMOVE, code, NULL);
        map_remove(&fresh, key_of(code));
    }
    target->code.count = 0;
    VECTOR_EACH (each, &found) {
        if (map_get(&fresh, key_of(&each->code))) send(target, EVENT_CODE_ADD, &each->code, each->path);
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
