// The collector's side of ITT: control, names, tasks, frames and events. The program's copy of ITT looks each
// function up by name, and skips those that are not here.
#include "companions/annotations/itt_objects.h"
#include "companions/annotations/open_tasks.h"
#include "companions/annotations/orders.h"
#include "companions/annotations/totals.h"

enum { HOST_SCOPE = 1, MAX_EVENTS = 4096 };

// Its presence, without that of __itt_api_init, asks for the look-up by name.
HOST_EXPORT const char *__itt_api_version(void) { return "tickprof"; }

HOST_EXPORT void __itt_pause(void) { orders_set_paused(true); }
HOST_EXPORT void __itt_resume(void) { orders_set_paused(false); }
HOST_EXPORT void __itt_detach(void) { orders_stop(); }

HOST_EXPORT void __itt_pause_scoped(int scope) {
    if (scope & HOST_SCOPE) orders_set_paused(true);
}

HOST_EXPORT void __itt_resume_scoped(int scope) {
    if (scope & HOST_SCOPE) orders_set_paused(false);
}

// For the older calls, whose text has a length and need not end there.
static const char *cut(char *to, const char *text, int length) {
    if (!text) return NULL;
    library_copy_text(to, text, length > 0 && length < WIRE_MAX_NAME ? (size_t)length + 1 : WIRE_MAX_NAME);
    return to;
}

HOST_EXPORT void __itt_thread_set_name(const char *name) {
    if (host && name) host->name_thread(name);
}

HOST_EXPORT int __itt_thr_name_set(const char *name, int length) {
    char whole[WIRE_MAX_NAME];
    __itt_thread_set_name(cut(whole, name, length));
    return 0;
}

// The caller's macros read the domain, so there must be one.
HOST_EXPORT struct itt_domain *__itt_domain_create(const char *name) {
    static struct itt_domain disabled;
    struct itt_domain *domain = itt_intern_domain(name);
    return domain ? domain : &disabled;
}

HOST_EXPORT struct itt_string *__itt_string_handle_create(const char *text) {
    return itt_intern_string(text);
}

static uint64_t family_of(const struct itt_domain *domain) {
    return wire_hash_text(0, itt_name_of(domain), WIRE_MAX_TASK_DOMAIN) | 1;
}

static uint64_t identity_of(enum wire_task_kind kind, const struct itt_domain *domain,
                            const struct itt_id *id) {
    static const struct itt_id none = {{0}};
    return wire_hash(wire_hash_number(family_of(domain), kind), id ? id : &none, sizeof *id);
}

static uint64_t key_of(enum wire_task_kind kind, const struct itt_domain *domain,
                       const struct itt_string *name) {
    return totals_key_of(kind, itt_name_of(domain), itt_text_of(name));
}

#define UNUSED __attribute__((unused))

// The forms that end in _ex bring a time on a clock of the program's. That of the call is used instead.
#define OWN_CLOCK UNUSED const void *clock, UNUSED uint64_t time

HOST_EXPORT void __itt_task_begin(const struct itt_domain *domain, UNUSED struct itt_id id,
                                  UNUSED struct itt_id parent, const struct itt_string *name) {
    open_tasks_push(key_of(WIRE_TASK, domain, name), family_of(domain));
}

HOST_EXPORT void __itt_task_begin_ex(const struct itt_domain *domain, OWN_CLOCK, struct itt_id id,
                                     struct itt_id parent, const struct itt_string *name) {
    __itt_task_begin(domain, id, parent, name);
}

HOST_EXPORT void __itt_task_begin_fn(const struct itt_domain *domain, struct itt_id id, struct itt_id parent,
                                     const void *function) {
    char name[sizeof "function at 0x" + 16];
    text_append_hex(text_append(name, "function at 0x"), (uintptr_t)function);
    __itt_task_begin(domain, id, parent, &(struct itt_string){.text = name});
}

HOST_EXPORT void __itt_task_begin_fn_ex(const struct itt_domain *domain, OWN_CLOCK, struct itt_id id,
                                        struct itt_id parent, const void *function) {
    __itt_task_begin_fn(domain, id, parent, function);
}

HOST_EXPORT void __itt_task_end(const struct itt_domain *domain) { open_tasks_pop(family_of(domain)); }
HOST_EXPORT void __itt_task_end_ex(const struct itt_domain *domain, OWN_CLOCK) { __itt_task_end(domain); }

HOST_EXPORT void __itt_task_begin_overlapped(const struct itt_domain *domain, struct itt_id id,
                                             UNUSED struct itt_id parent, const struct itt_string *name) {
    open_tasks_begin(key_of(WIRE_TASK, domain, name), identity_of(WIRE_TASK, domain, &id), false);
}

