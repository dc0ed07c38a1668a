// The parser of /proc/PID/maps, whose paths the program chooses.
#include "base/memory.h"
#include "fuzz.h"
#include "os/process_maps.h"

static void check_map(const struct process_map *map, void *context) {
    REQUIRE(map->start < map->end);
    REQUIRE(!map->path || strlen(map->path) < *(const size_t *)context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = memcpy(memory_zeroed(size + 1, 1), data, size);
    process_maps_parse(text, check_map, &size);
    free(text);
    return 0;
}
