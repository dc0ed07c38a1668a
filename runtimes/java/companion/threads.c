#include "runtimes/java/companion/threads.h"

#include "common/bare/kernel_name.h"
#include "common/bare/sys.h"
#include "runtimes/java/companion/classes.h"
#include "runtimes/java/companion/heap.h"
#include "runtimes/java/companion/layout.h"

#include <linux/prctl.h>

enum {
    WORD = sizeof(uintptr_t),
    DESCRIPTOR_SIZE = 1296, // As far as the values of pthread keys reach, in glibc and in musl.
    MAX_NATIVE_NAME = 64,
    MAX_FAILURES = 64,
    CALLS_PER_LATE_SEARCH = 61,
    FIRST_WITH_OBJECT_HANDLE = 16,
};

// The JVM's threads that keep their names in code, where the kernel has no room for them.
static const char *const fixed_names[] = {"VM Periodic Task Thread", "JFR Thread Sampler",
                                          "JFR Sampler Thread"};

static struct jvm_thread thread_in_slot(struct visit *visit, uintptr_t handle, uintptr_t offset) {
    struct jvm_thread thread = {visit_pointer(visit, handle + offset), 0};
    uintptr_t os_thread = thread.address ? visit_pointer(visit, thread.address + layout.thread_os) : 0;
    bool is_ours = os_thread && visit_pointer(visit, os_thread + layout.os_handle) == handle &&
                   visit_read(visit, &thread.tid, os_thread + layout.os_tid, sizeof thread.tid);
    return is_ours ? thread : (struct jvm_thread){0};
}

// A search takes some hundred system calls, and always fails in a host that has taken glibc's first 32 keys.
static bool is_search_due(struct remembered *remembered) {
    uint32_t count = remembered->key_search_count++;
    return count < MAX_FAILURES || count % CALLS_PER_LATE_SEARCH == 0;
}

// HotSpot keeps it under a pthread key that it does not export. The key's value is at the same distance from
// each thread's handle.
struct jvm_thread threads_current(struct visit *visit) {
    uintptr_t handle = layout.has_objects ? visit->host->thread_handle() : 0;
    uintptr_t known = visit->remembered->thread_key_offset;
    if (handle && known) return thread_in_slot(visit, handle, known);
    if (!handle || !is_search_due(visit->remembered)) return (struct jvm_thread){0};
    for (uintptr_t offset = WORD; offset < DESCRIPTOR_SIZE; offset += WORD) {
        struct jvm_thread thread = thread_in_slot(visit, handle, offset);
        if (!thread.address) continue;
        visit->remembered->thread_key_offset = offset;
        return thread;
    }
    return (struct jvm_thread){0};
}

// The first classes are loaded before there is any thread object, so few attempts fail.
static bool find_fields(struct visit *visit) {
    struct name_fields *fields = &visit->remembered->name_fields;
    if (fields->are_known) return true;
    if (!VISIT_LOAD(uintptr_t, layout.thread_class) || fields->failures >= MAX_FAILURES) return false;
    uintptr_t thread = classes_find(visit, "java/lang/Thread"),
              string = classes_find(visit, "java/lang/String");
    uint32_t name = classes_field(visit, thread, "name", 'L'),
             native = classes_field(visit, thread, "eetop", 'J');
    uint32_t text = classes_field(visit, string, "value", '['),
             coder = classes_field(visit, string, "coder", 'B');
    if (!name || !native || !text || visit->gave_up) {
        fields->failures++;
        return false;
    }
    fields->name = name, fields->native_thread = native, fields->text = text, fields->coder = coder;
    fields->are_known = true;
    return true;
}

// Any thread may be taken for a JavaThread, since only a true one's object points back at it.
uintptr_t threads_object(struct visit *visit, struct jvm_thread thread) {
    uintptr_t root = thread.address + layout.thread_object;
    uintptr_t object =
        heap_root(visit, layout.release >= FIRST_WITH_OBJECT_HANDLE ? visit_pointer(visit, root) : root);
    bool is_its_own =
        object && find_fields(visit) &&
        visit_pointer(visit, object + visit->remembered->name_fields.native_thread) == thread.address;
    return is_its_own ? object : 0;
}