HOST_EXPORT void __itt_task_begin_overlapped_ex(const struct itt_domain *domain, OWN_CLOCK, struct itt_id id,
                                                struct itt_id parent, const struct itt_string *name) {
    __itt_task_begin_overlapped(domain, id, parent, name);
}

HOST_EXPORT void __itt_task_end_overlapped(const struct itt_domain *domain, struct itt_id id) {
    open_tasks_end(identity_of(WIRE_TASK, domain, &id));
}

HOST_EXPORT void __itt_task_end_overlapped_ex(const struct itt_domain *domain, OWN_CLOCK, struct itt_id id) {
    __itt_task_end_overlapped(domain, id);
}

HOST_EXPORT void __itt_region_begin(const struct itt_domain *domain, struct itt_id id,
                                    UNUSED struct itt_id parent, const struct itt_string *name) {
    open_tasks_begin(key_of(WIRE_REGION, domain, name), identity_of(WIRE_REGION, domain, &id), true);
}

HOST_EXPORT void __itt_region_end(const struct itt_domain *domain, struct itt_id id) {
    open_tasks_end(identity_of(WIRE_REGION, domain, &id));
}

// A frame is known by its domain's name.
static uint64_t frame_key_of(const struct itt_domain *domain) {
    return totals_key_of(WIRE_FRAME, NULL, domain ? domain->name : NULL);
}

HOST_EXPORT void __itt_frame_begin_v3(const struct itt_domain *domain, const struct itt_id *id) {
    open_tasks_begin(frame_key_of(domain), identity_of(WIRE_FRAME, domain, id), true);
}

HOST_EXPORT void __itt_frame_end_v3(const struct itt_domain *domain, const struct itt_id *id) {
    open_tasks_end(identity_of(WIRE_FRAME, domain, id));
}

HOST_EXPORT uint64_t __itt_get_timestamp(void) { return host ? host->now_ns() : 0; }

// An end of all ones means now.
HOST_EXPORT void __itt_frame_submit_v3(const struct itt_domain *domain, UNUSED const struct itt_id *id,
                                       uint64_t start_ns, uint64_t end_ns) {
    uint64_t now_ns = __itt_get_timestamp();
    if (start_ns) totals_add(frame_key_of(domain), start_ns, end_ns < now_ns ? end_ns : now_ns);
}

// The older form of frames.
HOST_EXPORT struct itt_domain *__itt_frame_create(const char *name) { return itt_intern_domain(name); }
HOST_EXPORT void __itt_frame_begin(const struct itt_domain *frame) { __itt_frame_begin_v3(frame, NULL); }
HOST_EXPORT void __itt_frame_end(const struct itt_domain *frame) { __itt_frame_end_v3(frame, NULL); }

HOST_EXPORT void __itt_marker(const struct itt_domain *domain, UNUSED struct itt_id id,
                              const struct itt_string *name, UNUSED int scope) {
    totals_add_instant(key_of(WIRE_MARK, domain, name));
}

HOST_EXPORT void __itt_marker_ex(const struct itt_domain *domain, OWN_CLOCK, struct itt_id id,
                                 const struct itt_string *name, int scope) {
    __itt_marker(domain, id, name, scope);
}

// An event is a number, from 1.
static const struct itt_string *_Atomic events[MAX_EVENTS];

HOST_EXPORT int __itt_event_create(const char *name, int length) {
    char whole[WIRE_MAX_NAME];
    const struct itt_string *string = itt_intern_string(cut(whole, name, length));
    for (int event = 1; string && event < MAX_EVENTS; event++) {
        const struct itt_string *known = events[event];
        if ((!known && atomic_compare_exchange_strong(&events[event], &known, string)) || known == string)
            return event;
    }
    return 0;
}

static uint64_t identity_of_event(int event) {
    return identity_of(WIRE_EVENT, NULL, &(struct itt_id){{(uint64_t)event, (uint64_t)host->tid()}});
}

// One that is started again without an end was an instant.
HOST_EXPORT int __itt_event_start(int event) {
    uint64_t key =
        event > 0 && event < MAX_EVENTS && events[event] ? key_of(WIRE_EVENT, NULL, events[event]) : 0;
    if (key && open_tasks_cancel(identity_of_event(event))) totals_add_instant(key);
    if (key) open_tasks_begin(key, identity_of_event(event), false);
    return 0;
}

HOST_EXPORT int __itt_event_end(int event) {
    if (host) open_tasks_end(identity_of_event(event));
    return 0;
}
