// Seeded random bytes, and records that the decoder passes.
#ifndef TICKPROF_TESTS_RANDOM_RECORDS_H
#define TICKPROF_TESTS_RANDOM_RECORDS_H

#include "base/memory.h"
#include "tests/fuzz/forge.h"

static unsigned short seed[3] = {1, 2, 3};

static inline size_t below(size_t limit) { return (size_t)nrand48(seed) % limit; }

static inline void fill_randomly(void *bytes, size_t size) {
    for (size_t index = 0; index < size; index++) ((uint8_t *)bytes)[index] = (uint8_t)below(256);
}

static inline union forged valid_event(uint64_t time_ns) {
    union forged event;
    struct batch *batch = memory_zeroed(1, sizeof *batch);
    do {
        uint8_t choices[64];
        fill_randomly(choices, sizeof choices);
        forge_event(&(struct fuzz_input){choices, sizeof choices}, time_ns, &event);
    } while (!forge_decode(&event, batch));
    batch_free(batch);
    return event;
}

#endif