// For a name that is in doubt. True only where the kernel has had to cut its own.
static bool continues_kernel_name(const struct wire_java_thread *thread) {
    uint8_t start[KERNEL_NAME_LENGTH + 1] = {0};
    size_t width = thread->is_utf16 ? sizeof(uint16_t) : 1;
    if (thread->size < KERNEL_NAME_LENGTH * width || SYS(prctl, PR_GET_NAME, start) != 0) return false;
    for (size_t index = 0; index < KERNEL_NAME_LENGTH; index++)
        if (!start[index] || thread->name[index * width] != start[index]) return false;
    return true;
}

static bool read_java_name(struct visit *visit, struct jvm_thread thread) {
    const struct name_fields *fields = &visit->remembered->name_fields;
    uint64_t state = heap_state(visit);
    uintptr_t string = heap_field(visit, threads_object(visit, thread), fields->name);
    int32_t length = 0;
    uintptr_t text = heap_array(visit, heap_field(visit, string, fields->text), &length);
    uint8_t is_utf16 = true; // In JDK 8, which has an array of characters.
    if (!text || (fields->coder && !visit_read(visit, &is_utf16, string + fields->coder, 1))) return false;

    size_t size = (size_t)length * (fields->coder ? 1 : sizeof(uint16_t));
    visit->thread.size = size < WIRE_JAVA_MAX_THREAD_NAME ? (uint16_t)size : WIRE_JAVA_MAX_THREAD_NAME;
    visit->thread.is_utf16 = is_utf16;
    if (!size || !visit_read(visit, visit->thread.name, text, visit->thread.size)) return false;
    return (state && heap_state(visit) == state) || continues_kernel_name(&visit->thread);
}

static bool try_native_name(struct visit *visit, const char *name) {
    visit->thread.size = (uint16_t)text_length(name);
    visit->thread.is_utf16 = false;
    bytes_copy(visit->thread.name, name, visit->thread.size);
    return continues_kernel_name(&visit->thread);
}

// Nothing says whether a thread is a NamedThread.
static bool read_native_name(struct visit *visit, struct jvm_thread thread) {
    char stored[MAX_NATIVE_NAME + 1];
    uintptr_t address = visit_pointer(visit, thread.address + layout.thread_name);
    stored[MAX_NATIVE_NAME] = '\0';
    if (address && visit_read(visit, stored, address, MAX_NATIVE_NAME) && try_native_name(visit, stored))
        return true;
    for (size_t index = 0; index < COUNT_OF(fixed_names); index++)
        if (try_native_name(visit, fixed_names[index])) return true;
    return false;
}

// Fills `visit->thread`, and returns its size in whole words: zero where there is no name.
static size_t read_name(struct visit *visit, struct jvm_thread thread) {
    if (!read_java_name(visit, thread) && !read_native_name(visit, thread)) return 0;
    visit->thread.tid = thread.tid;
    size_t size = visit->thread.size;
    while (size % WORD) visit->thread.name[size++] = 0;
    return offsetof(struct wire_java_thread, name) + size;
}

void threads_describe(struct visit *visit, struct jvm_thread thread) {
    _Atomic uint64_t *sent = &visit->remembered->names[(uint32_t)thread.tid % REMEMBERED_NAME_COUNT];
    size_t size = read_name(visit, thread);
    uint64_t hash = wire_hash(visit->process_id ^ thread.address, &visit->thread, size);
    if (!size || *sent == hash) return;
    // An object that was moved during one reading is in its new place for the next.
    if (read_name(visit, thread) != size ||
        wire_hash(visit->process_id ^ thread.address, &visit->thread, size) != hash)
        return;
    visit_send(visit, WIRE_JAVA_THREAD, &visit->thread, size);
    if (!visit->gave_up) *sent = hash;
}
