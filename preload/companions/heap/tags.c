#include "companions/heap/tags.h"

#include "companions/heap/call_paths.h"
#include "companions/heap/shadow.h"
#include "companions/heap/tag_memory.h"
#include "companions/heap/tag_sizes.h"

#include <link.h>
#include <stdatomic.h>

// The pool may be full, or the thread unable to send. Trying costs system calls, so it is done ever less
// often.
enum { SENT = UINT8_MAX, EAGER_TRIES = 4, LAST_TRY = 128 };

static const struct host *host;
static _Atomic uint8_t *tries; // By tag.

__attribute__((noinline)) static void announce(uint32_t tag, uint8_t tried) {
    struct wire_tag detail;
    if (tried < EAGER_TRIES || tried == LAST_TRY) {
        call_paths_describe(tag, &detail);
        if (host->send_sample(WIRE_METRIC_tag, 0, &detail, sizeof detail)) {
            tries[tag] = SENT;
            return;
        }
    }
    atomic_compare_exchange_strong(&tries[tag], &tried, tried == LAST_TRY ? EAGER_TRIES : tried + 1);
}

static void on_allocated(const void *start, size_t size, struct ledger_site site) {
    struct shadow_block replaced, block = {call_paths_find(site, size), size ? size : 1};
    if (!block.tag || !shadow_add((uintptr_t)start, block, &replaced)) return;
    if (replaced.tag) tag_sizes_change(replaced.tag, -(int64_t)replaced.size);
    tag_sizes_change(block.tag, (int64_t)block.size);
    uint8_t tried = atomic_load_explicit(&tries[block.tag], memory_order_relaxed);
    if (tried != SENT) announce(block.tag, tried);
}

static void on_freeing(const void *start) {
    struct shadow_block block = shadow_remove((uintptr_t)start);
    if (block.tag) tag_sizes_change(block.tag, -(int64_t)block.size);
}

static void on_module(const struct dl_phdr_info *module) {
    bool replaces_code = false;
    for (size_t index = 0; index < module->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[index];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            replaces_code |= shadow_add_code(start, start + segment->p_memsz);
    }
    if (replaces_code) call_paths_forget();
}

void tags_start(const struct host *given) {
    static const struct host_subscriber subscriber = {.on_module = on_module,
                                                      .on_thread_end = tag_sizes_flush};
    static const struct ledger_observer observer = {on_allocated, on_freeing};
    if (!given->settings->names_blocks) return;
    host = given;
    tag_memory_start(host);
    uint32_t count = shadow_start() ? call_paths_start(host) : 0;
    tries = count ? tag_memory_map(count) : NULL;
    if (!tries || !tag_sizes_start(count)) return;
    host->subscribe(&subscriber);
    host->set_tag_reader(tag_sizes_read);
    ledger_observe(&observer);
}
