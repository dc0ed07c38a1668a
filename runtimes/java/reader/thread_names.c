#include "runtimes/java/reader/thread_names.h"

#include "base/utf8.h"
#include "runtimes/java/wire.h"

#include <string.h>

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_COUNT = 0x400 };

// Zero beyond the end.
static uint32_t unit_at(const struct wire_java_thread *thread, size_t index) {
    uint16_t unit = 0;
    size_t width = thread->is_utf16 ? sizeof unit : 1;
    if ((index + 1) * width <= thread->size) memcpy(&unit, thread->name + index * width, width);
    return unit;
}

bool java_name_thread(const struct runtime_output *output, const void *payload, size_t size) {
    struct wire_java_thread thread = {0};
    memcpy(&thread, payload, size < sizeof thread ? size : sizeof thread);
    if (thread.tid <= 0 || thread.size > sizeof thread.name ||
        size < offsetof(struct wire_java_thread, name) + thread.size)
        return false;

    char name[UTF8_MAX_BYTES * WIRE_JAVA_MAX_THREAD_NAME + 1], *end = name;
    for (size_t index = 0; unit_at(&thread, index); index++) {
        uint32_t point = unit_at(&thread, index);
        uint32_t high = point - HIGH_SURROGATE, low = unit_at(&thread, index + 1) - LOW_SURROGATE;
        bool is_pair = high < SURROGATE_COUNT && low < SURROGATE_COUNT;
        end = utf8_append(end, is_pair ? 0x10000 + high * SURROGATE_COUNT + low : point);
        index += is_pair;
    }
    *end = '\0';
    if (*name) output->name_thread(output, thread.tid, name);
    return true;
}
