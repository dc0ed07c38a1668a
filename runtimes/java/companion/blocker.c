#include "runtimes/java/companion/blocker.h"

#include "runtimes/java/companion/classes.h"
#include "runtimes/java/companion/heap.h"
#include "runtimes/java/companion/layout.h"

enum { COMPACT_CLASS_SHIFT = 42, FIRST_WITH_HANDLES = 16, MAX_FAILURES = 8 };

static struct {
    uintptr_t pending_monitor, monitor_object;
    uintptr_t mounted_thread;                        // Zero before virtual threads.
    uintptr_t class_base, class_shift, mirror_class; // These are addresses of variables.
} offsets;

bool blocker_read_layout(const struct jvm *jvm) {
    static const struct {
        const char *type, *base, *shift;
    } narrow_classes[] = {{"CompressedKlassPointers", "_base", "_shift"},
                          {"CompressedKlassPointers", "_narrow_klass._base", "_narrow_klass._shift"},
                          {"Universe", "_narrow_klass._base", "_narrow_klass._shift"}};
    bool has_classes = false;
    for (size_t index = 0; !has_classes && index < COUNT_OF(narrow_classes); index++)
        has_classes = vm_structs_look_up(jvm, narrow_classes[index].type, narrow_classes[index].base,
                                         &offsets.class_base) &&
                      vm_structs_look_up(jvm, narrow_classes[index].type, narrow_classes[index].shift,
                                         &offsets.class_shift);
    vm_structs_look_up(jvm, "JavaThread", "_vthread", &offsets.mounted_thread);
    return layout.has_objects && has_classes &&
           (vm_structs_look_up(jvm, "JavaThread", "_current_pending_monitor", &offsets.pending_monitor) ||
            vm_structs_look_up(jvm, "Thread", "_current_pending_monitor", &offsets.pending_monitor)) &&
           vm_structs_look_up(jvm, "ObjectMonitor", "_object", &offsets.monitor_object) &&
           vm_structs_look_up(jvm, "java_lang_Class", "_klass_offset", &offsets.mirror_class);
}

static uintptr_t class_of(struct visit *visit, uintptr_t object) {
    bool is_compact = heap_flag_is_on(visit, layout.has_compact_headers);
    uintptr_t word = object ? visit_pointer(visit, object + (is_compact ? 0 : HEAP_MARK_SIZE)) : 0;
    if (!word || !heap_flag_is_on(visit, layout.has_narrow_classes)) return word;
    uintptr_t narrow = is_compact ? word >> COMPACT_CLASS_SHIFT : (uint32_t)word;
    return VISIT_LOAD(uintptr_t, offsets.class_base) + (narrow << VISIT_LOAD(int32_t, offsets.class_shift));
}

// Only once there is a thread object, and so its class.
static uint32_t park_blocker_field(struct visit *visit) {
    static _Atomic uint32_t field, failures;
    if (!field && failures < MAX_FAILURES) {
        uint32_t found = classes_field(visit, VISIT_LOAD(uintptr_t, layout.thread_class), "parkBlocker", 'L');
        if (found) field = found;
        failures += !found;
    }
    return field;
}

static uintptr_t park_blocker(struct visit *visit, uintptr_t thread) {
    uintptr_t root = thread + (offsets.mounted_thread ? offsets.mounted_thread : layout.thread_object);
    uintptr_t object =
        heap_root(visit, layout.release >= FIRST_WITH_HANDLES ? visit_pointer(visit, root) : root);
    uint32_t field = object ? park_blocker_field(visit) : 0;
    return field ? heap_field(visit, object, field) : 0;
}

struct blocker blocker_of(struct visit *visit, uintptr_t thread) {
    struct blocker blocker = {.monitor = visit_pointer(visit, thread + offsets.pending_monitor)};
    uintptr_t root = blocker.monitor + offsets.monitor_object;
    blocker.object =
        !blocker.monitor
            ? park_blocker(visit, thread)
            : heap_root(visit, layout.release >= FIRST_WITH_HANDLES ? visit_pointer(visit, root) : root);
    blocker.class = class_of(visit, blocker.object);
    return blocker;
}

// With dots, and cut to fit.
static bool read_class_name(struct visit *visit, uintptr_t class, char *name, size_t room) {
    uintptr_t symbol = class ? visit_pointer(visit, class + layout.class_name) : 0;
    uint16_t length = 0;
    if (!symbol || !visit_read(visit, &length, symbol + layout.symbol_length, sizeof length)) return false;
    if (length >= room) length = (uint16_t)(room - 1);
    if (!length || !visit_read(visit, name, symbol + layout.symbol_text, length)) return false;
    name[length] = '\0';
    for (char *each = name; *each; each++)
        if (*each == '/') *each = '.';
    return true;
}

static char *append(char *to, const char *text) {
    bytes_copy(to, text, text_length(text) + 1);
    return to + text_length(text);
}

// A static synchronized method locks the java.lang.Class of its class.
static bool name_monitor(struct visit *visit, struct blocker blocker, char name[WIRE_MAX_NAME]) {
    char *end = append(name, "monitor of ");
    if (!read_class_name(visit, blocker.class, end, (size_t)(name + WIRE_MAX_NAME - end))) return false;
    uintptr_t mirrored =
        text_equal(end, "java.lang.Class")
            ? visit_pointer(visit, blocker.object + (uintptr_t)VISIT_LOAD(int32_t, offsets.mirror_class))
            : 0;
    if (!mirrored) return true;
    end = append(end, "class ");
    return read_class_name(visit, mirrored, end, (size_t)(name + WIRE_MAX_NAME - end));
}

bool blocker_name(struct visit *visit, struct blocker blocker, char name[WIRE_MAX_NAME]) {
    static const char *const locks[] = {"ReentrantLock", "ReentrantReadWriteLock", "StampedLock"};
    if (blocker.monitor) return name_monitor(visit, blocker, name);
    if (!read_class_name(visit, blocker.class, name, WIRE_MAX_NAME)) return false;
    const char *in_package = text_after(name, "java.util.concurrent.locks.");
    for (size_t index = 0; in_package && index < COUNT_OF(locks); index++)
        if (text_after(in_package, locks[index])) return append(name, locks[index]);
    return false;
}
