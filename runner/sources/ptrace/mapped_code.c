#include "sources/ptrace/mapped_code.h"

#include "base/clock.h"
#include "base/map.h"
#include "os/process_maps.h"

#include <string.h>

#define POLL_EVERY_NS (250 * NS_PER_MS)

struct found {
    struct code_range code;
    char *path; // NULL for anonymous memory.
};

typedef VECTOR(struct found) found_list;

static void keep(const struct process_map *map, void *list) {
    VECTOR_PUSH((found_list *)list,
                {{map->start, map->end, map->file_offset, map->inode}, map->path ? strdup(map->path) : NULL});
}

static void post(struct collector *collector, uint64_t process_id, enum event_type type,
                 const struct code_range *code, const char *path) {
    struct code_event sent = {.start = code->start, .end = code->end};
    if (type == EVENT_CODE_ADD) {
        sent.position = code->file_offset;
        sent.kind = path ? WIRE_CODE_MAPPED : WIRE_CODE_ANONYMOUS;
        sent.path = sent.runner_path = path ? path : "";
    }
    collector_post(collector, &(struct event){.type = type, .process_id = process_id, .code = sent});
}

static struct map_key key_of(const struct code_range *code) {
    return map_key_of_bytes(0, code, sizeof *code);
}

void mapped_code_poll(struct mapped_code *known, pid_t pid, uint64_t process_id,
                      struct collector *collector) {
    known->next_poll_ns = clock_now_ns() + POLL_EVERY_NS;
    found_list found = {0};
    process_maps_read(pid, keep, &found);
    if (!found.count) return; // It is ending.
    struct map fresh = {0};
    VECTOR_EACH (each, &found) map_put(&fresh, key_of(&each->code), true);
    VECTOR_EACH (code, &known->ranges) {
        if (!map_get(&fresh, key_of(code))) post(collector, process_id, EVENT_CODE_REMOVE, code, NULL);
        map_remove(&fresh, key_of(code));
    }
    known->ranges.count = 0;
    VECTOR_EACH (each, &found) {
        if (map_get(&fresh, key_of(&each->code)))
            post(collector, process_id, EVENT_CODE_ADD, &each->code, each->path);
        VECTOR_PUSH(&known->ranges, each->code);
        free(each->path);
    }
    map_free(&fresh);
    VECTOR_FREE(&found);
}

bool mapped_code_is_stale(const struct mapped_code *known, uint64_t address) {
    VECTOR_EACH (code, &known->ranges)
        if (address >= code->start && address < code->end) return clock_now_ns() >= known->next_poll_ns;
    return true;
}
