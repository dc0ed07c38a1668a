// ITT's sync objects, which matter only to --collect threading.
#include "companions/annotations/library.h"

static const struct host_sync_observer *observer(void) { return host ? host->sync_observer() : NULL; }

static void send_name(const void *object, const char *type, const char *name) {
    struct wire_lock_name *named =
        observer() && object ? host->claim_detail(WIRE_LOCK_NAME, sizeof *named) : NULL;
    if (!named) return;
    named->object = (uintptr_t)object;
    library_copy_text(named->name, name ? name : "", sizeof named->name);
    library_copy_text(named->type, type ? type : "", sizeof named->type);
    host->publish(&named->record);
}

HOST_EXPORT void __itt_sync_create(const void *object, const char *type, const char *name) {
    send_name(object, type, name);
}

HOST_EXPORT void __itt_sync_rename(const void *object, const char *name) { send_name(object, NULL, name); }

HOST_EXPORT void __itt_sync_prepare(const void *object) {
    if (observer()) observer()->prepare(object, __builtin_return_address(0));
}

HOST_EXPORT void __itt_sync_acquired(const void *object) {
    if (observer()) observer()->finish(object);
}

HOST_EXPORT void __itt_sync_cancel(const void *object) { __itt_sync_acquired(object); }

HOST_EXPORT void __itt_sync_releasing(const void *object) {
    if (observer()) observer()->release(object, __builtin_return_address(0));
}
