#include "companions/heap/tags.h"

#include "companions/heap/call_paths.h"
#include "companions/heap/shadow.h"
#include "companions/heap/tag_memory.h"
#include "companions/heap/tag_reader.h"
#include "companions/heap/tag_sizes.h"

#include <link.h>

// The pool may be full, or the thread unable to send. Trying costs system calls, so it is done ever less
// often.
enum { SENT = UINT8_MAX, EAGER_TRIES = 4, LAST_TRY = 128 };

static const struct host *host;
static bool is_tagging;
static struct tag_table tries_by_tag;

__attribute__((noinline)) static void announce(uint32_t tag, _Atomic uint8_t *tries) {
    uint8_t tried = *tries;
    if (tried == SENT) return;
    struct wire_tag detail;
    if (tried < EAGER_TRIES || tried == LAST_TRY) {
        call_paths_describe(tag, &detail);
        if (host->send_sample(WIRE_METRIC_tag, 0, &detail, sizeof detail)) {
            *tries = SENT;
            return;
        }
    }
    atomic_compare_exchange_strong(tries, &tried, tried == LAST_TRY ? EAGER_TRIES : tried + 1);
}

static bool add(uintptr_t start, struct shadow_block block) {
    struct shadow_block replaced;
    if (!shadow_add(start, block, &replaced)) return false;
    if (replaced.tag) tag_sizes_change(replaced.tag, -(int64_t)replaced.size);
    tag_sizes_change(block.tag, (int64_t)block.size);
    return true;
}

static struct shadow_block take(uintptr_t start) {
    struct shadow_block block = shadow_remove(start);
    if (block.tag) tag_sizes_change(block.tag, -(int64_t)block.size);
    return block;
}

static void on_allocated(const void *start, size_t size, struct ledger_site site) {
    uint32_t tag = call_paths_find(site, size);
    _Atomic uint8_t *tries = tag ? tag_table_entry(&tries_by_tag, tag, sizeof *tries, true) : NULL;
    if (!tries || !add((uintptr_t)start, (struct shadow_block){tag, size ? size : 1})) {
        tag_reader_note_untagged();
        return;
    }
    if (atomic_load_explicit(tries, memory_order_relaxed) != SENT) announce(tag, tries);
}

static struct shadow_block on_freeing(const void *start) { return take((uintptr_t)start); }

static void on_put_back(const void *start, struct shadow_block block) { add((uintptr_t)start, block); }

// The size of smaller ones is estimated from those that are kept.
void tags_on_mapped(struct range range, struct ledger_site site) {
    size_t size = range.end - range.start;
    if (is_tagging && size >= WIRE_LARGE_BLOCK) on_allocated((const void *)range.start, size, site);
}

void tags_on_unmapped(struct range range, struct range part) {
    uint32_t tag = is_tagging ? take(range.start).tag : 0;
    if (tag && range.start < part.start)
        add(range.start, (struct shadow_block){tag, part.start - range.start});
    if (tag && part.end < range.end) add(part.end, (struct shadow_block){tag, range.end - part.end});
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
    static const struct ledger_observer observer = {on_allocated, on_freeing, on_put_back};
    if (!given->settings->names_blocks) return;
    host = given;
    host->set_tag_reader(tag_reader_read);
    tag_memory_start(host);
    call_paths_start(host);
    host->subscribe(&subscriber);
    is_tagging = true;
    ledger_observe(&observer);
}
