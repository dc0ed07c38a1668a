#include "sources/perf/ring.h"

#include "base/clock.h"
#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { MIN_RING_BYTES = 128 << 10, MAX_RECORD_BYTES = 64 << 10 };

static int64_t read_clock_shift_ns(void) {
    static const char label[] = "monotonic";
    char line[128], *end;
    FILE *file = fopen("/proc/self/timens_offsets", "re");
    bool is_known = file && fgets(line, sizeof line, file) && strncmp(line, label, sizeof label - 1) == 0;
    if (file) fclose(file);
    if (!is_known) return 0;
    int64_t seconds = strtoll(line + sizeof label - 1, &end, 10);
    return seconds * NS_PER_SECOND + strtoll(end, NULL, 10);
}

static bool map_ring(struct perf_ring *ring, size_t size) {
    void *memory =
        mmap(NULL, ARCH_PAGE_BYTES + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->descriptor, 0);
    if (memory == MAP_FAILED) return false;
    ring->control = memory;
    ring->size = size;
    return true;
}

void perf_ring_unmap(struct perf_ring *ring) {
    if (ring->control) munmap(ring->control, ARCH_PAGE_BYTES + ring->size);
    free(ring->joined);
    int descriptor = ring->descriptor;
    memset(ring, 0, sizeof *ring);
    ring->descriptor = descriptor;
}

bool perf_rings_map(struct perf_ring *rings, size_t count, size_t wanted_bytes, struct error *cause) {
    size_t size = MIN_RING_BYTES;
    while (2 * size <= wanted_bytes) size *= 2;
    for (size_t mapped = 0; mapped < count;) {
        if (map_ring(&rings[mapped], size)) {
            mapped++;
            continue;
        }
        int number = errno;
        while (mapped) perf_ring_unmap(&rings[--mapped]);
        if (number != EPERM && number != ENOMEM)
            return error_set(cause, "perf's buffers cannot be mapped: %s", strerror(number));
        if ((size /= 2) < MIN_RING_BYTES)
            return error_set(cause, "perf's buffers need more locked memory than `ulimit -l` and "
                                    "kernel.perf_event_mlock_kb leave");
    }
    int64_t shift_ns = read_clock_shift_ns();
    for (size_t index = 0; index < count; index++) rings[index].clock_shift_ns = shift_ns;
    return true;
}

// The record at that position, in one piece. NULL where its size cannot be true.
static const struct perf_event_header *record_at(struct perf_ring *ring, uint64_t position, uint64_t head) {
    const char *data = (const char *)ring->control + ARCH_PAGE_BYTES;
    size_t offset = position & (ring->size - 1), before_end = ring->size - offset;
    const struct perf_event_header *header = (const void *)(data + offset);
    size_t size = header->size;
    if (size < sizeof *header || size % sizeof(uint64_t) || size > head - position) return NULL;
    if (size <= before_end) return header;
    if (!ring->joined) ring->joined = memory_resize(NULL, MAX_RECORD_BYTES, 1);
    memcpy(ring->joined, header, before_end);
    memcpy((char *)ring->joined + before_end, data, size - before_end);
    return ring->joined;
}

// False for a record that is only counted.
static bool is_kept(const struct perf_record *record, const struct drain_limits *limits,
                    struct losses *losses) {
    const uint64_t *words = record->body;
    size_t count = record->body_size / sizeof *words;
    uint32_t type = record->header->type;
    if (type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES)
        losses->dropped_samples += count ? words[count - 1] : 0;
    else if (type == PERF_RECORD_SAMPLE && limits->drop_samples)
        losses->dropped_samples++;
    else if (limits->drop_events)
        losses->dropped_events++;
    else
        return true;
    return false;
}

double perf_ring_drain(struct perf_ring *ring, const struct drain_limits *limits, struct losses *losses,
                       perf_record_visitor *visit, void *context) {
    if (!ring->control) return 0;
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = ring->control->data_tail;
    double fullness = (double)(head - tail) / (double)ring->size;
    while (tail != head) {
        const struct perf_event_header *header = record_at(ring, tail, head);
        struct perf_record record;
        if (header && perf_record_parse(header, &record)) {
            record.time_ns += (uint64_t)ring->clock_shift_ns;
            if (record.time_ns > limits->now_ns) break;
            if (is_kept(&record, limits, losses)) visit(&record, context);
        } else {
            losses->damaged++;
        }
        tail = header ? tail + header->size : head;
        __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    }
    return fullness;
}
