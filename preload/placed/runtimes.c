#include "placed/runtimes.h"

#include "base/subscribers.h"
#include "placed/guests.h"
#include "placed/placement.h"
#include "signals/owner.h"
#include "signals/signal_stack.h"

#include <fcntl.h>

enum {
    MAX_LINKS = 4096,
    LINKS_PER_TICK = 32,       // So many are the most that a tick pays for, on average.
    SEARCHES_PER_DOUBLING = 4, // Of the ticks between two searches.
    MAX_DOUBLINGS = 5,
};

static bool is_wanted;
static _Atomic bool is_searching;
static _Atomic unsigned searches_since_load, ticks_since_search, link_count;
static _Atomic uintptr_t examined; // The dynamic section of the module that the probes are reading.

// Guarded by `is_searching`.
static bool has_sought_loader, is_static_plain;
static uintptr_t list;                  // Zero in a static program.
static uint32_t plain_links[MAX_LINKS]; // By place in the list: a hash of a module that holds no runtime.

static void on_fork_in_child(void) {
    is_searching = false;
    examined = 0;
    guests_after_fork();
}

// A preload that is at work has the main thread, and the runtimes with it.
static bool serves_whole_process(void) {
    for (size_t index = 0; index < placement.thread_count; index++)
        if (placement.tids[index] == self.pid) return true;
    return !placement.is_beside_preload;
}

void placed_runtimes_start(void) {
    static const struct host_subscriber subscriber = {.on_fork_in_child = on_fork_in_child};
    static bool has_subscribed;
    if (!has_subscribed) subscribers_add(&subscriber);
    has_subscribed = true;
    guests_drop((struct range){0, UINTPTR_MAX});
    has_sought_loader = is_static_plain = false;
    searches_since_load = 0;
    link_count = 0;
    is_wanted = self.settings.supports_runtimes && serves_whole_process();
}

// From the highest address, where the loader usually is. Where there are too many modules it has been left
// out.
static uintptr_t find_list(void) {
    for (size_t index = placement.module_count; index--;) {
        struct loaded_module module = loaded_module_of_header(placement.modules[index].header);
        uintptr_t found = loaded_find_list(&module);
        if (!found && placement.module_count == WIRE_MAX_MODULES) found = module.executables_list;
        if (found) return found;
    }
    return 0;
}

// True where it holds no runtime. A launcher in Go may have any name.
static bool search_static_program(void) {
    char path[512];
    long length = placed_program.is_go ? 0 : SYS(readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path);
    path[length > 0 && length < (long)sizeof path ? length : 0] = '\0';
    for (const struct wire_module *each = placement.modules;
         each < placement.modules + placement.module_count; each++) {
        if (!each->header || each->header == placement.vdso) continue;
        struct loaded_module executable = loaded_module_of_header(each->header);
        return guests_offer(&executable, &executable, text_base_name(path));
    }
    return true;
}

// glibc unmaps a module before it takes it off the list.
static bool read_head(uintptr_t *first_link) {
    struct r_debug head;
    if (!loaded_read(&head, list, sizeof head) || head.r_state == RT_DELETE) return false;
    *first_link = (uintptr_t)head.r_map;
    return true;
}

// It may have been freed since it was read, and another module be half mapped in its place.
static bool is_listed(uintptr_t address, const struct link_map *link) {
    struct link_map now, previous;
    uintptr_t first;
    if (!read_head(&first) || !loaded_read(&now, address, sizeof now) || now.l_ld != link->l_ld) return false;
    return address == first || (loaded_read(&previous, (uintptr_t)now.l_prev, sizeof previous) &&
                                (uintptr_t)previous.l_next == address);
}

// Probes read the module directly. The hook of a later munmap waits for them, and an earlier one shows in the
// list.
static bool examine(uintptr_t address, const struct link_map *link, const struct loaded_module *executable) {
    examined = (uintptr_t)link->l_ld;
    bool is_plain = false;
    if (is_listed(address, link)) {
        struct loaded_module module = loaded_module_of_link(link);
        is_plain = guests_offer(&module, executable, "") && module.symbols;
    }
    examined = 0;
    return is_plain;
}

// False where it should be tried again at once. The executable comes first.
static bool search_list(void) {
    struct loaded_module executable = {0};
    struct link_map link;
    uintptr_t next;
    unsigned count = 0;
    if (!read_head(&next)) return false;
    for (; next && count < MAX_LINKS && loaded_read(&link, next, sizeof link); count++) {
        const uint64_t identity[] = {next, link.l_addr, (uintptr_t)link.l_ld, self.ticket.run_id};
        uint32_t hash = (uint32_t)wire_hash(0, identity, sizeof identity) | 1;
        if (!count) executable = loaded_module_of_link(&link);
        if (plain_links[count] != hash && examine(next, &link, &executable)) plain_links[count] = hash;
        next = (uintptr_t)link.l_next;
    }
    link_count = count;
    return count;
}

static void search(void) {
    if (!has_sought_loader) list = find_list();
    has_sought_loader = true;
    ticks_since_search = 0;
    if (!list && !is_static_plain) is_static_plain = search_static_program();
    if (!list || search_list()) searches_since_load++;
}

static bool is_search_due(void) {
    unsigned doublings = searches_since_load / SEARCHES_PER_DOUBLING;
    return ++ticks_since_search >=
           (1U << (doublings < MAX_DOUBLINGS ? doublings : MAX_DOUBLINGS)) + link_count / LINKS_PER_TICK;
}

// A sampler's buffer is in our signal stack, which a Go program's threads otherwise do without.
static void give_buffer(void) {
    void *stack = signal_stack_allocate();
    if (stack) *owner_slot(stack) = &thread;
    thread.signal_stack = stack;
}

void placed_runtimes_before_sample(void) {
    if (!is_wanted) return;
    if (is_search_due() && !atomic_exchange(&is_searching, true)) {
        search();
        is_searching = false;
    }
    if (!thread.signal_stack && guests_have_sampler()) give_buffer();
}

void placed_runtimes_expect_module(void) { searches_since_load = 0; }

void placed_runtimes_before_unmap(struct range range) {
    for (int step = 0; examined && range_holds(range, examined) && guests_wait_a_step(step);) step++;
    guests_drop(range);
    subscribers_before_unmap();
}
