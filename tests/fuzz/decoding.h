// Reads all that the decoder vouches for, so that a sanitizer sees any step outside the record.
#ifndef TICKPROF_TESTS_DECODING_H
#define TICKPROF_TESTS_DECODING_H

#include "base/command_line.h"
#include "base/memory.h"
#include "fuzz.h"
#include "sources/raw_event.h"

static inline void decoding_read_sample(const struct wire_sample *sample) {
    struct event_sample parts;
    REQUIRE(event_read_sample(sample, &parts));
    const uint8_t *end = (const uint8_t *)sample + sample->record.size;
    REQUIRE((const uint8_t *)(parts.registers + WIRE_REGISTER_COUNT) <= end);
    for (size_t index = 0; index < parts.window_count; index++)
        REQUIRE(parts.windows[index].size <= (size_t)(end - parts.windows[index].bytes));
}

// Takes any bytes, and gives them a true size and checksum. Returns whether they passed.
static inline bool decoding_check(const void *bytes, size_t size) {
    if (size < sizeof(struct wire_record)) return false;
    struct wire_record *record = memory_copy(bytes, size);
    record->size = (uint32_t)size;
    record->checksum = wire_checksum(record);
    const void *event = record;
    bool is_valid = event_is_valid(record, size);
    switch (is_valid ? record->type : 0) {
    case WIRE_SAMPLE:
    case WIRE_CRASH: decoding_read_sample(event); break;
    case WIRE_EXEC:
    case WIRE_BEGIN:
    case WIRE_BEGIN_FORKED: free(command_line_of(event)); break;
    case WIRE_CODE_ADD: free(event_code_path(event)); break;
    case WIRE_THREAD_NAME:
        REQUIRE(strlen(((const struct wire_thread_name *)event)->name) < WIRE_MAX_THREAD_NAME);
        break;
    default: break;
    }
    free(record);
    return is_valid;
}

#endif
