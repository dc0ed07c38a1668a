#include "code/modules.h"

#include "base/subscribers.h"
#include "binding/redirect.h"
#include "code/handover.h"
#include "code/link_maps.h"
#include "code/module_ranges.h"
#include "transport/pool.h"
#include "transport/record.h"

#include <sys/single_threaded.h>

static __typeof__(&dl_iterate_phdr) iterate;
static const char *executable_path;

void modules_send_code(const struct wire_code *code, const char *path) {
    size_t length = text_length(path);
    if (length >= WIRE_MAX_PATH) return;
    struct wire_code *sent = record_claim(WIRE_CODE_ADD, sizeof *sent + length + 1);
    if (!sent) return;
    struct wire_record header = sent->record;
    *sent = *code;
    sent->record = header;
    text_append((char *)(sent + 1), path);
    record_publish(&sent->record);
}

void modules_send_removal(struct range range) {
    struct wire_code *sent = record_claim(WIRE_CODE_REMOVE, sizeof *sent);
    if (!sent) return;
    *sent = (struct wire_code){.record = sent->record, .start = range.start, .end = range.end};
    record_publish(&sent->record);
}

// The result lasts until the next call. Guarded by the loader's lock.
static const char *absolute(const char *path) {
    static char whole[WIRE_MAX_PATH];
    size_t length = text_length(path);
    if (*path == '/' || length >= sizeof whole) return path;
    long size = SYS(getcwd, whole, sizeof whole - length - 1);
    if (size <= 0) return path;
    text_append(text_append(whole + size - 1, "/"), path);
    return whole;
}

static uint64_t on_addition(const struct dl_phdr_info *module, const struct wire_code *code) {
    const char *path = *module->dlpi_name ? module->dlpi_name : executable_path;
    uint64_t tag = handover_after_load(path, !*module->dlpi_name);
    modules_send_code(code, text_equal(path, "linux-vdso.so.1") ? "[vdso]" : absolute(path));
    module_ranges_add((struct range){code->start, code->end});
    subscribers_on_module(module);
    return tag;
}

static void on_removal(struct range code, uint64_t tag) {
    handover_after_unload(tag);
    module_ranges_remove(code);
    modules_send_removal(code);
}

// Only the first call is wanted: dl_iterate_phdr is the way to hold the loader's lock.
static int send_changes(struct dl_phdr_info *first, size_t size, void *unused) {
    (void)size, (void)unused;
    link_maps_report_changes(first, &(struct link_maps_calls){iterate, on_addition, on_removal});
    return 1;
}

static uint64_t on_addition_elsewhere(const struct dl_phdr_info *module, const struct wire_code *code) {
    modules_send_code(code, absolute(module->dlpi_name));
    return 0;
}

static int send_namespace(struct dl_phdr_info *first, size_t size, void *handle) {
    (void)first, (void)size;
    link_maps_report_namespace(handle, &(struct link_maps_calls){iterate, on_addition_elsewhere, NULL});
    return 1;
}

// fork does not reset the lock that dl_iterate_phdr takes. So no fork may happen while we hold it, and a
// child must not wait for it before a load or an unload has shown that no thread of its parent had it.
static _Atomic int senders, forkers;

static _Atomic size_t length_at_fork; // Of the loader's list. Zero where the lock is trusted.

static void wait_briefly_for(const _Atomic int *count) {
    for (int attempt = 0; attempt < 200 && *count > 0; attempt++)
        SYS(nanosleep, &(struct timespec){.tv_nsec = 50000}, NULL);
}

void modules_before_fork(void) {
    modules_send_if_alone();
    forkers++;
    wait_briefly_for(&senders);
}

void modules_after_fork_in_parent(void) { forkers--; }

void modules_after_fork_in_child(void) {
    senders = forkers = 0;
    if (!__libc_single_threaded) length_at_fork = link_maps_count();
}

void modules_before_new_thread(void) {
    length_at_fork = 0; // The list can no longer be read without the lock.
}

static void under_lock(int (*send)(struct dl_phdr_info *, size_t, void *), void *argument) {
    if (!iterate || !pool_takes_samples()) return;
    if (length_at_fork && length_at_fork == link_maps_count()) return;
    length_at_fork = 0;
    wait_briefly_for(&forkers);
    senders++;
    if (forkers <= 0) iterate(send, argument);
    senders--;
}

void modules_send(void) {
    thread.modules_stale = false;
    under_lock(send_changes, NULL);
}

void modules_send_namespace(void *handle) { under_lock(send_namespace, handle); }

void modules_send_if_stale(void) {
    if (thread.modules_stale) modules_send();
}

void modules_send_if_alone(void) {
    if (__libc_single_threaded) modules_send_if_stale();
}

void modules_start(const char *executable) {
    executable_path = executable;
    iterate = LIBC(dl_iterate_phdr);
    modules_send();
}
