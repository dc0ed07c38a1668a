// Reads all that the decoder vouches for, so that a sanitizer sees any step outside the record.
#ifndef TICKPROF_TESTS_DECODING_H
#define TICKPROF_TESTS_DECODING_H

#include "base/memory.h"
#include "fuzz.h"
#include "sources/decode.h"

// Takes any bytes, and gives them a true size and checksum. Returns whether they passed.
static inline bool decoding_check(const void *bytes, size_t size) {
    if (size < sizeof(struct wire_record)) return false;
    struct wire_record *record = memory_copy(bytes, size);
    record->size = (uint32_t)size;
    record->checksum = wire_checksum(record);
    struct batch *batch = memory_zeroed(1, sizeof *batch);
    struct event event;
    bool is_valid = decode_record(record, size, batch, &event);
    struct event *copy = is_valid ? event_copy(&event) : NULL;
    size_t payload_size = is_valid ? event_payload_size(&event) : 0;
    batch_free(batch);
    free(record);

    // The copy must now stand alone.
    if (is_valid) {
        REQUIRE(copy->type < EVENT_TYPE_COUNT && event_payload_size(copy) == payload_size);
        REQUIRE(copy->type != EVENT_THREAD_NAME || strlen(copy->name) < WIRE_MAX_THREAD_NAME);
        REQUIRE(copy->type > EVENT_CRASH || copy->sample.registers);
        free(event_copy(copy));
    }
    free(copy);
    return is_valid;
}

#endif
