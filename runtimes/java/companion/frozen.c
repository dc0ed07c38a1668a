#include "runtimes/java/companion/frozen.h"

#include "runtimes/java/companion/classes.h"
#include "runtimes/java/companion/heap.h"
#include "runtimes/java/companion/layout.h"
#include "runtimes/java/companion/methods.h"
#include "runtimes/java/companion/sites.h"

enum { WORD = sizeof(uintptr_t), MAX_CHUNKS = 256, MAX_FAILURES = 8 };

static bool find_fields(struct visit *visit) {
    struct chunk_fields *fields = &visit->remembered->chunk_fields;
    if (fields->are_known || fields->failures >= MAX_FAILURES) return fields->are_known;
    uintptr_t thread = classes_find(visit, "java/lang/Thread");
    uintptr_t continuation = classes_find(visit, "jdk/internal/vm/Continuation");
    uintptr_t chunk = classes_find(visit, "jdk/internal/vm/StackChunk");
    const struct chunk_offsets found = {.continuation = classes_field(visit, thread, "cont", 'L'),
                                        .outer = classes_field(visit, continuation, "parent", 'L'),
                                        .newest = classes_field(visit, continuation, "tail", 'L'),
                                        .older = classes_field(visit, chunk, "parent", 'L'),
                                        .size = classes_field(visit, chunk, "size", 'I'),
                                        .top = classes_field(visit, chunk, "sp", 'I'),
                                        .bottom = classes_field(visit, chunk, "bottom", 'I'),
                                        .arguments = classes_field(visit, chunk, "argsize", 'I'),
                                        .words = classes_instance_size(visit, chunk)};
    if (visit->gave_up) return false;
    if (!found.continuation || !found.outer || !found.newest || !found.older || !found.size || !found.top ||
        !(found.bottom || found.arguments) || !found.words) {
        fields->failures++;
        return false;
    }
    fields->offsets = found;
    fields->are_known = true;
    return true;
}

// Where the frames are, in words. The first updates of JDK 21 give the size of the arguments below them.
static bool read_bounds(struct visit *visit, uintptr_t chunk, int32_t *top, int32_t *bottom) {
    const struct chunk_offsets *at = &visit->remembered->chunk_fields.offsets;
    int32_t size, arguments;
    if (!heap_int(visit, chunk, at->top, top)) return false;
    if (at->bottom) return heap_int(visit, chunk, at->bottom, bottom);
    if (!heap_int(visit, chunk, at->size, &size) || !heap_int(visit, chunk, at->arguments, &arguments))
        return false;
    return !__builtin_sub_overflow(size, arguments, bottom);
}

// Returns the number of words that it has filled. They end early where a chunk cannot be read.
static size_t copy_chunks(struct visit *visit, uintptr_t chunk) {
    const struct chunk_offsets *at = &visit->remembered->chunk_fields.offsets;
    uint64_t *words = visit->frozen.words;
    size_t used = 0;
    for (int count = 0; chunk && count < MAX_CHUNKS; count++, chunk = heap_field(visit, chunk, at->older)) {
        int32_t top, bottom;
        if (!read_bounds(visit, chunk, &top, &bottom) || top < JAVA_FROZEN_LINK_WORDS) break;
        if (top >= bottom) continue;
        size_t first = (size_t)top - JAVA_FROZEN_LINK_WORDS, length = (size_t)bottom - first;
        size_t room = COUNT_OF(visit->frozen.words) - used - 1, copied = length < room ? length : room;
        if (!visit_read(visit, words + used + 1, chunk + at->words + first * WORD, copied * WORD)) break;
        words[used] = length;
        used += 1 + copied;
        if (used == COUNT_OF(visit->frozen.words)) break;
    }
    return used;
}

// Before the return address into an interpreted frame is the distance to that frame's base.
static void describe_code(struct visit *visit, size_t count) {
    const uint64_t *words = visit->frozen.words;
    for (size_t index = 1; index < count && !visit->gave_up; index++) {
        if (!code_bounds_hold(visit->code, words[index])) continue;
        sites_describe(visit, words[index] - 1);
        uint64_t distance = words[index - 1], method = index - 1 + distance - -JAVA_FRAME_METHOD / WORD;
        if (distance < count && method > index && method < count) methods_describe(visit, words[method]);
    }
}

// A continuation inside another, which no public interface makes, is left alone.
static uintptr_t newest_chunk(struct visit *visit, struct jvm_thread thread) {
    const struct chunk_offsets *at = &visit->remembered->chunk_fields.offsets;
    uintptr_t continuation = heap_field(visit, threads_object(visit, thread), at->continuation);
    return heap_field(visit, continuation, at->outer) ? 0 : heap_field(visit, continuation, at->newest);
}

size_t frozen_copy(struct visit *visit, struct jvm_thread thread) {
    uintptr_t entry_field = visit->remembered->thread_entry_offset;
    uintptr_t entry = entry_field ? visit_pointer(visit, thread.address + entry_field) : 0;
    if (!range_holds(visit->stack, entry)) return 0;
    visit->frozen.header = (struct wire_java_frozen){
        .entry = entry, .is_freezing = visit_pointer(visit, thread.address + layout.thread_last_sp) == entry};

    uint64_t state = heap_state(visit);
    uintptr_t chunk = state && find_fields(visit) ? newest_chunk(visit, thread) : 0;
    size_t count = copy_chunks(visit, chunk);
    if (count && (heap_state(visit) != state || newest_chunk(visit, thread) != chunk)) count = 0;
    describe_code(visit, count);
    // Addresses that were not described may have stood for other code before.
    return sizeof visit->frozen.header + (visit->gave_up ? 0 : count * WORD);
}
